//! The check at the end of a turn. It reads only the folders that the turn wrote to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::git::Tracked;
use base::journal;
use base::sandbox::Sandbox;
use base::stamp::{Stamp, is_gone};
use guard::Settings;
use jiff::Timestamp;
use parking_lot::Mutex;
use vault::Vault;

use super::activity::{Listed, Turn};
use super::backups::{self, Family};
use super::ledger::{Event, Kind, Removed};
use super::prune::Pruning;
use super::{Activity, Cleanup, Notice, Owner, RetentionMode, SteerMode, receipts};

pub struct TurnEnd {
    pub caller: Owner,
    pub sandbox: Sandbox,
    pub turn: u32,
    /// When the session was last checked, or gave up a turn. Earlier receipts are not looked at.
    pub since: Timestamp,
    /// This turn has had a notice, or was started by one. It gets no other.
    pub had_notice: bool,
    /// An earlier notice still waits behind the user's messages, so it is too soon to judge the response to it.
    pub notice_queued: bool,
    /// The last message is all that the user will see.
    pub headless: bool,
}

#[derive(Default)]
struct Leftovers {
    temps: Vec<PathBuf>,
    backups: Vec<PathBuf>,
    pruning: Pruning,
}

impl Cleanup {
    /// Prunes, keeps the log and the ledger, and returns the notice to send if anything is left.
    pub fn finish_turn(&self, activity: &Mutex<Activity>, settings: &Settings, end: &TurnEnd) -> Option<Notice> {
        let TurnEnd { caller, turn: number, .. } = end;
        // The lock is not held during disk work, for which other sessions' calls would have to wait.
        let (mut turn, mut listed, pruned, has_called, verified) = {
            let mut activity = activity.lock();
            if end.had_notice {
                activity.abandon_turn(&self.config, &caller.session);
            }
            let session = activity.session(caller);
            let turn = match end.had_notice {
                true => Turn { deleted: std::mem::take(&mut session.turn.deleted), ..Turn::default() },
                false => session.take_turn(),
            };
            let pruned = if session.pruned.0 == *number { session.pruned.1 } else { 0 };
            (
                turn,
                std::mem::take(&mut session.listed),
                pruned,
                std::mem::take(&mut session.has_called),
                session.verified,
            )
        };
        // Opening a vault would create it.
        if settings.vault.enabled && turn.began.is_some() && settings.vault.vault_dir().exists() {
            let added =
                Vault::open(&settings.vault).and_then(|vault| receipts::add_to(&mut turn, &vault, &self.config, end));
            added.unwrap_or_else(|error| self.log_failure(end, "vault-failed", error));
        }
        turn.deleted.retain(|path, _| !listed.contains_key(path) && is_gone(path) == Some(true));

        let left = self.find_leftovers(settings, end, &turn, &listed, pruned);
        self.log_pruning(caller, *number, &left.pruning);
        let spelt =
            |paths: &[PathBuf]| Vec::from_iter(BTreeSet::from_iter(paths.iter().map(|path| caller.spell(path))));
        let temps = spelt(&left.temps);
        let backups = spelt(&left.backups);
        let mode = self.config.steer_mode;
        let notice = (temps.len() + backups.len() > 0).then(|| self.notice(&temps, &backups, mode, end.headless));
        if notice.is_some() {
            self.log_notice(caller, *number, mode, &temps, &backups);
        }
        let event = self.event(end, mode, &turn, &left.pruning).listing(temps, backups);
        let verified = self.keep_ledger(end, event, has_called, verified);

        listed.extend(left.temps.iter().chain(&left.backups).map(|path| (path.clone(), Stamp::of(path))));
        let mut activity = activity.lock();
        let session = activity.session(caller);
        session.listed = listed;
        session.pruned = (*number, pruned + left.pruning.deleted.len());
        session.verified = verified;
        notice
    }

    fn find_leftovers(
        &self,
        settings: &Settings,
        end: &TurnEnd,
        turn: &Turn,
        listed: &Listed,
        pruned: usize,
    ) -> Leftovers {
        let config = &self.config;
        let workspace = &end.caller.workspace;
        let touched = turn.written.iter().chain(turn.own.keys()).filter(|path| config.covers(workspace, path));
        let families = if config.retention.enabled { backups::families_of(touched) } else { Vec::new() };
        let is_counted = |family: &&Family| !config.retention.require_original || family.original.is_file();
        // Retention alone decides about a backup. One whose original is gone may be the last copy.
        let is_spared = |family: &&Family| is_counted(family) || !config.is_scratch(workspace, &family.original);
        let spared: HashSet<&PathBuf> = families.iter().filter(is_spared).flat_map(|family| &family.members).collect();

        let is_left = |path: &&PathBuf| config.is_temporary(workspace, path) && Stamp::of(path).is_some();
        let mut temps: Vec<_> =
            turn.own.keys().filter(|path| !spared.contains(path)).filter(is_left).cloned().collect();
        let mut backups = Vec::new();
        let mut originals = HashMap::new();
        for Family { original, members } in families.iter().filter(is_counted) {
            // Oldest first, in case the cap leaves some.
            for backup in members.iter().skip(config.retention.keep).rev() {
                backups.push(backup.clone());
                originals.insert(backup, original.as_path());
            }
        }
        let mut tracked = Tracked::default();
        temps.retain(|path| !tracked.contains(path));
        backups.retain(|path| !tracked.contains(path));

        let mut pruning = Pruning::default();
        if config.retention.mode == RetentionMode::Prune {
            let excess: Vec<(&Path, &Path)> = backups.iter().map(|path| (path.as_path(), originals[path])).collect();
            pruning = self.prune(settings, end, &excess, config.retention.max_prune.saturating_sub(pruned));
        }
        backups.retain(|path| !pruning.deleted.contains_key(path) && !listed.contains_key(path));
        Leftovers { temps, backups, pruning }
    }

    fn event(&self, end: &TurnEnd, steer_mode: SteerMode, turn: &Turn, pruning: &Pruning) -> Event {
        let removed = |(path, &size): (&PathBuf, &u64)| Removed { rel: end.caller.spell(path), size };
        Event {
            kind: Kind::Auto,
            at: journal::timestamp(),
            sid: end.caller.session.clone(),
            turn: end.turn,
            verify_at_turn: end.turn,
            cwd: end.caller.workspace.to_string_lossy().into_owned(),
            keep: self.config.retention.keep,
            mode: self.config.retention.mode,
            steer_mode,
            pruned: pruning.deleted.iter().map(removed).collect(),
            ..Event::default()
        }
        .pre_cleaning(turn.deleted.iter().map(removed).collect())
    }

    /// Checks the response to earlier notices and adds this turn. Returns whether nothing awaits a check now.
    fn keep_ledger(&self, end: &TurnEnd, event: Event, has_called: bool, was_verified: bool) -> bool {
        let event = Some(event).filter(|event| !event.is_empty());
        if let Some(event) = event.as_ref().filter(|event| event.kind == Kind::Auto) {
            self.log_auto(&end.caller, event);
        }
        let Some(ledger) = &self.ledger else { return was_verified };
        if event.is_none() && (was_verified || !ledger.exists()) {
            return true;
        }
        let session = &end.caller.session;
        let workspace = end.caller.workspace.to_string_lossy();
        let updated = ledger.update(|events| {
            let has_leftovers = |event: &Event| event.cwd == workspace && event.has_leftovers();
            if has_called {
                events.iter_mut().filter(|event| has_leftovers(event)).for_each(Event::check_again);
            }
            let awaits_check = |event: &Event| event.sid == *session && event.verify.is_none();
            for event in events.iter_mut().filter(|event| awaits_check(event) && event.verify_at_turn <= end.turn) {
                match end.notice_queued {
                    true => event.verify_at_turn = end.turn + 1,
                    false => event.check(),
                }
            }
            if let Some(mut event) = event {
                if event.kind == Kind::Auto {
                    event.check();
                }
                events.push(event);
            }
            !events.iter().any(|event| awaits_check(event) || has_leftovers(event))
        });
        updated.inspect_err(|error| self.log_failure(end, "ledger-failed", error)).unwrap_or(false)
    }
}
