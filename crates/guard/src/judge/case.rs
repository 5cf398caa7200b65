//! The review of one command. The host calls the model and asks the person; each step says which is due.

use std::sync::Arc;
use std::time::Instant;

use analysis::{Analysis, Doubt, DoubtKind};
use base::journal::Verdict;
use base::journal::audit::{Action, Answer, Entry};
use base::journal::counters::TALLY;
use base::messages::Text;

use super::Judge;
use super::config::{FailureMode, JudgeKind, OnDestructive};
use super::prompt::{Judgement, Prompt, prompt};
use super::wording::{self, Refusal};
use crate::call::{Call, excerpt};
use crate::consent::{DENIALS, Fingerprint};
use crate::undo::Keeper;

const LISTED_COMMAND_CHARS: usize = 200;

pub enum Step {
    Pass,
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

pub struct Case {
    judge: Arc<Judge>,
    call: Arc<Call>,
    situation: Situation,
    keeper: Arc<Keeper>,
    began: Instant,
    /// While the person is being asked: the judge's reason, and the line for the audit log.
    pending: Option<(Text, Entry)>,
}

impl Case {
    pub fn new(judge: Arc<Judge>, call: Arc<Call>, situation: Situation, keeper: Arc<Keeper>) -> Self {
        Self { judge, call, situation, keeper, began: Instant::now(), pending: None }
    }

    pub fn open(&mut self) -> Step {
        let judge = self.judge.clone();
        let call = self.call.clone();
        let Some(analysis) = call.analysis() else {
            if call.cwd().is_some() {
                let entry = judge.log.entry(&call, Action::AllowOnError);
                judge.log.record_fault("internal-error", entry, text!(review::analysis_failed).to_string());
            }
            return Step::Pass;
        };
        TALLY.count(|counters| counters.seen += 1);
        judge.log.trace("enter", || format!("{} {}", call.tool, call.shortened()));
        let flagged = !call.flagged_spans().is_empty();
        if analysis.verdict == Verdict::Safe && !flagged {
            let is_destructive = !call.destructive_effects().is_empty();
            if !is_destructive {
                let tag = if call.allowed_spans().is_empty() { "skip" } else { "allow-listed" };
                judge.log.trace(tag, || "nothing to review".into());
            }
            return self.pass_without_model(is_destructive.then(|| text!(review::nothing_at_stake)));
        }
        judge.log.trace("danger-hit", || format!("verdict={:?} custom={flagged}", analysis.verdict).to_lowercase());

        let fingerprint = Fingerprint::of(&call, analysis);
        if let Some(id) = DENIALS.redeem(&call.caller.root_session, fingerprint) {
            call.approve();
            let entry = self.entry(&Judgement::destructive(text!(review::lifted, id = id)), Action::Allow);
            judge.log.record(&Entry { answer: Some(Answer::AllowedOnce), ..entry });
            return Step::Pass;
        }
        if let Some(wipe) = analysis.wipes.first() {
            return self.object(&Judgement::destructive(wipe.describe()), false);
        }
        if !flagged && self.keeper.loses_only_own_files(analysis) {
            call.approve();
            return self.pass_without_model(Some(text!(review::own_files)));
        }
        if judge.config.kind == JudgeKind::Facts {
            return match objection_from_facts(analysis, flagged) {
                Some(reason) => self.object(&Judgement::destructive(reason), false),
                None => self.pass_without_model(Some(text!(review::no_measured_loss))),
            };
        }
        let Some(known) = judge.verdicts.get(&call.caller.session, fingerprint, judge.config.cache_ttl) else {
            return Step::Consult(prompt(&judge.config, &call, analysis, &call.shortened(), flagged));
        };
        judge.log.trace("cache-hit", || format!("destructive={}", known.destructive));
        if known.destructive { self.object(&known, true) } else { self.pass_without_model(None) }
    }

    /// Takes the model's reply, or why there is none.
    pub fn judged(&mut self, reply: Result<String, String>) -> Step {
        let call = self.call.clone();
        let Some(analysis) = call.analysis() else { return Step::Pass };
        let unreadable = |reply: &str| text!(review::unreadable_reply, reply = excerpt(reply, &[], 200)).to_string();
        let judgement = match reply.and_then(|reply| Judgement::read(&reply).ok_or_else(|| unreadable(&reply))) {
            Ok(judgement) => judgement,
            Err(error) => return self.failed(analysis, error),
        };
        self.judge.log.trace("reviewed", || format!("destructive={} {}", judgement.destructive, judgement.reason));
        self.judge.verdicts.put(&call.caller.session, Fingerprint::of(&call, analysis), judgement.clone());
        if judgement.destructive {
            return self.object(&judgement, false);
        }
        self.judge.log.record(&self.entry(&judgement, Action::Allow));
        Step::Pass
    }

    pub fn answered(&mut self, answer: Answer) -> Step {
        let (Some((reason, entry)), Some(analysis)) = (self.pending.take(), self.call.analysis()) else {
            return Step::Pass;
        };
        self.judge.log.record(&Entry { answer: Some(answer), ..entry });
        TALLY.count(|counters| counters.asked += u64::from(answer != Answer::Unavailable));
        match answer {
            Answer::AllowedOnce => {
                self.call.approve();
                Step::Pass
            }
            Answer::Rejected => self.deny(&Refusal::ByUser, reason, analysis),
            Answer::Cancelled => self.deny(&Refusal::Cancelled, reason, analysis),
            Answer::Unavailable => self.deny_unasked(reason, analysis),
        }
    }

    /// Audited only if there is a reason.
    fn pass_without_model(&self, reason: Option<Text>) -> Step {
        TALLY.count(|counters| counters.passed_without_model += 1);
        if let Some(reason) = reason {
            let judgement = Judgement { destructive: false, reason, rewritten_from: None };
            self.judge.log.record(&self.entry(&judgement, Action::Allow));
        }
        Step::Pass
    }

    fn object(&mut self, judgement: &Judgement, cached: bool) -> Step {
        let Some(analysis) = self.call.analysis() else { return Step::Pass };
        let asks = match self.judge.config.on_destructive {
            OnDestructive::Auto => !self.situation.never_asks,
            mode => mode == OnDestructive::Ask,
        };
        let mut entry = self.entry(judgement, if asks { Action::Ask } else { Action::Deny });
        if cached {
            (entry.action, entry.ms) = (Action::DenyCached, 0);
        }
        if !asks {
            self.judge.log.record(&entry);
            return self.deny_unasked(judgement.reason.clone(), analysis);
        }
        self.pending = Some((judgement.reason.clone(), entry));
        Step::Ask(wording::question(&judgement.reason, analysis, self.keeper.cover(analysis)))
    }

    fn failed(&self, analysis: &Analysis, error: String) -> Step {
        let denies = self.judge.config.failure_mode == FailureMode::Deny;
        let reason = text!(review::review_failed, cause = base::messages::one_line(&error));
        let entry = self.judge.log.entry(&self.call, if denies { Action::DenyOnError } else { Action::AllowOnError });
        self.judge.log.record(&Entry { error: Some(error), ms: self.elapsed_ms(), ..entry });
        if denies { self.deny_unasked(reason, analysis) } else { Step::Pass }
    }

    fn deny_unasked(&self, reason: Text, analysis: &Analysis) -> Step {
        let command = self.call.shortened_to(LISTED_COMMAND_CHARS);
        let id = DENIALS.add(&self.call.caller.root_session, Fingerprint::of(&self.call, analysis), command);
        self.deny(&Refusal::Unasked { id }, reason, analysis)
    }

    fn deny(&self, refusal: &Refusal, reason: Text, analysis: &Analysis) -> Step {
        TALLY.count(|counters| counters.stopped += 1);
        let reversible = if self.keeper.is_enabled() { &self.situation.file_tools[..] } else { &[] };
        Step::Deny { message: wording::refusal(refusal, &reason, analysis, reversible), reason }
    }

    fn entry(&self, judgement: &Judgement, action: Action) -> Entry {
        Entry {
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

/// What `judge: facts` asks about.
fn objection_from_facts(analysis: &Analysis, flagged: bool) -> Option<Text> {
    let is_grave =
        |doubt: &&Doubt| matches!(doubt.kind, DoubtKind::Remote | DoubtKind::Device | DoubtKind::UnknownTree);
    if analysis.verdict == Verdict::Loses {
        return Some(text!(review::measured_loss));
    }
    let grave = analysis.doubts.iter().find(is_grave).map(|_| text!(review::grave_doubt));
    grave.or_else(|| flagged.then(|| text!(review::flagged)))
}
