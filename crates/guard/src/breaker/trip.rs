//! A mass deletion: what the person is asked about it, and what the agent and the log are told.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::journal::audit::{Action, Answer, Entry};
use base::journal::counters::TALLY;
use base::messages::{Text, bullets, paragraph};

use crate::call::Call;
use crate::consent::Logbook;

const LISTED_FOLDERS: usize = 4;

/// What became of the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Aborted,
    /// Aborted in a persistent shell, which that resets. The same text would now mean other files, so it is not rerun.
    Reset,
    /// Interrupted in a terminal, which lives on. Typed again, the same text might mean other files too.
    Interrupted,
    /// It ended before it could be stopped.
    Finished,
    /// A background job past its first minute, which is left running.
    Running,
}

#[derive(Clone, Debug)]
pub struct Trip {
    /// Deleted or gutted. Sorted.
    pub gone: Vec<PathBuf>,
    gutted: usize,
    pub moment: Moment,
    places: Vec<Text>,
}

impl Trip {
    pub fn new(mut gone: Vec<PathBuf>, gutted: usize, roots: &[PathBuf], moment: Moment) -> Self {
        gone.sort();
        let mut counts: BTreeMap<&Path, usize> = BTreeMap::new();
        for folder in gone.iter().filter_map(|file| file.parent()) {
            let is_top = |dir: &&Path| roots.iter().any(|root| dir == root || dir.parent() == Some(root));
            *counts.entry(folder.ancestors().find(is_top).unwrap_or(folder)).or_default() += 1;
        }
        let mut counts: Vec<(&Path, usize)> = counts.into_iter().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let line = |(path, count): &(&Path, usize)| text!(breaker::place, path = *path, count = *count);
        let mut places: Vec<Text> = counts.iter().take(LISTED_FOLDERS).map(line).collect();
        let left_out = counts.len() - places.len();
        places.extend((left_out > 0).then(|| text!(analysis::more, count = left_out)));
        Self { gone, gutted, moment, places }
    }

    pub fn headline(&self) -> Text {
        match (self.gone.len() - self.gutted, self.gutted) {
            (deleted, 0) => text!(breaker::tripped, count = deleted),
            (0, gutted) => text!(breaker::tripped_gutted, count = gutted),
            (deleted, gutted) => text!(breaker::tripped_both, deleted = deleted, gutted = gutted),
        }
    }

    /// `restored` counts the files that a refusal brought back.
    pub fn record(&self, log: &Logbook, call: &Call, answer: Answer, restored: usize) {
        log.trace("guard-ask", || format!("{answer:?}"));
        let stopped = self.stays_stopped(answer);
        TALLY.count(|counters| {
            counters.asked += u64::from(answer != Answer::Unavailable);
            counters.stopped += u64::from(stopped);
        });
        let runs_on = self.moment == Moment::Running;
        let if_refused = |count: usize| (answer == Answer::Rejected).then_some(count as u64);
        log.record(&Entry {
            // Consent gets a line of its own.
            answer: Some(answer).filter(|_| !runs_on && answer != Answer::AllowedOnce),
            stopped: Some(stopped),
            restored: if_refused(restored),
            missing: if_refused(self.gone.len() - restored),
            ..self.entry(log, call, if runs_on { Action::Allow } else { Action::Abort })
        });
        if answer == Answer::AllowedOnce {
            log.record(&Entry { answer: Some(answer), ..self.entry(log, call, Action::Resume) });
        }
    }

    /// `on_refusal` says what would come back, or is `None` if nothing would. Without a choice there is no question.
    pub fn question(&self, on_refusal: Option<Text>) -> Option<Text> {
        let headline = self.headline();
        let opening = match self.moment {
            Moment::Aborted => text!(breaker::ask_rerun, headline = headline),
            Moment::Finished if on_refusal.is_some() => text!(breaker::ask_keep, headline = headline),
            Moment::Reset if on_refusal.is_some() => text!(breaker::ask_keep_reset, headline = headline),
            Moment::Interrupted if on_refusal.is_some() => text!(breaker::ask_keep_interrupted, headline = headline),
            _ => return None,
        };
        let closing = on_refusal.unwrap_or_else(|| text!(breaker::nothing_returns));
        Some(paragraph([opening].into_iter().chain(bullets(self.places.clone())).chain([closing])))
    }

    /// For the agent. `aftermath` says what was put back, or how it can be.
    pub fn report(&self, answer: Answer, aftermath: Option<Text>) -> Text {
        let headline = self.headline();
        let opening = match (self.moment, answer) {
            (Moment::Reset, Answer::AllowedOnce) => return text!(breaker::was_kept_reset, headline = headline),
            (Moment::Reset, Answer::Rejected) => text!(breaker::reset_refused, headline = headline),
            (Moment::Reset, _) => text!(breaker::reset_unasked, headline = headline),
            (Moment::Aborted, Answer::AllowedOnce) => return text!(breaker::was_rerun, headline = headline),
            (Moment::Interrupted, Answer::AllowedOnce) => {
                return text!(breaker::was_kept_interrupted, headline = headline);
            }
            (_, Answer::AllowedOnce) => return text!(breaker::was_kept, headline = headline),
            (Moment::Aborted | Moment::Interrupted, Answer::Rejected) => {
                text!(breaker::abort_refused, headline = headline)
            }
            (_, Answer::Rejected) => text!(breaker::keep_refused, headline = headline),
            (Moment::Aborted | Moment::Interrupted, _) => text!(breaker::abort_unasked, headline = headline),
            (Moment::Finished, _) => text!(breaker::finished_unasked, headline = headline),
            (Moment::Running, _) => text!(breaker::job_runs_on, headline = headline),
        };
        let lines = [opening].into_iter().chain(bullets(self.places.clone())).chain(aftermath);
        paragraph(lines.chain([text!(breaker::advice)]))
    }

    pub fn stays_stopped(&self, answer: Answer) -> bool {
        match self.moment {
            Moment::Aborted => answer != Answer::AllowedOnce,
            Moment::Reset | Moment::Interrupted => true,
            Moment::Finished | Moment::Running => false,
        }
    }

    fn entry(&self, log: &Logbook, call: &Call, action: Action) -> Entry {
        Entry { destructive: Some(true), reason: Some(self.headline().to_string()), ..log.entry(call, action) }
    }
}
