//! What review says to the person and to the agent.

use analysis::{Analysis, Effect, EffectKind};
use base::journal::mask_secrets;
use base::messages::{Text, bullets, paragraph};

use super::facts::Facts;
use crate::call::{Action, Call};
use crate::undo::{Cover, past_quota};

const MAX_SUGGESTED_BYTES: usize = 200;
const LISTED_STAKES: usize = 5;
const LISTED_DOUBTS: usize = 3;

/// Why a command did not run.
pub enum Refusal {
    ByUser,
    Cancelled,
    /// By the config, or for want of anyone to ask. `/allow` lifts it.
    Unasked {
        id: String,
    },
}

pub fn question(reason: &Text, call: &Call, facts: &Facts) -> Text {
    let mut lines = vec![text!(review::question, reason = clause(reason))];
    lines.extend(stakes(&facts.analysis));
    lines.extend(way_to_end_question(call, facts));
    lines.extend(facts.cover.describe(&facts.analysis));
    let is_partial = matches!(facts.cover, Cover::Partial(_));
    lines.extend(past_quota(facts.analysis.stakes.bytes(), &call.settings.vault).filter(|_| is_partial));
    paragraph(lines)
}

/// The line of config that exempts this very command, if it would be asked about each time. A file that is deleted is
/// gone the next time, and a covered loss needs no person.
fn way_to_end_question(call: &Call, facts: &Facts) -> Option<Text> {
    let analysis = &facts.analysis;
    let rewrites = |effect: &Effect| matches!(effect.kind, EffectKind::Overwrite | EffectKind::ChangeDatabase);
    let rewrites_uncovered = facts.cover != Cover::Whole && analysis.effects.iter().any(rewrites);
    let will_recur = facts.flagged || !analysis.doubts.is_empty() || rewrites_uncovered;
    let is_command = matches!(call.action, Action::Shell { .. }) || call.is_query();
    let is_exemptible = is_command && analysis.wipes.is_empty();
    let fits_a_line = call.text.len() <= MAX_SUGGESTED_BYTES && !call.text.contains(char::is_control);
    let is_fit_to_show = fits_a_line && mask_secrets(&call.text) == call.text;
    let quoted_for_yaml = || regress::escape(&call.text).replace('\'', "''");
    (will_recur && is_exemptible && is_fit_to_show).then(|| text!(review::allow_pattern, pattern = quoted_for_yaml()))
}

/// `tools` are those of `fsx_delete` and `fsx_move` that the agent has and that can be undone.
pub fn refusal(refusal: &Refusal, reason: &Text, analysis: &Analysis, tools: &[String]) -> Text {
    let reason = clause(reason);
    let (opening, consent) = match refusal {
        Refusal::ByUser => (text!(review::refused, reason = reason), text!(review::route_after_refusal)),
        Refusal::Cancelled => (text!(review::unanswered, reason = reason), text!(review::route_ask)),
        Refusal::Unasked { id } => (text!(review::denied, reason = reason), text!(review::route_allow, id = id)),
    };
    let mut routes = vec![consent];
    for safer in analysis.doubts.iter().filter_map(|doubt| doubt.safer.as_ref()) {
        if !routes.contains(safer) && routes.len() <= LISTED_DOUBTS {
            routes.push(safer.clone());
        }
    }
    if analysis.wipes.is_empty() {
        routes.extend(reversible_routes(analysis, tools));
    } else {
        routes.push(text!(review::route_check_target));
    }
    paragraph([opening].into_iter().chain(stakes(analysis)).chain([text!(review::routes)]).chain(bullets(routes)))
}

fn reversible_routes(analysis: &Analysis, tools: &[String]) -> Vec<Text> {
    let has = |kind| analysis.effects.iter().any(|effect| effect.kind == kind);
    let offers = |name: &str| tools.iter().any(|tool| tool == name);
    let loses_files = !analysis.stakes.files.is_empty();
    let mut routes = Vec::new();
    if has(EffectKind::DiscardGitState) {
        routes.push(text!(review::route_git));
    } else if loses_files && has(EffectKind::Move) && offers("fsx_move") {
        routes.push(text!(review::route_fsx_move));
    } else if loses_files && has(EffectKind::Delete) && offers("fsx_delete") {
        routes.push(text!(review::route_fsx_delete));
    }
    routes.extend(has(EffectKind::ChangeDatabase).then(|| text!(review::route_database)));
    routes.extend(loses_files.then(|| text!(review::route_set_aside)));
    routes.extend((routes.is_empty() && !has(EffectKind::Remote)).then(|| text!(review::route_spell_out)));
    routes
}

fn stakes(analysis: &Analysis) -> Vec<Text> {
    let mut lines = Vec::new();
    if !analysis.stakes.is_empty() {
        let total = analysis.stakes.total();
        lines.push(
            total.map_or_else(|| text!(review::would_lose), |total| text!(review::would_lose_files, total = total)),
        );
        lines.extend(bullets(analysis.stakes.lines(LISTED_STAKES)));
    }
    if !analysis.doubts.is_empty() {
        lines.push(text!(review::not_measured));
        lines.extend(bullets(analysis.doubts.iter().take(LISTED_DOUBTS).map(|doubt| doubt.reason.clone())));
    }
    lines
}

/// Without its full stop, since it goes inside a sentence.
fn clause(reason: &Text) -> Text {
    let trim = |text: &str| text.trim_end_matches(['。', '.', '！', '!', '；', ';']).to_owned();
    Text { zh: trim(&reason.zh), en: trim(&reason.en) }
}
