//! What the model reads: the convention beforehand, and the leftovers afterwards.

use base::messages::{Text, one_line};

use super::{Cleanup, SteerMode};

pub struct Notice {
    pub text: String,
    /// One line, for the chat to show in place of the text.
    pub summary: String,
    pub mode: SteerMode,
}

impl Cleanup {
    /// The section for the system prompt. Empty without a scratch folder.
    pub fn guidance(&self) -> String {
        let Some(scratch) = &self.config.scratch else { return String::new() };
        // DSH fails the turn on a `{{variable}}` that it does not know.
        let folder = one_line(&scratch.to_string_lossy().replace('\\', "/")).replace('{', "\\u007b");
        self.say(text!(cleanup::guidance, folder = folder))
    }

    /// `text` in the row's language.
    pub fn say(&self, text: Text) -> String {
        text.get(self.config.language()).to_owned()
    }

    pub(super) fn notice(&self, temps: &[String], backups: &[String], mode: SteerMode, headless: bool) -> Notice {
        let mut sections = Vec::new();
        if !temps.is_empty() {
            let heading = text!(cleanup::temps_heading, count = temps.len());
            sections.push(self.section(heading, temps, text!(cleanup::temps_instruction)));
        }
        if !backups.is_empty() {
            let heading = text!(cleanup::backups_heading, count = backups.len(), keep = self.config.retention.keep);
            sections.push(self.section(heading, backups, text!(cleanup::backups_instruction)));
        }
        let closing = [Some(text!(cleanup::names_are_data)), headless.then(|| text!(cleanup::repeat_answer))];
        sections.push(Text::join(closing.into_iter().flatten(), "\n"));
        let summary = self.say(text!(cleanup::summary, temps = temps.len(), backups = backups.len()));
        Notice { text: self.say(Text::join(sections, "\n\n")), summary, mode }
    }

    fn section(&self, heading: Text, paths: &[String], instruction: Text) -> Text {
        let mut items: Vec<String> = paths.iter().take(self.config.max_steer_paths).map(|path| quoted(path)).collect();
        if paths.len() > items.len() {
            items.push(self.say(text!(cleanup::more, count = paths.len() - items.len())));
        }
        let list = Text::join(items.iter().map(|item| format!("- {item}")), "\n");
        Text::join([heading, list, instruction], "\n")
    }
}

/// A plain path as it is, and any other as a JSON string, so that it cannot pass for a sentence or a tag of ours.
pub(super) fn quoted(path: &str) -> String {
    if path.chars().all(|character| character.is_alphanumeric() || "._-/@+".contains(character)) {
        return path.to_owned();
    }
    let escape = |character: char| match character.to_string() {
        text if matches!(character, '<' | '>') || one_line(&text) != text => format!("\\u{:04x}", character as u32),
        text => text,
    };
    serde_json::Value::from(path).to_string().chars().map(escape).collect()
}
