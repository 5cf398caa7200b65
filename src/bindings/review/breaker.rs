//! The deletion breaker of one call.

use std::sync::Arc;

use base::journal::audit::Answer;
use guard::breaker::{Moment, Plan, Trip, Watch};
use guard::call::Call;
use guard::review;
use guard::undo::{Keeper, Outcome};
use napi_derive::napi;
use parking_lot::Mutex;

use super::call::ToolCall;
use super::{Reviewer, off_thread, read_answer};
use crate::bindings::Message;
use crate::bindings::vault::{UndoReport, path_texts};

#[napi(string_enum = "lowercase")]
pub enum TripMoment {
    Aborted,
    /// Aborted in a persistent shell.
    Reset,
    /// The command ended before it could be stopped.
    Finished,
    /// A background job is left running.
    Running,
}

#[napi(object)]
pub struct Question {
    pub text: String,
    pub display: Message,
}

struct Armed {
    reviewer: Arc<review::Reviewer>,
    call: Arc<Call>,
    keeper: Arc<Keeper>,
    plan: Plan,
    watch: Mutex<Watch>,
}

#[napi]
pub struct Breaker(Arc<Armed>);

/// Counts the files that are there now. Null if the call needs no breaker.
#[napi]
pub async fn arm_breaker(reviewer: &Reviewer, call: &ToolCall) -> napi::Result<Option<Breaker>> {
    let reviewer = reviewer.inner.clone();
    let keeper = call.keeper.clone();
    let call = call.call.clone();
    off_thread(move || {
        let plan = Plan::for_call(&call, &reviewer.config.breaker)?;
        let watch = Mutex::new(Watch::arm(plan.clone()));
        reviewer.log.trace("guard-armed", || format!("{:?}", plan.roots));
        Some(Breaker(Arc::new(Armed { reviewer, call, keeper, plan, watch })))
    })
    .await
}

#[napi]
impl Breaker {
    /// Whether the deletions have reached the threshold.
    #[napi]
    pub async fn poll(&self) -> napi::Result<bool> {
        let armed = self.0.clone();
        off_thread(move || armed.watch.lock().poll()).await
    }

    /// Like `poll`, but puts whatever vanished since the last look down to someone else.
    #[napi]
    pub async fn overlook(&self) -> napi::Result<bool> {
        let armed = self.0.clone();
        off_thread(move || armed.watch.lock().overlook()).await
    }

    /// Expects the deletions that are foreseen for another call.
    #[napi]
    pub async fn expect(&self, other: &Breaker) -> napi::Result<()> {
        let armed = self.0.clone();
        let other = other.0.clone();
        off_thread(move || armed.watch.lock().expect(&other.plan)).await
    }

    /// Takes a last count and logs it.
    #[napi]
    pub async fn trip(&self, moment: TripMoment) -> napi::Result<MassDeletion> {
        let armed = self.0.clone();
        let moment = match moment {
            TripMoment::Aborted => Moment::Aborted,
            TripMoment::Reset => Moment::Reset,
            TripMoment::Finished => Moment::Finished,
            TripMoment::Running => Moment::Running,
        };
        off_thread(move || {
            let trip = armed.watch.lock().trip(moment);
            trip.record(&armed.reviewer.log, &armed.call);
            MassDeletion { armed, trip: Arc::new(trip) }
        })
        .await
    }
}

#[napi]
pub struct MassDeletion {
    armed: Arc<Armed>,
    trip: Arc<Trip>,
}

#[napi]
impl MassDeletion {
    /// Null if a person would have nothing to choose.
    #[napi]
    pub async fn question(&self) -> napi::Result<Option<Question>> {
        let armed = self.armed.clone();
        let trip = self.trip.clone();
        let question = off_thread(move || trip.question(armed.keeper.offer_back(&trip.gone))).await?;
        Ok(question.map(|question| Question { text: question.to_string(), display: question.into() }))
    }

    /// Logs the answer, and after a refusal gives back what was deleted.
    #[napi]
    pub async fn conclude(&self, outcome: String) -> napi::Result<UndoReport> {
        let armed = self.armed.clone();
        let trip = self.trip.clone();
        let answer = read_answer(outcome);
        off_thread(move || {
            trip.record_answer(&armed.reviewer.log, &armed.call, answer);
            let aftermath = match answer {
                Answer::AllowedOnce => None,
                Answer::Rejected => armed.keeper.give_back(&trip.gone),
                Answer::Cancelled | Answer::Unavailable => armed.keeper.way_back(&trip.gone).map(Outcome::said),
            };
            let changed = aftermath.as_ref().map(|outcome| path_texts(&outcome.changed)).unwrap_or_default();
            UndoReport { text: trip.report(answer, aftermath.map(|outcome| outcome.text)).to_string(), changed }
        })
        .await
    }

    #[napi(catch_unwind)]
    pub fn about_job(&self, job: String) -> String {
        text!(breaker::about_job, job = job).to_string()
    }

    #[napi(catch_unwind)]
    pub fn job_restarted(&self, job: String) -> String {
        text!(breaker::job_restarted, job = job).to_string()
    }
}
