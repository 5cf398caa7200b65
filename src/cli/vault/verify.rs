//! `verify`, which checks everything that the vault holds, and with `--repair` mends it.

use bytesize::ByteSize;
use vault::{Depth, Findings, Vault};

use super::{Context, Outcome, lines, with_progress};

/// `--json` has them all.
const NAMED: usize = 50;

#[derive(clap::Args)]
pub struct Verify {
    #[arg(long, help = text!(vault::cli_repair))]
    repair: bool,
}

impl Verify {
    pub fn run(self, vault: &Vault, context: &Context) -> Outcome {
        let findings =
            with_progress(
                |progress| if self.repair { vault.repair(progress) } else { vault.verify(Depth::Full, progress) },
            )?;
        context.print(&findings, || describe(&findings))?;
        match (findings.is_sound(), self.repair) {
            (true, _) => Ok(()),
            (false, true) => Err(text!(vault::cli_beyond_repair).into()),
            (false, false) => Err(text!(vault::cli_damage_found).into()),
        }
    }
}

fn describe(findings: &Findings) -> String {
    let checked = text!(vault::cli_verified, count = findings.versions, size = ByteSize(findings.bytes));
    let recovered = findings
        .recovered
        .iter()
        .max()
        .map(|last| text!(vault::cli_recovered, count = findings.recovered.len(), id = last));
    let named =
        findings.damaged.iter().take(NAMED).map(|damage| text!(vault::cli_damaged, path = damage.path, id = damage.id));
    let more = findings.damaged.len().checked_sub(NAMED + 1).map(|more| text!(vault::dropped_more, count = more + 1));
    let sound = findings.is_sound().then(|| text!(vault::cli_sound));
    lines([checked].into_iter().chain(recovered).chain(findings.problems.clone()).chain(named).chain(more).chain(sound))
}
