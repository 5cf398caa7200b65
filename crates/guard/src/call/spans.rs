//! Which parts of a command's text matter.

use std::ops::Range;
use std::path::Path;

use analysis::Effect;

use super::Call;
use super::excerpt::excerpt;
use super::patterns::overlaps_any;

impl Call {
    /// The parts of the command that the user's allow patterns match.
    pub fn allowed_spans(&self) -> Vec<Range<usize>> {
        self.rules.allowed.find_all(&self.text)
    }

    /// What the user's dangerous patterns match, apart from what their allow patterns match too.
    pub fn flagged_spans(&self) -> Vec<Range<usize>> {
        let mut spans = self.rules.dangerous.find_all(&self.text);
        let allowed = if spans.is_empty() { Vec::new() } else { self.allowed_spans() };
        spans.retain(|span| !overlaps_any(span, &allowed));
        spans
    }

    /// Apart from those that an allow pattern exempts.
    pub fn destructive_effects(&self) -> Vec<&Effect> {
        let allowed = self.allowed_spans();
        let counts = |effect: &&Effect| effect.kind.is_destructive() && !overlaps_any(&effect.statement.span, &allowed);
        self.analysis().into_iter().flat_map(|analysis| &analysis.effects).filter(counts).collect()
    }

    /// As much of the command as the model and the logs get.
    pub fn shortened(&self) -> String {
        self.shortened_to(self.rules.max_command_chars)
    }

    pub fn shortened_to(&self, chars: usize) -> String {
        excerpt(&self.text, &self.dangerous_spans(), chars)
    }

    /// The parts that a shortened form must keep, most important first.
    fn dangerous_spans(&self) -> Vec<Range<usize>> {
        let Some(analysis) = self.analysis() else { return Vec::new() };
        let touches_stakes = |effect: &&Effect| {
            let subject = Path::new(&effect.subject);
            let mut at_stake = analysis.stakes.groups.iter().map(|group| &group.path);
            !subject.is_absolute() || at_stake.any(|path| path.starts_with(subject) || subject.starts_with(path))
        };
        let (losing, harmless): (Vec<&Effect>, Vec<&Effect>) =
            self.destructive_effects().into_iter().partition(touches_stakes);
        let span = |effect: &Effect| effect.statement.span.clone();
        let mut spans: Vec<Range<usize>> = losing.into_iter().map(span).collect();
        spans.extend(analysis.doubts.iter().map(|doubt| doubt.statement.span.clone()));
        spans.extend(self.flagged_spans());
        spans.extend(harmless.into_iter().map(span));
        spans.dedup();
        spans
    }
}
