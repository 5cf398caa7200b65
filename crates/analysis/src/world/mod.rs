//! The machine as it would be part-way through a command: the real disk, read only, under an overlay of what the
//! command has done so far. Shells and programs act on it, and it keeps the record.
//!
//! A command is followed twice at most. While screening, every place is unknown, and
//! the first thing that could destroy data halts the pass. Only then is the command followed against the disk.

mod change;
mod copies;
mod disk;
pub mod git;
mod glob;
mod look;
mod mention;
mod overlay;
mod record;
pub mod windows;

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base::messages::Text;
pub use copies::{Caveat, CopyMark};
pub use disk::Disk;
pub use glob::GlobOptions;
pub use look::{Kind, Links, Place, ScriptFile};
pub use overlay::{Span, Survivors};
pub use record::Record;

use self::git::Repositories;
use crate::model::{
    Doubt, DoubtKind, Effect, EffectKind, Loss, MAX_NESTING, MAX_SCRIPT_BYTES, MAX_SCRIPT_DEPTH, Outcome, Request,
    Settings, Statement, Word,
};

/// Loop rounds, function calls and scripts, over one whole command.
const MAX_STEPS: u32 = 100_000;
const OPERANDS_PAST_DEADLINE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Screen,
    /// Screens a command that runs on another machine, where there is no disk to measure, so it never halts.
    ScreenElsewhere,
    Measure,
}

pub struct World<'a> {
    pub request: &'a Request<'a>,
    pub settings: &'a Settings,
    pub disk: Disk,
    pub repositories: Repositories,
    /// A program that we cannot read has run, so files may exist that the overlay lacks.
    pub ran_unknown: bool,
    /// How many programs deep the current one was started.
    pub call_depth: usize,
    pub record: Record,
    overlay: overlay::Overlay,
    copies: copies::Copies,
    /// A script that was not Unicode, so that the names in it may have been misread.
    legacy_script: Option<PathBuf>,
    pass: Pass,
    halted: bool,
    steps: u32,
    fresh_names: u32,
    scripts: Vec<ScriptFrame>,
    statement: Statement,
    exempt: bool,
    swept: HashSet<PathBuf>,
}

/// The statement that started a script, and whether it was exempt.
pub struct OuterStatement(Statement, bool);

struct ScriptFrame {
    allowed: Vec<Range<usize>>,
    called_by_exempt: bool,
}

impl<'a> World<'a> {
    pub fn new(request: &'a Request<'a>, settings: &'a Settings, pass: Pass) -> Self {
        Self {
            request,
            settings,
            disk: Disk::new(Instant::now() + settings.measure_time, settings.measure_entries),
            repositories: Repositories::default(),
            ran_unknown: false,
            call_depth: 0,
            record: Record::default(),
            overlay: overlay::Overlay::default(),
            copies: copies::Copies::default(),
            legacy_script: None,
            pass,
            halted: false,
            steps: 0,
            fresh_names: 0,
            scripts: Vec::new(),
            statement: Statement::default(),
            exempt: false,
            swept: HashSet::new(),
        }
    }

    pub fn into_record(self) -> Record {
        self.record
    }

    pub fn screening(&self) -> bool {
        self.pass != Pass::Measure
    }

    /// Whether the command runs on another machine.
    pub fn is_elsewhere(&self) -> bool {
        self.pass == Pass::ScreenElsewhere
    }

    pub fn statement(&self) -> &Statement {
        &self.statement
    }

    /// For a program that is about to need the disk. While screening this halts the pass and is false.
    pub fn may_look(&mut self) -> bool {
        self.halted |= self.pass == Pass::Screen;
        self.record.needed_disk = true;
        !self.screening()
    }

    /// The same for a look that may turn out harmless, such as reading a script.
    fn may_look_locally(&mut self) -> bool {
        self.pass != Pass::ScreenElsewhere && self.may_look()
    }

    /// Once halted, a shell stops: the screening pass will be thrown away, or the time is up.
    pub fn halted(&self) -> bool {
        self.halted
    }

    /// Pays for one loop round or call. When false, skip it and go on: a later statement may still be a wipe.
    pub fn step(&mut self) -> bool {
        self.steps = self.steps.saturating_add(1);
        let affordable = self.steps <= MAX_STEPS && !self.disk.out_of_time();
        if !affordable {
            self.doubt(DoubtKind::Limit, text!(analysis::too_many_steps));
        }
        affordable && !self.halted
    }

    pub fn doubt_too_nested(&mut self) {
        self.doubt(DoubtKind::Limit, text!(analysis::too_nested, limit = MAX_NESTING));
    }

    /// Past the time budget, plain statements are still followed for as long again, since one may be a wipe.
    pub fn halt_if_overdue(&mut self) {
        let grace = if self.screening() { Duration::ZERO } else { self.settings.measure_time };
        if !self.halted && self.disk.overdue_by(grace) {
            let reason = text!(analysis::too_many_steps);
            let statement = self.statement.clone();
            self.record.add_doubt(Doubt { kind: DoubtKind::Limit, certain: false, reason, safer: None, statement });
            self.record.needed_disk = true;
            self.may_write();
            self.halted = true;
        }
    }

    /// Whether to leave the rest of a list of operands unknown. One as short as people write is always finished.
    pub fn gives_up_at(&self, index: usize) -> bool {
        index >= OPERANDS_PAST_DEADLINE && self.disk.out_of_time()
    }

    /// Follows a script in any language, within the limits of size and depth.
    pub fn enter_script(&mut self, text: &str, follow: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let Some(caller) = self.begin_script(text) else { return Outcome::unknown() };
        let outcome = follow(self);
        self.end_script(caller);
        outcome
    }

    /// The first half of [`Self::enter_script`], for a shell that holds the world itself. `None` past a limit.
    pub fn begin_script(&mut self, text: &str) -> Option<OuterStatement> {
        if text.len() > MAX_SCRIPT_BYTES {
            let limit = bytesize::ByteSize(MAX_SCRIPT_BYTES as u64);
            self.doubt(DoubtKind::Limit, text!(analysis::too_long, limit = limit));
            return None;
        }
        if self.scripts.len() > MAX_SCRIPT_DEPTH {
            self.doubt(DoubtKind::Limit, text!(analysis::scripts_too_deep, limit = MAX_SCRIPT_DEPTH));
            return None;
        }
        if !self.scripts.is_empty() && !self.step() {
            return None;
        }
        let allowed = self.request.allowed.map(|find| find(text)).unwrap_or_default();
        self.scripts.push(ScriptFrame { allowed, called_by_exempt: self.exempt });
        Some(OuterStatement(self.statement.clone(), self.exempt))
    }

    pub fn end_script(&mut self, caller: OuterStatement) {
        self.scripts.pop();
        OuterStatement(self.statement, self.exempt) = caller;
    }

    /// Names the simple command that the next effects belong to. `span` is in bytes of the current script.
    pub fn begin_statement(&mut self, text: &str, span: Range<usize>) {
        if let Some(frame) = self.scripts.last() {
            let overlaps = |allowed: &Range<usize>| allowed.start < span.end && span.start < allowed.end;
            // A match within a script narrows the exemption of the command that started it.
            self.exempt =
                if frame.allowed.is_empty() { frame.called_by_exempt } else { frame.allowed.iter().any(overlaps) };
        }
        let span = if self.scripts.len() > 1 { self.statement.span.clone() } else { span };
        self.statement = Statement::new(text, span);
        self.halt_if_overdue();
    }

    /// Whether the user's allow patterns cover the current statement.
    pub fn exempt(&self) -> bool {
        self.exempt
    }

    /// The command may change things that the world is not told of.
    pub fn may_write(&mut self) {
        self.writes_as_told();
        self.record.writes_unforeseen = true;
    }

    /// The command is no longer read-only, but the world is told of each change.
    pub fn writes_as_told(&mut self) {
        self.record.writes = true;
    }

    /// Notes a `cd`, so that the breaker watches that folder too.
    pub fn note_directory(&mut self, directory: &Path) {
        if Word::from(directory).is_known() {
            self.record.directories.insert(directory.to_owned());
        }
        // Where a second one leads depends on whether the first succeeded.
        if self.record.directories.len() > 1 {
            self.may_look_locally();
        }
    }

    /// A name that nothing on the disk has, such as `mktemp`, a timestamp or a random number gives.
    pub fn fresh_name(&mut self) -> String {
        self.fresh_names += 1;
        format!("907{:05}", self.fresh_names)
    }

    /// Records an effect other than a change to a file, which the methods that make one record themselves.
    pub fn note_effect(&mut self, kind: EffectKind, subject: impl Into<Word>) {
        self.writes_as_told();
        self.record.add_effect(Effect { kind, subject: subject.into().to_string(), statement: self.statement.clone() });
    }

    /// Records a measured loss that is not a file.
    pub fn lose(&mut self, loss: Loss) {
        if self.may_look() && !self.exempt && !self.record.losses.contains(&loss) {
            self.record.losses.push(loss);
        }
    }

    /// Records a destructive effect that cannot be measured.
    pub fn doubt(&mut self, kind: DoubtKind, reason: Text) {
        self.doubt_with_advice(kind, reason, None);
    }

    pub fn doubt_with_advice(&mut self, kind: DoubtKind, reason: Text, safer: Option<Text>) {
        self.raise(Doubt { kind, certain: false, reason, safer, statement: self.statement.clone() });
    }

    /// Records that stored data is destroyed for certain, although it cannot be measured.
    pub fn doubt_certain(&mut self, kind: DoubtKind, reason: Text, safer: Option<Text>) {
        self.raise(Doubt { kind, certain: true, reason, safer, statement: self.statement.clone() });
    }

    fn raise(&mut self, doubt: Doubt) {
        self.may_write();
        if (self.may_look() || self.pass == Pass::ScreenElsewhere) && !self.exempt {
            self.record.add_doubt(doubt);
        }
    }
}
