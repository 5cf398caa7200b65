//! An undo, a rewind or a restore in two steps. The plan stays here under a token, so what is confirmed is exactly
//! what was shown.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::messages::Text;
use guard::undo::Outcome;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use vault::{Action, Call, Id, Moment, Obstacle, Origin, Rewind, Rollback, Selection, Skipped, Step};

use super::files::known_versions;
use super::standing::lost_paths;
use super::{Answer, Asker};

/// A plan of 100,000 files is large, so only the latest few wait for a confirmation.
const MAX_WAITING: usize = 4;
const MAX_LINES: usize = 100;

static WAITING: Mutex<VecDeque<Waiting>> = Mutex::new(VecDeque::new());
/// Files done, and of how many.
static RUNNING: LazyLock<Mutex<HashMap<String, (u64, u64)>>> = LazyLock::new(Mutex::default);

#[derive(Deserialize)]
pub struct Wish {
    #[serde(flatten)]
    subject: Subject,
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Subject {
    /// The turn that has the call `rewind`, and the later ones of the conversation.
    Turns {
        rewind: Id,
        session: String,
    },
    Version {
        version: Moment,
        path: PathBuf,
    },
    Call {
        id: Id,
        /// Empty for all.
        #[serde(default)]
        entries: Vec<u32>,
    },
}

struct Waiting {
    token: String,
    plan: Rollback,
    /// What the calls that it reverses have lost.
    lost: HashSet<PathBuf>,
}

impl Asker<'_> {
    pub(super) fn plan_undo(&self, Wish { subject, force }: &Wish) -> Answer {
        let vault = &self.vault()?;
        let selection = Selection { force: *force, ..Selection::default() };
        let (plan, turns, calls) = match subject {
            Subject::Turns { rewind, session } => {
                let Rewind { turns, plan } =
                    vault.plan_rewind_among(&self.conversation(session), *rewind, &selection)?;
                let named = turns.iter().rev().map(|turn| json!({ "number": turn.number, "prompt": turn.prompt }));
                (plan, named.collect(), turns.into_iter().flat_map(|turn| turn.calls).collect())
            }
            Subject::Version { version, path } => {
                known_versions(vault, path, 1)?;
                let selection = Selection { paths: std::slice::from_ref(path), ..selection };
                (vault.plan_restore(*version, &selection)?, Vec::new(), Vec::new())
            }
            Subject::Call { id, entries } => {
                (vault.plan_undo(*id, &Selection { entries, ..selection })?, Vec::new(), vec![vault.record(*id)?])
            }
        };
        let lost = lost_paths(vault, &calls)?;
        let token = format!("{:032x}", fastrand::u128(..));
        let mut answer = self.describe_work(&plan.steps, &plan.skipped, &lost, &plan.workspace);
        answer["token"] = json!(token);
        answer["turns"] = Value::Array(turns);
        let mut waiting = WAITING.lock();
        waiting.push_front(Waiting { token, plan, lost });
        waiting.truncate(MAX_WAITING);
        Ok(answer)
    }

    pub(super) fn confirm_undo(&self, token: &str, session: Option<String>, undone: &mut Option<Outcome>) -> Answer {
        let vault = self.vault()?;
        let Waiting { plan, lost, .. } = self.take_plan(token)?;
        let workspace = plan.workspace.clone();
        let origin = plan.origin;
        let report = |done: u64, total: u64| {
            let mut running = RUNNING.lock();
            let progress = running.entry(token.to_owned()).or_default();
            *progress = (done.max(progress.0), total);
        };
        let inherited = if matches!(origin, Origin::Rewind(_)) { self.host.inherited.clone() } else { Vec::new() };
        let call = Call { session: session.clone(), root_session: session, inherited, ..Call::default() };
        let applied = vault.apply(plan, call, &report);
        RUNNING.lock().remove(token);
        let applied = applied?;
        *undone = Some(Outcome::of(&vault, origin, &workspace, &applied));
        Ok(self.describe_work(&applied.done, &applied.skipped, &lost, &workspace))
    }

    /// A plan that may not run yet goes on waiting.
    fn take_plan(&self, token: &str) -> Result<Waiting, Text> {
        let mut waiting = WAITING.lock();
        let gone = || text!(web::plan_gone);
        let position = waiting.iter().position(|one| one.token == token).ok_or_else(gone)?;
        let Rollback { origin, workspace, .. } = &waiting[position].plan;
        // A file's history belongs to no conversation, so any agent in its project counts.
        let is_there = |dir: &PathBuf| base::paths::real(dir) == *workspace;
        if self.host.agent_is_busy || (matches!(origin, Origin::Restore(_)) && self.host.busy_in.iter().any(is_there)) {
            return Err(text!(undo::busy));
        }
        waiting.remove(position).ok_or_else(gone)
    }

    /// Lost files are counted apart from the rest, and folders only where nothing else changes.
    fn describe_work(&self, steps: &[Step], skipped: &[Skipped], lost: &HashSet<PathBuf>, workspace: &Path) -> Value {
        let step_line = |step: &&Step| {
            let action = step.action.describe();
            let note = if step.partial { text!(history::step_partial, line = action) } else { action };
            json!({ "path": self.path(&step.path, workspace), "note": self.say(note) })
        };
        let skipped_line = |one: &&Skipped| {
            let subject = one.about.as_ref().map_or_else(|| self.path(&one.path, workspace), |about| self.say(about));
            json!({ "path": subject, "note": self.say(one.reason()) })
        };

        let (in_git, others): (Vec<&Step>, Vec<&Step>) = steps.iter().partition(|step| step.git);
        let has_files = others.iter().any(|step| step.is_file());
        let named = others.into_iter().filter(|step| step.is_file() || !has_files);
        let (losses, mut others): (Vec<&Step>, Vec<&Step>) =
            named.partition(|step| step.action != Action::Remove && lost.contains(&step.path));
        // What replaces or removes present work must not be among the lines that are cut.
        others.sort_by_key(|step| step.action == Action::Create);
        let (conflicts, stuck): (Vec<&Skipped>, Vec<&Skipped>) =
            skipped.iter().partition(|one| matches!(one.obstacle, Obstacle::Conflict | Obstacle::Foreign(_)));

        let mut git: Vec<Text> = in_git.iter().filter_map(|step| step.about.clone()).collect();
        let unexplained = in_git.iter().filter(|step| git.is_empty() || !step.is_bookkeeping()).count();
        git.extend((unexplained > 0).then(|| text!(undo::git_steps, count = unexplained)));
        json!({
            "losses": excerpt(&losses, step_line),
            "steps": excerpt(&others, step_line),
            "git": excerpt(&git, |about| json!({ "path": self.say(about), "note": null })),
            "conflicts": excerpt(&conflicts, skipped_line),
            "skipped": excerpt(&stuck, skipped_line),
        })
    }
}

fn excerpt<T>(items: &[T], line: impl Fn(&T) -> Value) -> Value {
    json!({ "total": items.len(), "lines": items.iter().take(MAX_LINES).map(line).collect::<Vec<_>>() })
}

/// Zero of zero while what will be replaced is still being saved.
pub fn progress(token: &str) -> Value {
    let (done, total) = RUNNING.lock().get(token).copied().unwrap_or_default();
    json!({ "done": done, "total": total })
}
