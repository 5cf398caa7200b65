//! Deletions that are destructive whatever they measure and whatever a judge says.

use std::path::{Path, PathBuf};

use base::paths;
use serde::Serialize;

use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WipeKind {
    Drive,
    Home,
    Workspace,
    Vault,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Wipe {
    pub kind: WipeKind,
    /// What the command removes or empties: the protected folder, or one that contains it.
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
}

pub(super) fn find(world: &mut World) -> Vec<Wipe> {
    let mut cleared = std::mem::take(&mut world.record.cleared);
    cleared.extend(world.swept_clean());
    if cleared.is_empty() {
        return Vec::new();
    }

    let mut protected = vec![
        (WipeKind::Home, paths::real(Path::new(world.request.process.home().as_str()))),
        (WipeKind::Workspace, paths::real(&world.request.workspace)),
    ];
    protected.extend((world.request.vault_folders)().into_iter().map(|folder| (WipeKind::Vault, folder)));
    let mut wipes: Vec<Wipe> = Vec::new();
    for path in cleared {
        let holds = |(_, folder): &&(WipeKind, PathBuf)| folder.starts_with(&path);
        let kind = if paths::is_drive(&path) {
            Some(WipeKind::Drive)
        } else {
            protected.iter().find(holds).map(|(kind, _)| *kind)
        };
        if let Some(kind) = kind.filter(|_| !wipes.iter().any(|wipe| path.starts_with(&wipe.path))) {
            wipes.push(Wipe { kind, path });
        }
    }
    wipes
}
