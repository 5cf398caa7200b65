//! The checkpoint and the receipt of one call.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use analysis::Analysis;
use base::journal::mask_secrets;
use base::messages::{Text, paragraph};
use base::replaceable::UserDirs;
use parking_lot::Mutex;
use vault::{BREAKER, Checkpoint, Forecast, Id, Intent, Origin, Receipt, Request, Rollback, SILENT, Selection, Vault};

use super::{Cover, Outcome, Surface, past_quota, recorded_call, shared_vault, wording};
use crate::call::{Action, Call};

/// How many of its own files the agent may delete unasked.
const MAX_OWN_FILES: usize = 20;
const REMEMBERED_WARNINGS: usize = 200;

/// Tells whether a cleanup notice told this root session to delete this file.
pub type WasListed = fn(&str, &Path) -> bool;

#[derive(Default)]
enum State {
    #[default]
    Empty,
    Held(Arc<Vault>, Box<Checkpoint>),
    Failed(Text),
    /// The call did not run after all.
    Withheld,
    Finished(Arc<Vault>, Receipt),
}

pub struct Recorder {
    pub(super) call: Arc<Call>,
    /// The row `safekeep` is loaded, and `vault` is not false.
    enabled: bool,
    was_listed: WasListed,
    state: Mutex<State>,
    /// What review was told that undo covers, and how.
    promised: Mutex<Option<(Forecast, Cover)>>,
}

impl Recorder {
    pub fn new(call: Arc<Call>, row_is_loaded: bool, was_listed: WasListed) -> Self {
        let enabled = row_is_loaded && call.settings.vault.enabled;
        Self { enabled, call, was_listed, state: Mutex::default(), promised: Mutex::default() }
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Never waits.
    pub fn holds_nothing(&self) -> bool {
        self.state.try_lock().is_some_and(|state| matches!(*state, State::Empty))
    }

    /// Takes the checkpoint, or brings up to date the one that was taken before a question. Returns why the call
    /// must not run, if it was let through on a promise of undo that no longer holds.
    pub fn begin(&self) -> Option<Text> {
        if !self.enabled || !self.call.may_write() {
            return None;
        }
        let mut state = self.state.lock();
        if let State::Held(vault, checkpoint) = &mut *state {
            // If this fails, the checkpoint still holds what the approval promised.
            vault.refresh(checkpoint).ok();
            if let Some(gaps) = self.broken_promise(vault, checkpoint) {
                // Retention removes a checkpoint that stays.
                discard(std::mem::replace(&mut *state, State::Withheld)).ok();
                return Some(text!(undo::no_longer_covered, gaps = gaps));
            }
        } else {
            *state = self.checkpoint().unwrap_or_else(|error| State::Failed(error.text()));
        }
        self.declare(&state, false);
        None
    }

    /// Whether [`Self::begin`] kept the call from running.
    pub fn has_withheld(&self) -> bool {
        matches!(*self.state.lock(), State::Withheld)
    }

    /// A file at stake may have grown during the wait, or a database may have come under writes.
    fn broken_promise(&self, vault: &Vault, checkpoint: &Checkpoint) -> Option<Text> {
        let (mut promised, told) = self.promised.lock().take().filter(|_| !checkpoint.uncovered.is_empty())?;
        for paths in [&mut promised.doomed_files, &mut promised.doomed_repositories, &mut promised.unmeasured_trees] {
            paths.retain(|path| path.exists());
        }
        match Cover::of(vault, checkpoint, &promised) {
            Ok(Cover::Partial(gaps)) => gaps.describe(),
            Ok(Cover::Brief { .. }) if told == Cover::Whole => Some(text!(undo::outgrew_quota)),
            Ok(_) => None,
            Err(error) => Some(error.text()),
        }
    }

    /// Notes that the call goes on as a job, so that what others do meanwhile is not put down to it.
    pub fn detach(&self) {
        self.declare(&self.state.lock(), true);
    }

    fn declare(&self, state: &State, background: bool) {
        let State::Held(vault, checkpoint) = state else { return };
        let mut intent = Intent { background, ..Intent::default() };
        if let Some(analysis) = self.call.analysis() {
            let is_listed = |file: &&Path| (self.was_listed)(&self.call.caller.root_session, file);
            intent.named = &analysis.targets | &analysis.created;
            intent.is_complete = analysis.foresees_all_writes && self.call.runs_as_read();
            intent.disposable = analysis.stakes.at_risk().filter(is_listed).map(Path::to_owned).collect();
        }
        // Without it the call counts as an unknown program.
        vault.declare(checkpoint, &intent).ok();
    }

    /// What the checkpoint leaves unprotected, if that is news to the session. It never waits.
    pub fn unprotected(&self) -> Option<Text> {
        let State::Held(_, checkpoint) = &*self.state.try_lock()? else { return None };
        super::notices::unprotected(&self.call.caller.root_session, &checkpoint.uncovered)
    }

    /// Drops the checkpoint of a call that never ran.
    pub fn abandon(&self) -> vault::Result<()> {
        discard(std::mem::take(&mut *self.state.lock()))
    }

    /// Writes the receipt, and returns the line for the tool result if there is something to say.
    pub fn finish(&self) -> Option<Text> {
        let mut state = self.state.lock();
        let (vault, checkpoint) = match std::mem::take(&mut *state) {
            State::Held(vault, checkpoint) => (vault, checkpoint),
            State::Failed(cause) => return self.warn(text!(undo::note_no_checkpoint, cause = cause)),
            _ => return None,
        };
        let id = checkpoint.id;
        match vault.finish(*checkpoint) {
            Ok(receipt) => {
                let note = note_beyond_undo(&vault, &receipt).or_else(|| self.note(&receipt));
                *state = State::Finished(vault, receipt);
                note
            }
            Err(error) => Some(text!(undo::note_no_receipt, id = id, cause = error.text())),
        }
    }

    /// Whether the call loses nothing but a few of the agent's own versions, all of them stored.
    pub fn loses_only_own_files(&self, analysis: &Analysis) -> bool {
        let stakes = &analysis.stakes;
        let caller = &self.call.caller;
        if !self.enabled || stakes.partial || !stakes.losses.is_empty() || !analysis.doubts.is_empty() {
            return false;
        }
        let unlisted = stakes.at_risk().filter(|file| !(self.was_listed)(&caller.root_session, file));
        let unlisted: Vec<PathBuf> = unlisted.take(MAX_OWN_FILES + 1).map(Path::to_owned).collect();
        let own =
            || shared_vault(&self.call.settings)?.own_versions(&recorded_call(caller, &self.call.tool), &unlisted);
        unlisted.len() <= MAX_OWN_FILES
            && own().is_ok_and(|own| own == unlisted)
            && self.cover(analysis) == Cover::Whole
    }

    /// What a refusal would bring back of the files that the breaker found `gone`, or `None` if nothing.
    pub fn offer_back(&self, gone: &[PathBuf]) -> Option<Text> {
        let (_, _, plan) = self.plan_giving_back(gone)?;
        let plan = plan.ok()?;
        let missing = count_missing(gone, plan.steps.iter().map(|step| &step.path));
        match gone.len() - missing {
            0 => None,
            _ if missing == 0 => Some(text!(undo::offer_all)),
            count => Some(text!(undo::offer_some, count = count, missing = missing)),
        }
    }

    /// Brings back what vanished during the call, and touches nothing that exists but what was gutted. With the
    /// outcome comes how many of `gone` are back.
    pub fn give_back(&self, gone: &[PathBuf]) -> Option<(Outcome, usize)> {
        let (vault, id, plan) = self.plan_giving_back(gone)?;
        let applied = plan.and_then(|plan| vault.apply(plan, recorded_call(&self.call.caller, BREAKER), SILENT));
        let applied = match applied {
            Ok(applied) => applied,
            Err(error) => {
                return Some((Outcome::said(text!(undo::give_back_failed, id = id, cause = error.text())), 0));
            }
        };
        let missing = count_missing(gone, applied.done.iter().map(|step| &step.path));
        let opening = if missing == 0 { text!(undo::gave_all) } else { text!(undo::gave_some, missing = missing) };
        let replaces =
            |plan: Rollback| plan.steps.iter().any(|step| step.action == vault::Action::Replace && !step.git);
        let has_more = vault.plan_undo(id, &Selection::default()).is_ok_and(replaces);
        let workspace = base::paths::real(&self.call.workspace);
        let rest = has_more.then(|| text!(undo::rest_changed, id = id));
        let text = paragraph(
            [opening].into_iter().chain(wording::skips(&applied.skipped, &workspace, Surface::Chat)).chain(rest),
        );
        Some((Outcome { text, ..Outcome::of(&vault, Origin::Undo(id), &workspace, &applied) }, gone.len() - missing))
    }

    /// How the files that the breaker found `gone` can be had back, when nobody has chosen that yet.
    pub fn way_back(&self, gone: &[PathBuf]) -> Option<Text> {
        if let State::Held(_, checkpoint) = &*self.state.lock() {
            return Some(text!(undo::way_back_later, id = checkpoint.id));
        }
        let (_, id, plan) = self.plan_giving_back(gone)?;
        Some(match count_missing(gone, plan.ok()?.steps.iter().map(|step| &step.path)) {
            0 => text!(undo::way_back, id = id),
            missing if missing == gone.len() => text!(undo::way_back_none),
            missing => text!(undo::way_back_some, id = id, missing = missing),
        })
    }

    /// `gone` is sorted. Those of them that still exist were gutted, and are rolled back.
    fn plan_giving_back(&self, gone: &[PathBuf]) -> Option<(Arc<Vault>, Id, vault::Result<Rollback>)> {
        let State::Finished(vault, receipt) = &*self.state.lock() else { return None };
        let plan = vault.plan_undo(receipt.id, &Selection { only_missing: true, also: gone, ..Selection::default() });
        Some((vault.clone(), receipt.id, plan))
    }

    /// How far undo would bring back a call's local losses. It takes the checkpoint if there is none yet.
    pub(super) fn coverage(&self, expected: Forecast) -> Result<Cover, Text> {
        let mut state = self.state.lock();
        if matches!(*state, State::Empty) {
            *state = self.checkpoint().map_err(|error| error.text())?;
        }
        let State::Held(vault, checkpoint) = &*state else { return Err(vault::Error::Disabled.text()) };
        let local = Forecast { remote: Vec::new(), ..expected };
        let cover = Cover::of(vault, checkpoint, &local).map_err(|error| error.text())?;
        *self.promised.lock() = (!matches!(cover, Cover::Partial(_))).then(|| (local, cover.clone()));
        Ok(cover)
    }

    fn checkpoint(&self) -> vault::Result<State> {
        let call = &self.call;
        let vault = shared_vault(&self.call.settings)?;
        let workspace = call.workspace.as_path();
        // This call must not be blamed for what one before it did. The next one tries again.
        vault.finish_interrupted(Some(workspace)).ok();
        let analysis = call.analysis();
        let recorded = vault::Call {
            command: Some(mask_secrets(&call.text)),
            verdict: analysis.map(|analysis| analysis.verdict),
            ..recorded_call(&call.caller, &call.tool)
        };
        let forecast = &call.forecast();
        let whole = |user_dirs: &UserDirs, call| {
            vault.checkpoint(Request { workspace, user_dirs, forecast, call, progress: SILENT })
        };
        let checkpoint = match &call.action {
            Action::Shell { process, .. } | Action::Code { process } => whole(&process.user_dirs(), recorded),
            Action::Unknown { .. } => whole(&UserDirs::of_this_process(), recorded),
            // The stock tools write through a link.
            Action::Write(files) => {
                let targets = files.iter().flat_map(|file| [file.clone(), base::paths::real(file)]);
                vault.checkpoint_paths(workspace, &targets.collect::<Vec<_>>(), recorded)
            }
        }?;
        Ok(State::Held(vault, Box::new(checkpoint)))
    }

    fn note(&self, receipt: &Receipt) -> Option<Text> {
        let gaps = receipt.uncovered.describe();
        let Some(loss) = receipt.describe_loss() else { return self.warn(text!(undo::note_gaps, gaps = gaps?)) };
        let overlap = receipt.overlapped.then(|| text!(undo::note_overlap));
        let opening = match gaps {
            Some(gaps) => text!(undo::note_loss_with_gaps, loss = loss, gaps = gaps, id = receipt.id),
            None => text!(undo::note_loss, loss = loss, id = receipt.id),
        };
        let parts = [Some(opening), past_quota(receipt.lost_bytes, &self.call.settings.vault), overlap];
        Some(Text::join(parts.into_iter().flatten(), " "))
    }

    /// A lasting fault would be repeated after every call, so a session hears each once, unless something was at stake.
    fn warn(&self, warning: Text) -> Option<Text> {
        static GIVEN: Mutex<VecDeque<(String, Text)>> = Mutex::new(VecDeque::new());
        let mut given = GIVEN.lock();
        let key = (self.call.caller.session.clone(), warning.clone());
        if given.contains(&key) {
            return self.call.analysis().is_some_and(|analysis| !analysis.stakes.is_empty()).then_some(warning);
        }
        given.push_front(key);
        given.truncate(REMEMBERED_WARNINGS);
        Some(warning)
    }
}

fn discard(state: State) -> vault::Result<()> {
    match state {
        State::Held(vault, checkpoint) => vault.discard(*checkpoint),
        _ => Ok(()),
    }
}

/// Where the person may have written what took a lost version's place, an undo would not bring that back.
fn note_beyond_undo(vault: &Vault, receipt: &Receipt) -> Option<Text> {
    let is_in_doubt = receipt.has_loss() && (receipt.background || receipt.overlapped);
    let record = is_in_doubt.then(|| vault.record(receipt.id).ok())??;
    let losses = vault.losses(std::slice::from_ref(&record)).ok()?;
    losses.open.iter().find(|loss| loss.needs_restore)?;
    let lines = wording::open_losses(&losses, &record.workspace, Surface::Chat);
    let said = Text::join(lines.into_iter().chain([text!(undo::note_overlap)]), " ");
    Some(text!(undo::note_gaps, gaps = said))
}

fn count_missing<'a>(gone: &[PathBuf], returning: impl Iterator<Item = &'a PathBuf>) -> usize {
    let returning: HashSet<&PathBuf> = returning.collect();
    gone.iter().filter(|file| !returning.contains(file)).count()
}
