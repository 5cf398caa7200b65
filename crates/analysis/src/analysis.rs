//! From a command's text to a verdict. Nothing of the command is ever run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::journal::Verdict;

use crate::model::{Doubt, DoubtKind, Effect, Process, Request, Script, Settings, with_stack};
use crate::stakes::{Stakes, Wipe};
use crate::world::{Pass, World};
use crate::{programs, stakes};

const MAX_LISTED: usize = 1000;

#[derive(Clone, Debug)]
pub struct Analysis {
    pub verdict: Verdict,
    /// Proven to write nothing, so it needs neither a checkpoint nor the breaker.
    pub read_only: bool,
    pub effects: Vec<Effect>,
    pub stakes: Stakes,
    pub doubts: Vec<Doubt>,
    /// Destructive whatever a judge says.
    pub wipes: Vec<Wipe>,
    /// Every existing file or folder that the command changes, moves or removes, replaceable or not.
    pub targets: BTreeSet<PathBuf>,
    /// The files and folders among `targets` that are foreseen to vanish or be replaced.
    pub removed: BTreeSet<PathBuf>,
    /// The files and folders that the command is known to create. A folder stands for all that is put into it.
    pub created: BTreeSet<PathBuf>,
    /// The final names of what it moves. A copy whose source is then removed counts as a move.
    pub moved_to: BTreeSet<PathBuf>,
    /// The existing files and folders that are given to a program which may do anything with them.
    pub mentioned: BTreeSet<PathBuf>,
    /// Every change that the command can make is at or below `targets` and `created`.
    pub foresees_all_writes: bool,
    /// In addition, nothing is written into a file that exists, so a hard link keeps whatever is removed.
    pub only_unlinks: bool,
    /// The folders that the command changes into.
    pub directories: BTreeSet<PathBuf>,
    /// Where a persistent shell stands afterwards, however the command ends.
    pub process_after: Process,
    /// The same once the exit code is known to be 0, which settles more.
    pub process_after_success: Process,
}

pub fn analyse(request: &Request, settings: &Settings) -> Analysis {
    in_passes(request, settings, |world, process| {
        programs::run_script(world, request.shell, &Script::new(request.command), process);
    })
}

/// Analyses the request's command as a program for DSH's `run_code`, whatever its shell.
pub fn analyse_program(request: &Request, settings: &Settings) -> Analysis {
    in_passes(request, settings, |world, process| programs::run_hosted(world, request.command, process))
}

/// Analyses the request's command as SQL that `tool` will run.
pub fn analyse_sql(tool: &str, request: &Request, settings: &Settings) -> Analysis {
    in_passes(request, settings, |world, _| programs::send_sql(world, tool, request.command))
}

/// Measures removing `paths` for good, as the file tools would. The request's command is not read.
pub fn analyse_removal(paths: &[PathBuf], request: &Request, settings: &Settings) -> Analysis {
    with_stack(0, || {
        let mut world = World::new(request, settings, Pass::Measure);
        for path in paths {
            let place = world.at(path, crate::world::Links::Keep);
            world.remove(&place);
        }
        conclude(world, request.process.clone())
    })
}

/// Screens the command, and follows it against the disk only if that leaves something open.
fn in_passes(request: &Request, settings: &Settings, follow: impl Fn(&mut World, &mut Process)) -> Analysis {
    with_stack(0, || {
        let run = |pass| {
            let mut world = World::new(request, settings, pass);
            let mut process = request.process.clone();
            follow(&mut world, &mut process);
            (world, process)
        };
        let (world, process) = run(Pass::Screen);
        let could_name_writes = world.record.writes && !world.record.writes_unforeseen;
        let (world, process) = if world.halted() || could_name_writes { run(Pass::Measure) } else { (world, process) };
        conclude(world, process)
    })
}

fn conclude(mut world: World, process: Process) -> Analysis {
    let (stakes, wipes) = stakes::measure(&mut world);
    let mentioned = world.take_mentioned();
    let record = world.into_record();
    let foresees_all_writes = !record.writes || !(record.writes_unforeseen || record.presumes);
    let verdict = if !wipes.is_empty() || !stakes.is_empty() {
        Verdict::Loses
    } else if record.doubts.is_empty() {
        Verdict::Safe
    } else {
        Verdict::Unsure
    };
    Analysis {
        verdict,
        read_only: !record.writes && verdict == Verdict::Safe,
        moved_to: record.moved_to(),
        effects: record.effects,
        stakes,
        doubts: record.doubts,
        wipes,
        targets: record.targets,
        removed: record.removed,
        created: record.created,
        mentioned,
        foresees_all_writes,
        only_unlinks: foresees_all_writes && !record.writes_in_place,
        directories: record.directories,
        process_after: process.confirmed(false),
        process_after_success: process.confirmed(true),
    }
}

impl Analysis {
    /// Stands in for an analysis that panicked. Nothing is known, not even where the shell ends up.
    pub fn failed(mut process: Process) -> Self {
        process.forget();
        let reason = text!(review::analysis_failed);
        let doubt =
            Doubt { kind: DoubtKind::Failed, certain: false, reason, safer: None, statement: Default::default() };
        Self {
            verdict: Verdict::Unsure,
            read_only: false,
            effects: Vec::new(),
            stakes: Stakes::default(),
            doubts: vec![doubt],
            wipes: Vec::new(),
            targets: BTreeSet::new(),
            removed: BTreeSet::new(),
            created: BTreeSet::new(),
            moved_to: BTreeSet::new(),
            mentioned: BTreeSet::new(),
            foresees_all_writes: false,
            only_unlinks: false,
            directories: BTreeSet::new(),
            process_after: process.clone(),
            process_after_success: process,
        }
    }

    /// The published form, as `explain --json` prints it.
    pub fn to_json(&self) -> serde_json::Value {
        let stakes = &self.stakes;
        serde_json::json!({
            "verdict": self.verdict,
            "readOnly": self.read_only,
            "atRisk": stakes.at_risk().take(MAX_LISTED).map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
            "files": stakes.files.len(),
            "bytes": stakes.bytes(),
            "partial": stakes.partial,
            "losses": stakes.losses,
            "wipes": self.wipes,
            "doubts": self.doubts,
            "effects": self.effects,
        })
    }
}
