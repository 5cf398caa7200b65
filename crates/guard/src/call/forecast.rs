//! Tells the vault what a call is expected to do.

use std::path::{Path, PathBuf};

use analysis::{Analysis, EffectKind, LossKind, Verdict};
use vault::Forecast;

use super::{Action, Call};

impl Call {
    pub fn forecast(&self) -> Forecast {
        let mut expected = self.analysis().map(forecast).unwrap_or_default();
        expected.only_deletes &= self.runs_as_read();
        let current = [&self.session_dir].into_iter().chain(self.cwd());
        expected.further_roots.extend(current.filter(|dir| !dir.starts_with(&self.workspace) && dir.is_dir()).cloned());
        if let Action::Unknown { named } = &self.action {
            expected.mentioned = named.iter().filter(|path| path.exists()).cloned().collect();
            expected.targets = self.destroyed_paths();
        }
        expected
    }
}

pub fn forecast(analysis: &Analysis) -> Forecast {
    let stakes = &analysis.stakes;
    let losses = |kind| stakes.losses.iter().filter(move |loss| loss.kind == kind).map(|loss| loss.path.clone());
    let remote = analysis.effects.iter().filter(|effect| effect.kind == EffectKind::Remote);
    // What an unsure command destroys is unknown, but is likely to be where it goes.
    let is_unsure = analysis.verdict == Verdict::Unsure;
    let is_uncounted = stakes.partial || !analysis.wipes.is_empty();
    let is_removed = |path: &PathBuf| path.ancestors().any(|dir| analysis.removed.contains(dir));
    Forecast {
        further_roots: analysis.directories.iter().filter(|_| is_unsure).cloned().collect(),
        targets: analysis.targets.iter().cloned().collect(),
        moved_to: analysis.moved_to.iter().cloned().collect(),
        mentioned: analysis.mentioned.iter().cloned().collect(),
        doomed_files: stakes.at_risk().map(Path::to_owned).collect(),
        doomed_repositories: losses(LossKind::History).collect(),
        removed_repositories: losses(LossKind::History).filter(is_removed).collect(),
        unmeasured_trees: analysis.removed.iter().filter(|_| is_uncounted).cloned().collect(),
        remote: remote.map(|effect| PathBuf::from(&effect.subject)).chain(losses(LossKind::RemoteHistory)).collect(),
        only_deletes: analysis.only_unlinks,
    }
}
