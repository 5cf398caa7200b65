//! The deletion breaker of one call.

use std::sync::Arc;
use std::time::Duration;

use guard::breaker::{Case, Pause, Step, Whose};
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use parking_lot::Mutex;

use super::call::ToolCall;
use super::{Reviewer, off_thread, read_answer};
use crate::bindings::vault::path_texts;
use crate::bindings::{Message, js_error};

/// What is due next for a call under the breaker.
#[napi]
pub enum BreakerStep {
    Pass,
    KillJob,
    Announce { text: String },
    Ask { question: Message },
    RunAgain,
    Report { text: String, changed: Vec<String>, is_error: bool },
}

impl From<Step> for BreakerStep {
    fn from(step: Step) -> Self {
        match step {
            Step::Pass => Self::Pass,
            Step::KillJob => Self::KillJob,
            Step::Announce(text) => Self::Announce { text: text.to_string() },
            Step::Ask(question) => Self::Ask { question: question.into() },
            Step::RunAgain => Self::RunAgain,
            Step::Report { text, changed, is_error } => {
                Self::Report { text: text.to_string(), changed: path_texts(&changed), is_error }
            }
        }
    }
}

/// Its methods are those of `guard::breaker::Case`, and are called one at a time.
#[napi]
pub struct Breaker(Arc<Mutex<Case>>);

#[napi]
impl Breaker {
    /// `outer` is the `run_code` call that `call` is made from.
    #[napi(constructor, catch_unwind)]
    pub fn new(reviewer: &Reviewer, call: &ToolCall, outer: Option<&ToolCall>) -> Self {
        let config = reviewer.inner.config.breaker.clone();
        let outer = outer.map(|outer| outer.call.clone());
        let case = Case::new(config, reviewer.inner.log.clone(), call.call.clone(), call.recorder.clone(), outer);
        Self(Arc::new(Mutex::new(case)))
    }

    #[napi]
    pub async fn open(&self) -> napi::Result<()> {
        self.with_case(Case::open).await
    }

    /// Watching does not keep the process alive.
    #[napi(catch_unwind)]
    pub fn watch(&self, on_trip: Function<(), ()>) -> napi::Result<()> {
        let on_trip = on_trip.build_threadsafe_function().weak::<true>().build()?;
        // It fails only while Node is shutting down.
        self.0.lock().watch(move || _ = on_trip.call((), ThreadsafeFunctionCallMode::NonBlocking)).map_err(js_error)
    }

    #[napi]
    pub async fn await_calm(&self) -> napi::Result<()> {
        self.with_case(|case| case.await_calm()).await
    }

    #[napi(catch_unwind)]
    pub fn unwatch(&self) {
        self.0.lock().unwatch();
    }

    #[napi]
    pub async fn ran(&self, aborted: bool) -> napi::Result<BreakerStep> {
        self.with_case(move |case| case.ran(aborted).into()).await
    }

    #[napi]
    pub async fn job_started(&self, id: String) -> napi::Result<()> {
        self.with_case(|case| case.job_started(id)).await
    }

    #[napi]
    pub async fn job_stirred(&self, ended: bool, age_ms: i64) -> napi::Result<BreakerStep> {
        self.with_case(move |case| case.job_stirred(ended, Duration::from_millis(age_ms.max(0) as u64)).into()).await
    }

    #[napi]
    pub async fn job_killed(&self, was_running: bool) -> napi::Result<BreakerStep> {
        self.with_case(move |case| case.job_killed(was_running).into()).await
    }

    #[napi]
    pub async fn announced(&self, has_moved: bool) -> napi::Result<BreakerStep> {
        self.with_case(move |case| case.announced(has_moved).into()).await
    }

    #[napi]
    pub async fn answered(&self, outcome: String) -> napi::Result<BreakerStep> {
        self.with_case(|case| case.answered(read_answer(outcome)).into()).await
    }

    #[napi]
    pub async fn ran_again(&self, job: Option<String>, error: Option<String>) -> napi::Result<BreakerStep> {
        self.with_case(|case| case.ran_again(job, error).into()).await
    }

    #[napi(catch_unwind)]
    pub fn abandon(&self) {
        self.0.lock().abandon();
    }
}

impl Breaker {
    async fn with_case<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Case) -> T + Send + 'static,
    ) -> napi::Result<T> {
        let case = self.0.clone();
        off_thread(move || work(&mut case.lock())).await
    }
}

#[napi]
pub struct BreakerPause(Mutex<Option<Pause>>);

/// Has the workspace's breakers look away until `end`.
#[napi]
pub async fn pause_breakers(workspace: String) -> napi::Result<BreakerPause> {
    off_thread(|| BreakerPause(Mutex::new(Some(Pause::begin(Whose::Workspace(workspace.into())))))).await
}

#[napi]
impl BreakerPause {
    #[napi]
    pub async fn end(&self) -> napi::Result<()> {
        let pause = self.0.lock().take();
        off_thread(|| pause.into_iter().for_each(Pause::end)).await
    }
}
