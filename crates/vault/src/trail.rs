//! Follows a path, or a set of paths that make sense only together, back through the calls that changed it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::node::{self, Digest, Node};
use super::plan::{Expect, Wish};
use super::snapshot::Difference;
use super::{Author, Obstacle, Reason};

/// Telling what a state means may take a copy of a database, so only this many are compared that way.
const MAX_INTERPRETED: usize = 8;

/// A call that is to be reversed.
pub struct ReversedCall {
    pub before: Digest,
    pub after: Digest,
    /// What is taken back.
    pub own: Vec<Difference>,
    /// What is left, with its author. `None` if another call has answered for it.
    pub foreign: Vec<(Difference, Option<Author>)>,
    /// What appeared and stays, since it may be all that is left of something which cannot come back, for that reason.
    pub stranded: Vec<(Difference, Reason)>,
    /// The size of the smallest of its losses that cannot come back, and why not.
    pub lost_for_good: Option<(u64, Reason)>,
    /// What vanished comes back even if it is not known who removed it.
    pub returns_vanished: bool,
}

/// The states since somebody else last changed something: where the agent began, and all that it left.
struct Stretch<S> {
    states: Vec<S>,
    /// Nobody else came in between, so it starts before the first call.
    is_whole: bool,
}

/// `transitions` are in the order in which they ended. One that starts from a state that an earlier one found or left
/// goes on from there: undos and reruns come back to such states.
fn last_stretch<S>(
    transitions: impl IntoIterator<Item = (S, S)>,
    force: bool,
    knows: impl Fn(&[S], &S) -> bool,
) -> Option<Stretch<S>> {
    let mut stretches: Vec<Vec<S>> = Vec::new();
    for (before, after) in transitions {
        match stretches.iter().rposition(|states| force || knows(states, &before)) {
            Some(place) => stretches.truncate(place + 1),
            None => stretches.push(vec![before]),
        }
        stretches.last_mut()?.push(after);
    }
    Some(Stretch { is_whole: stretches.len() == 1, states: stretches.pop()? })
}

/// A wish for each path that stands alone.
pub fn single_wishes(differences: impl Iterator<Item = Difference>, force: bool) -> Vec<Wish> {
    let mut by_path: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for Difference { path, before, after } in differences {
        by_path.entry(path).or_default().push((before, after));
    }
    let knows = |states: &[Option<Node>], state: &Option<Node>| {
        states.iter().rev().any(|known| node::same_state(known.as_ref(), state.as_ref()))
    };
    let wish = |(path, transitions): (PathBuf, Vec<_>)| {
        let Stretch { states, is_whole } = last_stretch(transitions, force, knows)?;
        let want = states.first()?.clone();
        let left = states.last()?.clone();
        Some(Wish {
            git: states.iter().flatten().any(|node| node.git),
            // What was made and removed again is no longer the agent's business.
            optional: is_whole && node::same_state(want.as_ref(), left.as_ref()),
            partial: !is_whole,
            expect: Expect::OneOf(states),
            path,
            want,
            left,
            ..Wish::default()
        })
    };
    by_path.into_iter().filter_map(wish).collect()
}

/// The members of a unit at one moment.
pub struct State {
    pub nodes: Vec<Option<Node>>,
    /// Its files are on the disk, not in the vault.
    pub is_present: bool,
    meaning: OnceCell<Option<Digest>>,
}

impl State {
    pub fn held(nodes: Vec<Option<Node>>) -> Self {
        Self { nodes, is_present: false, meaning: OnceCell::new() }
    }

    pub fn present(nodes: Vec<Option<Node>>) -> Self {
        Self { is_present: true, ..Self::held(nodes) }
    }

    fn has_same_files(&self, other: &Self) -> bool {
        self.nodes.iter().zip(&other.nodes).all(|(one, other)| node::same_state(one.as_ref(), other.as_ref()))
    }
}

/// A database with its journal, or a work tree's `HEAD` with its index and branch.
pub struct Unit<'a> {
    pub group: &'a Path,
    pub members: &'a [PathBuf],
    pub git: bool,
    /// Equal for states that hold the same in different bytes.
    pub interpret: &'a dyn Fn(&State) -> Option<Digest>,
}

impl Unit<'_> {
    pub fn is_same(&self, one: &State, other: &State) -> bool {
        let meaning = |state: &State| *state.meaning.get_or_init(|| (self.interpret)(state));
        one.has_same_files(other) || meaning(one).is_some_and(|known| Some(known) == meaning(other))
    }

    fn knows(&self, states: &[State], state: &State) -> bool {
        states.iter().any(|known| known.has_same_files(state))
            || states.iter().rev().take(MAX_INTERPRETED).any(|known| self.is_same(known, state))
    }

    /// `observe` gives the present state of a member, and is told what that may be equal to.
    pub fn wishes(
        &self,
        transitions: Vec<(State, State)>,
        force: bool,
        observe: impl Fn(&Path, &[Option<&Node>]) -> Option<Node>,
    ) -> Vec<Wish> {
        let stretch = last_stretch(transitions, force, |states, state| self.knows(states, state));
        let Some(Stretch { states, is_whole }) = stretch else { return Vec::new() };
        let look = |(place, path): (usize, &PathBuf)| {
            observe(path, &states.iter().map(|state| state.nodes[place].as_ref()).collect::<Vec<_>>())
        };
        let now = State::present(self.members.iter().enumerate().map(look).collect());
        let first = &states[0];
        let last = &states[states.len() - 1];
        if !last.has_same_files(&now) && self.is_same(first, &now) {
            return Vec::new();
        }
        let has_moved_on = !force && !self.knows(&states, &now);
        let wish = |(place, path): (usize, &PathBuf)| Wish {
            left: last.nodes[place].clone(),
            expect: if has_moved_on { Expect::Refused(Obstacle::Conflict) } else { Expect::Anything },
            group: Some(self.group.to_owned()),
            partial: !is_whole,
            ..Wish::new(path.clone(), first.nodes[place].clone(), self.git)
        };
        self.members.iter().enumerate().map(wish).collect()
    }
}
