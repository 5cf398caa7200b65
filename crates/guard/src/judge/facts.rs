//! What is known of a call before anyone is asked, and what follows from that alone.

use analysis::{Analysis, LossKind, Verdict};
use base::messages::Text;

use crate::consent::Fingerprint;
use crate::undo::Cover;

pub struct Facts {
    pub analysis: Analysis,
    pub cover: Cover,
    /// It matches one of `extraDangerousPatterns`.
    pub flagged: bool,
    pub fingerprint: Fingerprint,
}

impl Facts {
    /// Why only a person may let the call run, whatever the model says and however the judge is configured.
    pub fn beyond_undo(&self) -> Option<Text> {
        let analysis = &self.analysis;
        if let Some(wipe) = analysis.wipes.first() {
            return Some(wipe.describe());
        }
        let loses_remote_history = analysis.stakes.losses.iter().any(|loss| loss.kind == LossKind::RemoteHistory);
        if loses_remote_history || analysis.doubts.iter().any(|doubt| doubt.certain) {
            return Some(text!(review::stored_data));
        }
        match self.cover {
            _ if !self.has_measured_loss() => None,
            Cover::Whole | Cover::VaultOff => None,
            Cover::Brief { .. } => Some(text!(review::briefly_covered_loss)),
            _ => Some(text!(review::uncovered_loss)),
        }
    }

    /// What `judge: facts` asks about.
    pub fn objection_to_any_loss(&self) -> Option<Text> {
        self.has_measured_loss().then(|| text!(review::measured_loss)).or_else(|| self.objection_to_doubts())
    }

    /// What `judge: undo` asks about.
    pub fn objection_to_lasting_loss(&self) -> Option<Text> {
        if self.cover == Cover::Whole { self.objection_to_doubts() } else { self.objection_to_any_loss() }
    }

    pub fn has_measured_loss(&self) -> bool {
        self.analysis.verdict == Verdict::Loses
    }

    fn objection_to_doubts(&self) -> Option<Text> {
        if self.analysis.doubts.iter().any(|doubt| doubt.kind.is_grave()) {
            return Some(text!(review::grave_doubt));
        }
        self.flagged.then(|| text!(review::flagged))
    }
}
