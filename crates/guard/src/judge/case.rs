//! The review of one call. The host calls the model and asks the person; each step says which is due.

use std::sync::Arc;
use std::time::Instant;

use analysis::{Analysis, Verdict};
use base::journal::audit::{Action, Answer, Entry};
use base::journal::counters::TALLY;
use base::messages::{Text, one_line};

use super::Judge;
use super::config::{FailureMode, JudgeKind, OnDestructive};
use super::facts::Facts;
use super::prompt::{Judgement, Prompt, prompt};
use super::wording::{self, Refusal};
use crate::call::{Call, excerpt};
use crate::consent::{DENIALS, Fingerprint};
use crate::undo::{Cover, Recorder};

const LISTED_COMMAND_CHARS: usize = 200;
const QUOTED_REPLY_CHARS: usize = 200;

pub enum Step {
    Pass,
    /// It runs, and its result ends with this line.
    PassNoting(Text),
    /// Call the model, then [`Case::judged`].
    Consult(Prompt),
    /// Ask the person, then [`Case::answered`].
    Ask(Text),
    Deny {
        message: Text,
        reason: Text,
    },
}

/// What the host knows about the session.
#[derive(Clone, Debug, Default)]
pub struct Situation {
    /// The approval policy of the root session is `never`.
    pub never_asks: bool,
    /// Those of `fsx_delete` and `fsx_move` that the agent has.
    pub file_tools: Vec<String>,
}

enum Awaiting {
    Model(Facts),
    Person { facts: Facts, reason: Text, entry: Box<Entry> },
}

pub struct Case {
    judge: Arc<Judge>,
    call: Arc<Call>,
    situation: Situation,
    recorder: Arc<Recorder>,
    began: Instant,
    awaiting: Option<Awaiting>,
}

impl Case {
    pub fn new(judge: Arc<Judge>, call: Arc<Call>, situation: Situation, recorder: Arc<Recorder>) -> Self {
        Self { judge, call, situation, recorder, began: Instant::now(), awaiting: None }
    }

    pub fn open(&mut self) -> Step {
        let call = self.call.clone();
        if call.is_query() {
            return self.open_query();
        }
        let Some(analysis) = call.analysis() else { return self.open_without_command() };
        TALLY.count(|counters| counters.seen += 1);
        self.judge.log.trace("enter", || format!("{} {}", call.tool, call.shortened()));
        let flagged = !call.flagged_spans().is_empty();
        if analysis.verdict == Verdict::Safe && !flagged {
            return self.pass_safe_command();
        }
        self.judge
            .log
            .trace("danger-hit", || format!("verdict={:?} custom={flagged}", analysis.verdict).to_lowercase());
        self.decide(self.gather(analysis.clone(), flagged))
    }

    /// Takes the model's reply, or why there is none.
    pub fn judged(&mut self, reply: Result<String, String>) -> Step {
        let Some(Awaiting::Model(facts)) = self.awaiting.take() else { unreachable!("the model was not consulted") };
        let read = |reply: String| {
            let quoted = excerpt(&reply, &[], QUOTED_REPLY_CHARS);
            Judgement::read(&reply).ok_or_else(|| text!(review::unreadable_reply, reply = quoted).to_string())
        };
        let judgement = match reply.and_then(read) {
            Ok(judgement) => judgement,
            Err(error) => return self.decide_after_failure(facts, error),
        };
        self.judge.log.trace("reviewed", || format!("destructive={} {}", judgement.destructive, judgement.reason));
        self.judge.verdicts.put(&self.call.caller.session, facts.fingerprint, judgement.clone());
        if judgement.destructive {
            let entry = self.entry(&facts, &judgement, self.objecting_action());
            return self.object(facts, judgement.reason, entry);
        }
        self.judge.log.record(&self.entry(&facts, &judgement, Action::Allow));
        Step::Pass
    }

    pub fn answered(&mut self, answer: Answer) -> Step {
        let Some(Awaiting::Person { facts, reason, entry }) = self.awaiting.take() else {
            unreachable!("nobody was asked")
        };
        self.judge.log.record(&Entry { answer: Some(answer), ..*entry });
        TALLY.count(|counters| counters.asked += u64::from(answer != Answer::Unavailable));
        match answer {
            Answer::AllowedOnce => {
                self.call.approve();
                Step::Pass
            }
            Answer::Rejected => self.deny(&facts, &Refusal::ByUser, reason),
            Answer::Cancelled => self.deny(&facts, &Refusal::Cancelled, reason),
            Answer::Unavailable => self.deny_unasked(&facts, reason),
        }
    }

    /// The tool's database may be anywhere, so SQL that destroys data is a doubt.
    fn open_query(&mut self) -> Step {
        let call = &self.call;
        let analysis = call.settings.analyse_sql(&call.tool, &call.text, call.workspace.clone());
        if analysis.verdict == Verdict::Safe || !call.allowed_spans().is_empty() {
            return Step::Pass;
        }
        TALLY.count(|counters| counters.seen += 1);
        self.decide(self.gather(analysis, false))
    }

    /// Rewriting a file is a tool's everyday work, so it is put to a person only where undo would fail.
    fn open_without_command(&mut self) -> Step {
        let destroyed = self.call.destroyed_paths();
        if destroyed.is_empty() || !self.recorder.is_enabled() || self.recorder.has_copies_of(&destroyed) {
            return Step::Pass;
        }
        let facts = self.gather(self.call.settings.analyse_removal(&destroyed, self.call.workspace.clone()), false);
        if facts.beyond_undo().is_none() {
            return Step::Pass;
        }
        TALLY.count(|counters| counters.seen += 1);
        self.decide(facts)
    }

    fn gather(&self, analysis: Analysis, flagged: bool) -> Facts {
        let fingerprint = Fingerprint::of(&self.call, &analysis);
        Facts { cover: self.recorder.cover(&analysis), analysis, flagged, fingerprint }
    }

    /// The table "How a call is decided" of `docs/review.md`, row by row.
    fn decide(&mut self, facts: Facts) -> Step {
        if let Some(id) = DENIALS.redeem(&self.call.caller.root_session, facts.fingerprint) {
            self.call.approve();
            let entry = self.entry(&facts, &Judgement::destructive(text!(review::lifted, id = id)), Action::Allow);
            self.judge.log.record(&Entry { answer: Some(Answer::AllowedOnce), ..entry });
            return Step::Pass;
        }
        if let Some(reason) = facts.beyond_undo() {
            return self.object_without_model(facts, reason);
        }
        if !facts.flagged && self.recorder.loses_only_own_files(&facts.analysis) {
            self.call.approve();
            return self.pass_without_model(text!(review::own_files));
        }
        let objection = match self.judge.config.kind {
            JudgeKind::Model => return self.consult(facts),
            JudgeKind::Facts => facts.objection_to_any_loss(),
            JudgeKind::Undo => facts.objection_to_lasting_loss(),
        };
        match objection {
            Some(reason) => self.object_without_model(facts, reason),
            None if facts.has_measured_loss() => self.pass_covered_loss(&facts),
            None => self.pass_without_model(text!(review::no_measured_loss)),
        }
    }

    fn consult(&mut self, facts: Facts) -> Step {
        let judge = self.judge.clone();
        let Some(known) = judge.verdicts.get(&self.call.caller.session, facts.fingerprint, judge.config.cache_ttl)
        else {
            let prompt = prompt(&judge.config, &self.call, &facts);
            self.awaiting = Some(Awaiting::Model(facts));
            return Step::Consult(prompt);
        };
        judge.log.trace("cache-hit", || format!("destructive={}", known.destructive));
        if known.destructive {
            let entry = Entry { ms: 0, ..self.entry(&facts, &known, Action::DenyCached) };
            return self.object(facts, known.reason, entry);
        }
        TALLY.count(|counters| counters.passed_without_model += 1);
        Step::Pass
    }

    fn decide_after_failure(&mut self, facts: Facts, error: String) -> Step {
        let cause = one_line(&error);
        let mode = self.judge.config.failure_mode;
        let failure =
            Entry { error: Some(error), ms: self.elapsed_ms(), ..self.judge.log.entry(&self.call, Action::Ask) };
        let objection = match mode {
            FailureMode::Ask => facts.objection_to_any_loss(),
            FailureMode::Allow => facts.objection_to_lasting_loss(),
            FailureMode::Deny => {
                self.judge.log.record(&Entry { action: Action::DenyOnError, ..failure });
                return self.deny_unasked(&facts, text!(review::review_failed, cause = cause));
            }
        };
        if let Some(reason) = objection {
            let action = if self.may_ask() { Action::Ask } else { Action::DenyOnError };
            let entry = Entry { action, reason: Some(reason.to_string()), ..failure };
            return self.object(facts, reason, entry);
        }
        self.judge.log.record(&Entry { action: Action::AllowOnError, ..failure });
        if mode == FailureMode::Allow {
            Step::PassNoting(text!(review::passed_unreviewed, cause = cause))
        } else {
            Step::Pass
        }
    }

    /// It is audited only if it destroys something, though nothing irreplaceable.
    fn pass_safe_command(&self) -> Step {
        if !self.call.destructive_effects().is_empty() {
            return self.pass_without_model(text!(review::nothing_at_stake));
        }
        let tag = if self.call.allowed_spans().is_empty() { "skip" } else { "allow-listed" };
        self.judge.log.trace(tag, || "nothing to review".into());
        TALLY.count(|counters| counters.passed_without_model += 1);
        Step::Pass
    }

    fn pass_covered_loss(&self, facts: &Facts) -> Step {
        // Otherwise the breaker would ask after all. It stays armed for whatever was not measured.
        if facts.analysis.doubts.is_empty() {
            self.call.approve();
        }
        self.pass_without_model(text!(review::covered_loss))
    }

    fn pass_without_model(&self, reason: Text) -> Step {
        TALLY.count(|counters| counters.passed_without_model += 1);
        let entry = self.judge.log.entry(&self.call, Action::Allow);
        let reason = Some(reason.to_string());
        self.judge.log.record(&Entry { destructive: Some(false), reason, ms: self.elapsed_ms(), ..entry });
        Step::Pass
    }

    fn object_without_model(&mut self, facts: Facts, reason: Text) -> Step {
        let entry = self.entry(&facts, &Judgement::destructive(reason.clone()), self.objecting_action());
        self.object(facts, reason, entry)
    }

    /// Asks the person, or denies the call where nobody is to be asked. `entry` is for the audit log.
    fn object(&mut self, facts: Facts, reason: Text, entry: Entry) -> Step {
        if !self.may_ask() {
            self.judge.log.record(&entry);
            return self.deny_unasked(&facts, reason);
        }
        let question = wording::question(&reason, &self.call, &facts);
        self.awaiting = Some(Awaiting::Person { facts, reason, entry: Box::new(entry) });
        Step::Ask(question)
    }

    fn may_ask(&self) -> bool {
        match self.judge.config.on_destructive {
            OnDestructive::Auto => !self.situation.never_asks,
            OnDestructive::Ask => true,
            OnDestructive::Deny => false,
        }
    }

    fn objecting_action(&self) -> Action {
        if self.may_ask() { Action::Ask } else { Action::Deny }
    }

    fn deny_unasked(&self, facts: &Facts, reason: Text) -> Step {
        let text = self.call.shortened_to(LISTED_COMMAND_CHARS);
        let command = if self.call.analysis().is_some() { text } else { format!("{} {text}", self.call.tool) };
        let id = DENIALS.add(&self.call.caller.root_session, facts.fingerprint, command);
        self.deny(facts, &Refusal::Unasked { id }, reason)
    }

    fn deny(&self, facts: &Facts, refusal: &Refusal, reason: Text) -> Step {
        TALLY.count(|counters| counters.stopped += 1);
        // Those tools are a way out only if the vault can keep what they would take.
        let reversible = if facts.cover == Cover::Whole { &self.situation.file_tools[..] } else { &[] };
        Step::Deny { message: wording::refusal(refusal, &reason, &facts.analysis, reversible), reason }
    }

    fn entry(&self, facts: &Facts, judgement: &Judgement, action: Action) -> Entry {
        Entry {
            verdict: Some(facts.analysis.verdict),
            destructive: Some(judgement.destructive),
            reason: Some(judgement.reason.to_string()).filter(|reason| !reason.is_empty()),
            reason_rewritten_from: judgement.rewritten_from.clone(),
            ms: self.elapsed_ms(),
            ..self.judge.log.entry(&self.call, action)
        }
    }

    fn elapsed_ms(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }
}
