//! The deletion breaker of one call.

use std::sync::Arc;

use napi_derive::napi;
use parking_lot::Mutex;

use super::call::ToolCall;
use super::{Reviewer, off_thread, read_answer};
use crate::bindings::Message;
use crate::breaker::{Moment, Plan, Trip, Watch};
use crate::review::{self, Call};

#[napi(string_enum = "lowercase")]
pub enum TripMoment {
    Aborted,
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

#[napi(object)]
pub struct TripReport {
    /// For the agent.
    pub text: String,
    /// The files that were put back.
    pub restored: Vec<String>,
}

struct Armed {
    reviewer: Arc<review::Reviewer>,
    call: Arc<Call>,
    plan: Plan,
    watch: Mutex<Watch>,
}

#[napi]
pub struct Breaker(Arc<Armed>);

/// Counts the files that are there now. Null if the call needs no breaker.
#[napi]
pub async fn arm_breaker(reviewer: &Reviewer, call: &ToolCall) -> napi::Result<Option<Breaker>> {
    let (reviewer, call) = (reviewer.inner.clone(), call.call.clone());
    off_thread(move || {
        let plan = Plan::for_call(&call, &reviewer.config.breaker)?;
        let watch = Mutex::new(Watch::arm(plan.clone()));
        reviewer.trace("guard-armed", || format!("{:?}", plan.roots));
        Some(Breaker(Arc::new(Armed { reviewer, call, plan, watch })))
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
        let (armed, other) = (self.0.clone(), other.0.clone());
        off_thread(move || armed.watch.lock().expect(&other.plan)).await
    }

    /// Takes a last count and logs it.
    #[napi]
    pub async fn trip(&self, moment: TripMoment) -> napi::Result<MassDeletion> {
        let armed = self.0.clone();
        let moment = match moment {
            TripMoment::Aborted => Moment::Aborted,
            TripMoment::Finished => Moment::Finished,
            TripMoment::Running => Moment::Running,
        };
        off_thread(move || {
            let trip = armed.watch.lock().trip(moment);
            trip.record(&armed.reviewer, &armed.call);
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
        Ok(self.trip.question(None).map(|question| Question { text: question.to_string(), display: question.into() }))
    }

    #[napi]
    pub async fn conclude(&self, outcome: String) -> napi::Result<TripReport> {
        let (armed, trip, answer) = (self.armed.clone(), self.trip.clone(), read_answer(outcome));
        off_thread(move || {
            trip.record_answer(&armed.reviewer, &armed.call, answer);
            TripReport { text: trip.report(answer, None).to_string(), restored: Vec::new() }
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
