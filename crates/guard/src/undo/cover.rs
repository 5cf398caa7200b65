//! How far undo would bring back what a call is about to destroy. Only what is already stored is promised.

use std::path::PathBuf;

use analysis::{Analysis, DoubtKind, LossKind};
use base::messages::Text;
use base::paths;
use vault::{Checkpoint, Forecast, Uncovered, Vault};

use super::Recorder;
use crate::call::forecast;

/// Of the losses that were measured on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cover {
    Whole,
    /// All is held, but it is more than this quota can keep.
    Brief {
        quota: u64,
    },
    Partial(Uncovered),
    /// The user has chosen to do without undo.
    VaultOff,
    /// The call deletes the vault too.
    VaultWiped,
    NoCheckpoint(Text),
}

impl Recorder {
    pub fn cover(&self, analysis: &Analysis) -> Cover {
        if !self.is_enabled() {
            return Cover::VaultOff;
        }
        if self.wipes_vault(analysis) {
            return Cover::VaultWiped;
        }
        let mut expected = forecast(analysis);
        // What a tool without a command destroys is measured as a removal, but it may write in place.
        expected.only_deletes &= self.call.analysis().is_some() && self.call.runs_as_read();
        self.coverage(expected).unwrap_or_else(Cover::NoCheckpoint)
    }

    /// Whether each of `paths` is a file of which the vault has a copy. It is far cheaper than measuring them.
    pub fn has_copies_of(&self, paths: &[PathBuf]) -> bool {
        let expected = Forecast { doomed_files: paths.to_vec(), ..Forecast::default() };
        paths.iter().all(|path| path.is_file()) && self.coverage(expected) == Ok(Cover::Whole)
    }

    fn wipes_vault(&self, analysis: &Analysis) -> bool {
        let settings = &self.call.settings.vault;
        let is_removed = |store: PathBuf| paths::real(&store).ancestors().any(|dir| analysis.removed.contains(dir));
        !analysis.removed.is_empty()
            && vault::known_stores(settings).into_iter().chain(settings.store_dir.clone()).any(is_removed)
    }
}

/// Retention keeps a loss that does not fit the quota only while it spares hard links.
pub fn past_quota(bytes: u64, settings: &vault::Settings) -> Option<Text> {
    (bytes > settings.room_for_losses()).then(|| text!(undo::past_quota, quota = bytesize::ByteSize(settings.quota)))
}

pub fn brief_cover(quota: u64) -> Text {
    text!(undo::cover_brief, quota = bytesize::ByteSize(quota))
}

impl Cover {
    pub fn of(vault: &Vault, checkpoint: &Checkpoint, expected: &Forecast) -> vault::Result<Self> {
        let uncovered = vault.coverage(checkpoint, expected)?;
        Ok(if !uncovered.is_empty() {
            Self::Partial(uncovered)
        } else if vault.holds_briefly(checkpoint, expected)? {
            Self::Brief { quota: vault.settings().quota }
        } else {
            Self::Whole
        })
    }

    /// The lines of a question that say whether it can be undone.
    pub fn describe(&self, analysis: &Analysis) -> Vec<Text> {
        let stakes = &analysis.stakes;
        let is_elsewhere = |kind: DoubtKind| matches!(kind, DoubtKind::Remote | DoubtKind::Device);
        let is_local_loss = |kind: LossKind| kind != LossKind::RemoteHistory;
        let acts_elsewhere = analysis.doubts.iter().any(|doubt| is_elsewhere(doubt.kind))
            || stakes.losses.iter().any(|loss| !is_local_loss(loss.kind));
        let has_unknowns = analysis.doubts.iter().any(|doubt| !is_elsewhere(doubt.kind));
        let loses_here = !stakes.files.is_empty()
            || !analysis.wipes.is_empty()
            || stakes.losses.iter().any(|loss| is_local_loss(loss.kind));

        let here = match self {
            Self::VaultOff => return vec![text!(undo::cover_off)],
            Self::VaultWiped => return vec![text!(undo::cover_wiped)],
            Self::NoCheckpoint(cause) => return vec![text!(undo::cover_failed, cause = cause)],
            Self::Partial(uncovered) => uncovered.describe().map(|gaps| text!(undo::cover_partial, gaps = gaps)),
            Self::Brief { quota } => Some(brief_cover(*quota)),
            Self::Whole if !loses_here => None,
            Self::Whole if acts_elsewhere || has_unknowns => Some(text!(undo::cover_measured)),
            Self::Whole => Some(text!(undo::cover_full)),
        };
        let elsewhere = acts_elsewhere.then(|| text!(undo::cover_remote));
        let unknown = (has_unknowns || (here.is_none() && elsewhere.is_none())).then(|| text!(undo::cover_unknown));
        [here, elsewhere, unknown].into_iter().flatten().collect()
    }
}
