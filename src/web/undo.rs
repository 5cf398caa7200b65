//! Undo in two steps. The plan stays here under a token, so what is confirmed is exactly what was shown.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::LazyLock;

use base::messages::Text;
use guard::undo::Outcome;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use vault::{Call, Id, Obstacle, Rollback, Selection, Skipped, Step};

use super::{Answer, Asker};

/// A plan of 100,000 files is large, so only the latest few wait for a confirmation.
const MAX_WAITING: usize = 4;
const MAX_LINES: usize = 100;

static WAITING: Mutex<VecDeque<(String, Rollback)>> = Mutex::new(VecDeque::new());
/// Files done, and of how many.
static RUNNING: LazyLock<Mutex<HashMap<String, (u64, u64)>>> = LazyLock::new(Mutex::default);

#[derive(Deserialize)]
pub struct Wish {
    id: Id,
    /// Empty for all.
    #[serde(default)]
    entries: Vec<u32>,
    #[serde(default)]
    force: bool,
}

impl Asker<'_> {
    pub(super) fn plan_undo(&self, Wish { id, entries, force }: &Wish) -> Answer {
        let plan = self.vault()?.plan_undo(*id, &Selection { entries, force: *force, ..Selection::default() })?;
        let (conflicts, others): (Vec<_>, Vec<_>) =
            plan.skipped.iter().partition(|skipped| skipped.obstacle == Obstacle::Conflict);
        let token = format!("{:032x}", fastrand::u128(..));
        let answer = json!({
            "token": token,
            "steps": self.excerpt(step_lines(&plan.steps), &plan.workspace),
            "conflicts": self.excerpt(skipped_lines(conflicts), &plan.workspace),
            "skipped": self.excerpt(skipped_lines(others), &plan.workspace),
        });
        let mut waiting = WAITING.lock();
        waiting.push_front((token, plan));
        waiting.truncate(MAX_WAITING);
        Ok(answer)
    }

    pub(super) fn confirm_undo(&self, token: &str, session: String, undone: &mut Option<Outcome>) -> Answer {
        if self.host.agent_is_busy {
            return Err(text!(undo::busy));
        }
        let plan = take_plan(token).ok_or_else(|| text!(web::plan_gone))?;
        let workspace = plan.workspace.clone();
        let origin = plan.origin;
        let report = |done: u64, total: u64| {
            let mut running = RUNNING.lock();
            let progress = running.entry(token.to_owned()).or_default();
            *progress = (done.max(progress.0), total);
        };
        let call = Call { session: Some(session.clone()), root_session: Some(session), ..Call::default() };
        let applied = self.vault()?.apply(plan, call, &report);
        RUNNING.lock().remove(token);
        let applied = applied?;
        *undone = Some(Outcome::of(&*self.vault()?, origin, &workspace, &applied));
        let skipped = self.excerpt(skipped_lines(&applied.skipped), &workspace);
        Ok(json!({ "done": applied.done.len(), "skipped": skipped }))
    }

    fn excerpt<'a>(&self, mut lines: impl Iterator<Item = Line<'a>>, workspace: &Path) -> Value {
        let describe = |(path, note): Line| json!({ "path": self.path(path, workspace), "note": self.say(note()) });
        let first: Vec<Value> = lines.by_ref().take(MAX_LINES).map(describe).collect();
        json!({ "total": first.len() + lines.count(), "lines": first })
    }
}

/// Most lines are only counted, so their note is put into words on demand.
type Line<'a> = (&'a Path, Box<dyn Fn() -> Text + 'a>);

/// The user's files come before git's.
fn step_lines(steps: &[Step]) -> impl Iterator<Item = Line<'_>> {
    let ordered = [false, true].into_iter().flat_map(|git| steps.iter().filter(move |step| step.git == git));
    ordered.map(|step| -> Line { (&step.path, Box::new(|| step.action.describe())) })
}

fn skipped_lines<'a>(skipped: impl IntoIterator<Item = &'a Skipped>) -> impl Iterator<Item = Line<'a>> {
    skipped.into_iter().map(|skipped| -> Line { (&skipped.path, Box::new(|| skipped.obstacle.describe())) })
}

fn take_plan(token: &str) -> Option<Rollback> {
    let mut waiting = WAITING.lock();
    let position = waiting.iter().position(|(known, ..)| known == token)?;
    waiting.remove(position).map(|(_, plan)| plan)
}

/// Zero of zero while what will be replaced is still being saved.
pub fn progress(token: &str) -> Value {
    let (done, total) = RUNNING.lock().get(token).copied().unwrap_or_default();
    json!({ "done": done, "total": total })
}
