//! Ancestry over real and made commits.

use std::collections::{BinaryHeap, HashMap, HashSet};

use super::{Id, Store};

impl Store {
    /// The commits that `tips` reach and `hidden` do not, children first. `None` if time ran out. Wrong clocks can
    /// only add to the result.
    pub fn only_in(&mut self, tips: &[Id], hidden: &[Id]) -> Option<Vec<Id>> {
        let mut is_hidden: HashMap<Id, bool> = HashMap::new();
        let mut queue = BinaryHeap::new();
        let mut pending: Vec<(Id, bool)> = tips.iter().map(|id| (*id, false)).collect();
        pending.extend(hidden.iter().map(|id| (*id, true)));
        let mut found = Vec::new();
        let mut open = HashSet::new();
        let mut oldest = i64::MAX;
        let mut shown = HashSet::new();
        loop {
            for (id, hide) in pending.drain(..) {
                self.in_time()?;
                if is_hidden.get(&id).is_some_and(|was| *was || !hide) {
                    continue;
                }
                let Some(commit) = self.commit(id) else { continue };
                is_hidden.insert(id, hide);
                queue.push((commit.time, hide, id));
                if hide {
                    open.remove(&id);
                    shown.remove(&id);
                } else {
                    open.insert(id);
                }
            }
            // Only hidden commits are left, and none of them is young enough to reach what was found.
            let settled = |time: i64| open.is_empty() && (shown.is_empty() || time < oldest);
            let Some((time, hide, id)) = queue.pop().filter(|(time, ..)| !settled(*time)) else { break };
            if hide != is_hidden[&id] {
                continue;
            }
            if !hide {
                open.remove(&id);
                shown.insert(id);
                found.push(id);
                oldest = oldest.min(time);
            }
            pending.extend(self.parents(id).into_iter().map(|parent| (parent, hide)));
        }
        found.retain(|id| shown.contains(id));
        Some(found)
    }

    pub fn is_ancestor(&mut self, ancestor: Id, of: Id) -> Option<bool> {
        Some(self.only_in(&[ancestor], &[of])?.is_empty())
    }

    /// The parents of `commits` that are not among them.
    pub fn boundary(&mut self, commits: &[Id]) -> Vec<Id> {
        let mut seen: HashSet<Id> = commits.iter().copied().collect();
        let parents: Vec<Id> = commits.iter().flat_map(|id| self.parents(*id)).collect();
        parents.into_iter().filter(|parent| seen.insert(*parent) && self.commit(*parent).is_some()).collect()
    }

    /// The inner `None` is for unrelated histories.
    pub fn merge_base(&mut self, a: Id, b: Id) -> Option<Option<Id>> {
        let own = self.only_in(&[a], &[b])?;
        let mut best = own.is_empty().then_some(a);
        for candidate in self.boundary(&own) {
            if best.map_or(Some(true), |best| self.is_ancestor(best, candidate))? {
                best = Some(candidate);
            }
        }
        Some(best)
    }
}
