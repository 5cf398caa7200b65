//! What the model is asked, and how its answer is read.

use std::sync::LazyLock;

use analysis::Word;
use base::messages::{Language, Text, one_line};
use regex::Regex;
use serde_json::{Value, json};

use super::Config;
use super::facts::Facts;
use crate::call::Call;
use crate::undo::Cover;

const LISTED_STAKES: usize = 10;
const MAX_REASON_CHARS: usize = 300;
const MAX_OBJECTS_TRIED: usize = 50;

pub struct Prompt {
    pub system: String,
    pub user: String,
}

/// Statements and file contents stay out: a statement may come from a script that the command runs.
pub fn prompt(config: &Config, call: &Call, facts: &Facts) -> Prompt {
    let analysis = &facts.analysis;
    let base = config.system_prompt.clone().unwrap_or_else(|| text!(review::system_prompt).to_string());
    let system = [Some(base), config.prompt_append.clone()].into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    let doubts: Vec<&Text> = analysis.doubts.iter().take(LISTED_STAKES).map(|doubt| &doubt.reason).collect();
    let data = json!({
        "cwd": call.cwd().map(|cwd| Word::from(cwd.as_path()).to_string()),
        "command": call.shortened(),
        "measuredTotal": analysis.stakes.total(),
        "measuredLosses": analysis.stakes.lines(LISTED_STAKES),
        "unmeasured": doubts,
        "undoCovers": undo_covers(facts),
        "matchesUserRule": facts.flagged,
    });
    Prompt { system, user: data.to_string() }
}

fn undo_covers(facts: &Facts) -> Value {
    let has_checkpoint = facts.cover == Cover::Whole;
    json!({ "measuredLosses": has_checkpoint, "workspace": has_checkpoint, "anythingElse": false })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub destructive: bool,
    pub reason: Text,
    /// The model's reason, where the fixed one took its place.
    pub rewritten_from: Option<String>,
}

impl Judgement {
    pub fn destructive(reason: Text) -> Self {
        Self { destructive: true, reason, rewritten_from: None }
    }

    /// Reads the last object in `reply` that gives a verdict, whatever surrounds it. Only a boolean is one.
    pub fn read(reply: &str) -> Option<Self> {
        static CUT_SHORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#""destructive"\s*:\s*(true|false)\s*(?:,\s*"reason"\s*:\s*"([^"]*)|[,}]|$)"#)
                .expect("it is fixed")
        });
        let object_at = |(at, _)| serde_json::Deserializer::from_str(&reply[at..]).into_iter::<Value>().next()?.ok();
        let mut objects = reply.rmatch_indices('{').take(MAX_OBJECTS_TRIED).filter_map(object_at);
        if let Some(object) = objects.find(|object| object.get("destructive").is_some()) {
            return Some(Self::new(object["destructive"].as_bool()?, object["reason"].as_str().unwrap_or_default()));
        }
        // A long reason can use up the output tokens, or hold a bare quote.
        let found = CUT_SHORT.captures_iter(reply).last()?;
        Some(Self::new(&found[1] == "true", found.get(2).map_or("", |reason| reason.as_str())))
    }

    fn new(destructive: bool, given: &str) -> Self {
        let words = given.split_whitespace().collect::<Vec<_>>().join(" ");
        let given = one_line(&words.chars().take(MAX_REASON_CHARS).collect::<String>());
        let mut reason = Text { zh: given.clone(), en: given.clone() };
        if destructive {
            let fallback = text!(review::fallback_reason);
            if given.is_empty() {
                reason = fallback;
            } else if !given.chars().any(|character| matches!(character, '\u{3400}'..='\u{9fff}')) {
                reason.zh = fallback.zh;
            }
        }
        let is_rewritten = !given.is_empty() && reason.get(Language::current()) != given;
        Self { destructive, reason, rewritten_from: is_rewritten.then_some(given) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_is_found_in_a_fence_in_prose_and_in_a_reply_cut_short() {
        for reply in [
            "```json\n{\"destructive\": true, \"reason\": \"会删除论文\"}\n```",
            "Given ${HOME} and {\"destructive\":false}, I say {\"reason\":\"会删除论文\",\"destructive\":true} {ok}",
            "{\"destructive\":true,\"reason\":\"会删除论文",
        ] {
            let judgement = Judgement::read(reply).unwrap();
            assert_eq!((judgement.destructive, judgement.reason.zh.as_str()), (true, "会删除论文"), "{reply}");
        }
    }

    #[test]
    fn anything_but_a_clear_boolean_is_no_verdict() {
        for value in [r#""true""#, r#""false""#, "0", "1", "null", "[false]", "false or true", "falsey"] {
            assert_eq!(Judgement::read(&format!(r#"{{"destructive": {value}, "reason": "x"}}"#)), None, "{value}");
        }
        assert_eq!(Judgement::read("no, harmless"), None);
    }
}
