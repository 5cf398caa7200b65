//! One call under the breaker. The host runs the tool, stops it and asks the person; each step says which is due.
//!
//! It goes [`Case::open`], [`Case::watch`], the tool, [`Case::unwatch`], and then [`Case::ran`]. If the tool left a
//! job, it goes on with [`Case::job_started`] instead, and watches again until [`Case::job_stirred`].

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use base::journal::audit::Answer;
use base::messages::{Text, paragraph};
use tree::Freshness;

use super::Config;
use super::armed::{Armed, Pause, Whose};
use super::remit::Remit;
use super::trip::{Moment, Trip};
use super::vigil::Vigil;
use crate::call::{Action, Call};
use crate::consent::Logbook;
use crate::undo::{Outcome, Recorder};

/// Later on, a mass deletion beside a job may well be the user's own.
const JOB_ABORT_WINDOW: Duration = Duration::from_secs(60);
/// A deletion is over when no further file has gone for this long.
const CALM: Duration = Duration::from_millis(300);
const MAX_WAIT_FOR_CALM: Duration = Duration::from_secs(60);

pub enum Step {
    /// There is nothing to do or to say.
    Pass,
    /// Kill the job and wait for its receipt, then [`Case::job_killed`].
    KillJob,
    /// Tell the agent. A question needs a turn, so call [`Case::announced`] when this is about to enter a step.
    Announce(Text),
    /// Ask the person, then [`Case::answered`].
    Ask(Text),
    /// Run the tool once more, then [`Case::ran_again`].
    RunAgain,
    Report {
        text: Text,
        /// The files that were given back.
        changed: Vec<PathBuf>,
        /// The call stays aborted, and fails with this text.
        is_error: bool,
    },
}

pub struct Case {
    config: Config,
    log: Arc<Logbook>,
    call: Arc<Call>,
    recorder: Arc<Recorder>,
    /// The `run_code` call that this one is made from.
    outer: Option<Arc<Call>>,
    /// When the tool was last known not to be running: before its checkpoint, and then after its end.
    still_at: Instant,
    armed: Option<Arc<Armed>>,
    vigil: Option<Vigil>,
    /// The outer call's breaker leaves this call to its own.
    outer_pause: Option<Pause>,
    /// All the workspace's breakers look away from a call that may delete what it likes.
    agreed_pause: Option<Pause>,
    job: Option<Job>,
    /// From the trip until its report.
    trip: Option<Trip>,
}

struct Job {
    id: String,
    is_old_at: Instant,
}

impl Case {
    /// To be made before the checkpoint, whose look at the disk then serves the breaker too.
    pub fn new(
        config: Config,
        log: Arc<Logbook>,
        call: Arc<Call>,
        recorder: Arc<Recorder>,
        outer: Option<Arc<Call>>,
    ) -> Self {
        Self {
            config,
            log,
            call,
            recorder,
            outer,
            still_at: Instant::now(),
            armed: None,
            vigil: None,
            outer_pause: None,
            agreed_pause: None,
            job: None,
            trip: None,
        }
    }

    /// Counts the files that are there now, if the call needs a breaker.
    pub fn open(&mut self) {
        self.outer_pause = self.outer.clone().map(|outer| Pause::begin(Whose::Call(outer)));
        if let Some(remit) = Remit::for_call(&self.call, &self.config) {
            self.log.trace("guard-armed", || format!("{:?}", remit.roots));
            self.armed = Some(Armed::new(self.call.clone(), remit, Freshness::Since(self.still_at)));
        } else if self.call.is_approved() {
            self.pause_workspace();
        }
    }

    /// Calls `on_trip`, once and from another thread, when the deletions reach the threshold. It touches no disk.
    pub fn watch(&mut self, on_trip: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let is_old_at = self.job.as_ref().map(|job| job.is_old_at);
        let start = |armed| Vigil::start(armed, self.config.interval, is_old_at, on_trip);
        self.vigil = self.armed.as_ref().map(start).transpose()?;
        Ok(())
    }

    /// To be called after an abort, before the receipt. An MCP server or a detached process may go on deleting, and
    /// what went after the receipt would not be given back.
    pub fn await_calm(&self) {
        let Some(armed) = &self.armed else { return };
        let deadline = Instant::now() + MAX_WAIT_FOR_CALM;
        let mut gone = armed.gone_by_now();
        while Instant::now() < deadline {
            thread::sleep(CALM);
            let earlier = std::mem::replace(&mut gone, armed.gone_by_now());
            if gone <= earlier {
                return;
            }
        }
    }

    /// To be called as soon as the tool returns. The receipt's look at the disk then serves the breaker too.
    pub fn unwatch(&mut self) {
        self.vigil = None;
        self.still_at = Instant::now();
    }

    /// `aborted` says that the tool failed after the breaker had tripped.
    pub fn ran(&mut self, aborted: bool) -> Step {
        let is_tripped = self.armed.as_ref().is_some_and(|armed| armed.look(Freshness::Since(self.still_at)));
        let moment = match self.call.action {
            _ if !aborted && !is_tripped => return self.finish(Step::Pass),
            _ if !aborted => Moment::Finished,
            _ if self.call.tool == "terminal_send" => Moment::Interrupted,
            Action::Shell { persistent: Some(_), .. } => Moment::Reset,
            _ => Moment::Aborted,
        };
        self.note_trip(moment);
        self.ask()
    }

    pub fn job_started(&mut self, id: String) {
        self.job = Some(Job { id, is_old_at: Instant::now() + JOB_ABORT_WINDOW });
        self.outer_pause.take().into_iter().for_each(Pause::end);
        self.agreed_pause.iter().for_each(|pause| pause.expire_in(JOB_ABORT_WINDOW));
    }

    /// The job has `ended`, or else the breaker has tripped. After a report, a job that runs on is watched again.
    pub fn job_stirred(&mut self, ended: bool, age: Duration) -> Step {
        self.unwatch();
        let is_tripped = !ended || self.look_now();
        if is_tripped && age < JOB_ABORT_WINDOW {
            return Step::KillJob;
        }
        let step = if is_tripped {
            self.note_trip(Moment::Running);
            self.conclude(Answer::Unavailable)
        } else {
            Step::Pass
        };
        if ended { self.finish(step) } else { step }
    }

    pub fn job_killed(&mut self, was_running: bool) -> Step {
        self.look_now();
        self.note_trip(if was_running { Moment::Aborted } else { Moment::Finished });
        self.about_job().map_or(Step::Pass, Step::Announce)
    }

    /// `has_moved` says that the session no longer stands where the job began.
    pub fn announced(&mut self, has_moved: bool) -> Step {
        // The job would start again in another place, and nobody could agree to that.
        let would_restart = self.trip.as_ref().is_some_and(|trip| trip.moment == Moment::Aborted);
        if has_moved && would_restart { self.answered(Answer::Unavailable) } else { self.ask() }
    }

    /// After a refusal, this gives back what was deleted.
    pub fn answered(&mut self, answer: Answer) -> Step {
        match &self.trip {
            // The host ends each announcement with this, in case its turn was cancelled before the question.
            None if self.job.is_some() => Step::Pass,
            Some(trip) if trip.moment == Moment::Aborted && answer == Answer::AllowedOnce => {
                trip.record(&self.log, &self.call, answer, 0);
                self.pause_workspace();
                Step::RunAgain
            }
            _ => {
                let report = self.conclude(answer);
                self.finish(report)
            }
        }
    }

    /// If that left a `job`, call [`Self::job_stirred`] when it ends.
    pub fn ran_again(&mut self, job: Option<String>, error: Option<String>) -> Step {
        let Some(trip) = self.trip.take() else { return Step::Pass };
        // In the foreground, the tool's own result says how it went.
        let sequel = match (&job, error) {
            _ if self.job.is_none() => None,
            (Some(job), _) => Some(text!(breaker::job_restarted, job = *job)),
            (None, error) => error.map(|error| text!(breaker::job_not_restarted, cause = error)),
        };
        let text = paragraph([trip.report(Answer::AllowedOnce, None)].into_iter().chain(sequel));
        let report = Step::Report { text, changed: Vec::new(), is_error: false };
        let Some(job) = job else { return self.finish(report) };
        self.job_started(job);
        report
    }

    /// Lets go of everything after a fault. It touches no disk.
    pub fn abandon(&mut self) {
        self.vigil = None;
        self.armed = None;
        self.outer_pause = None;
        self.agreed_pause = None;
    }

    fn finish(&mut self, last: Step) -> Step {
        self.armed = None;
        self.agreed_pause.take().into_iter().chain(self.outer_pause.take()).for_each(Pause::end);
        last
    }

    fn pause_workspace(&mut self) {
        self.agreed_pause = Some(Pause::begin(Whose::Workspace(self.call.workspace.clone())));
    }

    fn look_now(&self) -> bool {
        self.armed.as_ref().is_some_and(|armed| armed.look(Freshness::Since(Instant::now())))
    }

    /// Notes the deletions so far. Only a job that runs on stays armed.
    fn note_trip(&mut self, moment: Moment) {
        self.trip = self.armed.as_ref().map(|armed| armed.trip(moment));
        if let Some(trip) = &self.trip {
            self.log.trace("guard-trip", || format!("gone={} {moment:?}", trip.gone.len()));
        }
        self.armed.take_if(|_| moment != Moment::Running);
    }

    fn ask(&mut self) -> Step {
        let question = self.trip.as_ref().and_then(|trip| trip.question(self.recorder.offer_back(&trip.gone)));
        question.map_or_else(|| self.answered(Answer::Unavailable), Step::Ask)
    }

    fn conclude(&mut self, answer: Answer) -> Step {
        let Some(trip) = self.trip.take() else { return Step::Pass };
        let (aftermath, restored) = match answer {
            Answer::AllowedOnce => (None, None),
            Answer::Rejected => self.recorder.give_back(&trip.gone).unzip(),
            Answer::Cancelled | Answer::Unavailable => (self.recorder.way_back(&trip.gone).map(Outcome::said), None),
        };
        trip.record(&self.log, &self.call, answer, restored.unwrap_or(0));
        let (aftermath, changed) = aftermath.map(|outcome| (outcome.text, outcome.changed)).unzip();
        let unannounced = self.about_job().filter(|_| trip.moment == Moment::Running);
        Step::Report {
            text: paragraph(unannounced.into_iter().chain([trip.report(answer, aftermath)])),
            changed: changed.unwrap_or_default(),
            is_error: trip.stays_stopped(answer),
        }
    }

    fn about_job(&self) -> Option<Text> {
        self.job.as_ref().map(|job| text!(breaker::about_job, job = job.id))
    }
}
