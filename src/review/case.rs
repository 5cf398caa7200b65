//! The review of one command. The host calls the model and asks the person; each step says which is due.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::config::{FailureMode, Judge, OnDestructive};
use super::excerpt::excerpt;
use super::memory::{DENIALS, Fingerprint};
use super::patterns::overlaps_any;
use super::prompt::{Judgement, Prompt, prompt};
use super::undo::Keeper;
use super::wording::{self, Refusal};
use super::{Call, Reviewer};
use crate::analysis::{Analysis, Verdict};
use crate::journal::audit::{Action, Answer, Entry};
use crate::journal::counters::TALLY;
use crate::messages::Text;
use crate::world::{Doubt, DoubtKind, Effect};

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
    reviewer: Arc<Reviewer>,
    call: Arc<Call>,
    situation: Situation,
    keeper: Arc<Keeper>,
    began: Instant,
    /// While the person is being asked: the judge's reason, and the line for the audit log.
    pending: Option<(Text, Entry)>,
}

impl Case {
    pub fn new(reviewer: Arc<Reviewer>, call: Arc<Call>, situation: Situation, keeper: Arc<Keeper>) -> Self {
        Self { reviewer, call, situation, keeper, began: Instant::now(), pending: None }
    }

    pub fn open(&mut self) -> Step {
        let (reviewer, call) = (self.reviewer.clone(), self.call.clone());
        let Some(analysis) = call.analysis() else {
            if call.cwd().is_some() {
                let entry = reviewer.entry(&call, Action::AllowOnError);
                reviewer.record_fault("internal-error", entry, text!(review::analysis_failed).to_string());
            }
            return Step::Pass;
        };
        TALLY.count(|counters| counters.seen += 1);
        reviewer.trace("enter", || format!("{} {}", call.tool, reviewer.shorten(&call)));
        let flagged = !flagged_spans(&reviewer, &call).is_empty();
        if analysis.verdict == Verdict::Safe && !flagged {
            let is_destructive = !destructive_effects(&call, analysis).is_empty();
            if !is_destructive {
                let tag = if call.allowed_spans().is_empty() { "skip" } else { "allow-listed" };
                reviewer.trace(tag, || "nothing to review".into());
            }
            return self.pass_without_model(is_destructive.then(|| text!(review::nothing_at_stake)));
        }
        reviewer.trace("danger-hit", || format!("verdict={:?} custom={flagged}", analysis.verdict).to_lowercase());

        let fingerprint = Fingerprint::of(&call, analysis);
        if let Some(id) = DENIALS.redeem(&call.caller.root_session, fingerprint) {
            call.approve();
            let entry = self.entry(&Judgement::destructive(text!(review::lifted, id = id)), Action::Allow);
            reviewer.record(&Entry { answer: Some(Answer::AllowedOnce), ..entry });
            return Step::Pass;
        }
        if let Some(wipe) = analysis.wipes.first() {
            return self.object(&Judgement::destructive(wipe.describe()), false);
        }
        if !flagged && self.keeper.loses_only_own_files(analysis) {
            call.approve();
            return self.pass_without_model(Some(text!(review::own_files)));
        }
        if reviewer.config.judge == Judge::Facts {
            return match objection_from_facts(analysis, flagged) {
                Some(reason) => self.object(&Judgement::destructive(reason), false),
                None => self.pass_without_model(Some(text!(review::no_measured_loss))),
            };
        }
        let Some(known) = reviewer.verdicts.get(&call.caller.session, fingerprint, reviewer.config.cache_ttl) else {
            return Step::Consult(prompt(&reviewer.config, &call, analysis, &reviewer.shorten(&call), flagged));
        };
        reviewer.trace("cache-hit", || format!("destructive={}", known.destructive));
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
        self.reviewer.trace("reviewed", || format!("destructive={} {}", judgement.destructive, judgement.reason));
        self.reviewer.verdicts.put(&call.caller.session, Fingerprint::of(&call, analysis), judgement.clone());
        if judgement.destructive {
            return self.object(&judgement, false);
        }
        self.reviewer.record(&self.entry(&judgement, Action::Allow));
        Step::Pass
    }

    pub fn answered(&mut self, answer: Answer) -> Step {
        let (Some((reason, entry)), Some(analysis)) = (self.pending.take(), self.call.analysis()) else {
            return Step::Pass;
        };
        self.reviewer.record(&Entry { answer: Some(answer), ..entry });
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
            self.reviewer.record(&self.entry(&judgement, Action::Allow));
        }
        Step::Pass
    }

    fn object(&mut self, judgement: &Judgement, cached: bool) -> Step {
        let Some(analysis) = self.call.analysis() else { return Step::Pass };
        let asks = match self.reviewer.config.on_destructive {
            OnDestructive::Auto => !self.situation.never_asks,
            mode => mode == OnDestructive::Ask,
        };
        let mut entry = self.entry(judgement, if asks { Action::Ask } else { Action::Deny });
        if cached {
            (entry.action, entry.ms) = (Action::DenyCached, 0);
        }
        if !asks {
            self.reviewer.record(&entry);
            return self.deny_unasked(judgement.reason.clone(), analysis);
        }
        self.pending = Some((judgement.reason.clone(), entry));
        Step::Ask(wording::question(&judgement.reason, analysis, self.keeper.cover(analysis)))
    }

    fn failed(&self, analysis: &Analysis, error: String) -> Step {
        let denies = self.reviewer.config.failure_mode == FailureMode::Deny;
        let reason = text!(review::review_failed, cause = crate::messages::one_line(&error));
        let entry = self.reviewer.entry(&self.call, if denies { Action::DenyOnError } else { Action::AllowOnError });
        self.reviewer.record(&Entry { error: Some(error), ms: self.elapsed_ms(), ..entry });
        if denies { self.deny_unasked(reason, analysis) } else { Step::Pass }
    }

    fn deny_unasked(&self, reason: Text, analysis: &Analysis) -> Step {
        let command = excerpt(&self.call.text, &dangerous_spans(&self.reviewer, &self.call), LISTED_COMMAND_CHARS);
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
            ..self.reviewer.entry(&self.call, action)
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

/// What the user's dangerous patterns match, apart from what their allow patterns match too.
fn flagged_spans(reviewer: &Reviewer, call: &Call) -> Vec<Range<usize>> {
    let mut spans = reviewer.config.dangerous.find_all(&call.text);
    let allowed = if spans.is_empty() { Vec::new() } else { call.allowed_spans() };
    spans.retain(|span| !overlaps_any(span, &allowed));
    spans
}

fn destructive_effects<'a>(call: &Call, analysis: &'a Analysis) -> Vec<&'a Effect> {
    let allowed = call.allowed_spans();
    let counts = |effect: &&Effect| effect.kind.is_destructive() && !overlaps_any(&effect.statement.span, &allowed);
    analysis.effects.iter().filter(counts).collect()
}

/// The parts of a command that a shortened form must keep, most important first.
pub(super) fn dangerous_spans(reviewer: &Reviewer, call: &Call) -> Vec<Range<usize>> {
    let Some(analysis) = call.analysis() else { return Vec::new() };
    let touches_stakes = |effect: &&Effect| {
        let subject = Path::new(&effect.subject);
        let mut at_stake = analysis.stakes.groups.iter().map(|group| &group.path);
        !subject.is_absolute() || at_stake.any(|path| path.starts_with(subject) || subject.starts_with(path))
    };
    let (losing, harmless): (Vec<&Effect>, Vec<&Effect>) =
        destructive_effects(call, analysis).into_iter().partition(touches_stakes);
    let span = |effect: &Effect| effect.statement.span.clone();
    let mut spans: Vec<Range<usize>> = losing.into_iter().map(span).collect();
    spans.extend(analysis.doubts.iter().map(|doubt| doubt.statement.span.clone()));
    spans.extend(flagged_spans(reviewer, call));
    spans.extend(harmless.into_iter().map(span));
    spans.dedup();
    spans
}
