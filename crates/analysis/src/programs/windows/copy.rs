//! robocopy and xcopy.

use crate::model::{DoubtKind, Invocation, MAX_NESTING, Outcome, Status, Word};
use crate::world::windows::{System, Wildcard, remove_through_links, remove_tree, unknown_in};
use crate::world::{Kind, Links, Place, World};

/// What a copy of one tree onto another takes along, and what it removes.
#[derive(Default)]
struct TreeCopy {
    /// Empty for all files.
    files: Vec<Wildcard>,
    skipped_files: Vec<Wildcard>,
    skipped_dirs: Vec<Wildcard>,
    recurses: bool,
    purges: bool,
    moves: bool,
    skips_links: bool,
    keeps_newer: bool,
    keeps_existing: bool,
}

/// The name of a switch, in lower case and without its value. A path that starts with a slash is none.
fn switch(word: &str) -> Option<String> {
    let name = word.strip_prefix(['/', '-'])?.trim_start_matches('/').split(':').next()?;
    (!name.contains(['/', '\\', '.'])).then(|| name.to_lowercase())
}

pub fn robocopy(world: &mut World, call: &Invocation) -> Outcome {
    let mut plan = TreeCopy::default();
    let mut dirs = Vec::new();
    let mut switches = Vec::new();
    for word in call.args() {
        let last_name = || Wildcard::dos(word.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(word));
        match (switch(word), switches.last().map(String::as_str)) {
            (Some(name), _) => switches.push(name),
            (None, Some("xf")) => plan.skipped_files.push(last_name()),
            (None, Some("xd")) => plan.skipped_dirs.push(last_name()),
            (None, _) if dirs.len() < 2 => dirs.push(System::Windows.find(world, &call.process, word, Links::Follow)),
            (None, _) => plan.files.push(Wildcard::dos(word)),
        }
    }
    let has = |names: &str| switches.iter().any(|switch| names.split(' ').any(|name| name == switch));
    let [from, to] = dirs.as_slice() else { return Outcome::quiet(false) };
    if has("l quit ?") || from.is(Kind::Dir) == Some(false) {
        return Outcome::unknown();
    }
    plan.recurses = has("s e mir");
    plan.purges = has("purge mir") && !has("xx");
    plan.moves = has("mov move");
    plan.skips_links = has("xj xjd sl sj");
    plan.keeps_newer = has("xo");
    plan.keeps_existing = has("xo") && has("xn") && has("xc");
    plan.copy_dir(world, from, to, 0);
    // Its exit code is 1 when it has copied something, which shells take for a failure.
    Outcome::unknown()
}

pub fn xcopy(world: &mut World, call: &Invocation) -> Outcome {
    let (switches, operands): (Vec<&Word>, Vec<&Word>) = call.args().iter().partition(|word| switch(word).is_some());
    let has = |name: &str| switches.iter().any(|word| switch(word).is_some_and(|switch| switch == name));
    let Some(source) = operands.first().filter(|_| !has("l") && !has("t")) else { return Outcome::unknown() };
    let target = operands.get(1).map_or(".", |word| word.as_str());
    let from = System::Windows.find(world, &call.process, source, Links::Follow);
    let to = System::Windows.find(world, &call.process, target, Links::Follow);
    let mut plan = TreeCopy { recurses: has("s") || has("e"), keeps_newer: has("d"), ..TreeCopy::default() };
    if from.kind == Kind::File && to.kind != Kind::Dir && !target.ends_with(['\\', '/']) {
        plan.copy_file(world, &from, &to);
    } else if let Some(parent) = from.path.parent().filter(|_| from.kind != Kind::Dir) {
        plan.files.push(Wildcard::dos(&from.name()));
        let parent = world.at(parent, Links::Follow);
        plan.copy_dir(world, &parent, &to, 0);
    } else {
        plan.copy_dir(world, &from, &to, 0);
    }
    Outcome::printing(Status::Unknown, Word::unknown())
}

impl TreeCopy {
    fn selects(&self, name: &str, is_dir: bool) -> bool {
        let any = |wildcards: &[Wildcard]| wildcards.iter().any(|wildcard| wildcard.matches(name));
        if is_dir {
            return !any(&self.skipped_dirs);
        }
        (self.files.is_empty() || any(&self.files)) && !any(&self.skipped_files)
    }

    fn copy_dir(&self, world: &mut World, from: &Place, to: &Place, depth: usize) {
        world.make_dir(to);
        let to = &if to.exists() == Some(false) { world.at(&to.path, Links::Follow) } else { to.clone() };
        let sources = world.children(from).filter(|_| depth < MAX_NESTING && !world.disk.out_of_time());
        let (Some(sources), Some(present)) = (sources, world.children(to)) else {
            if self.purges {
                remove_tree(world, &unknown_in(to, "*"));
            } else {
                world.doubt_place(&unknown_in(to, "*"), DoubtKind::UnknownTarget);
            }
            return;
        };
        world.note_sweep(to);
        for entry in present.iter().filter(|_| self.purges) {
            let is_dir = world.follow(entry).kind == Kind::Dir;
            let is_extra = System::Windows.child(world, from, &entry.name()).exists() == Some(false);
            if is_extra && self.selects(&entry.name(), is_dir) {
                if self.skips_links {
                    remove_tree(world, entry)
                } else {
                    remove_through_links(world, entry)
                };
            }
        }
        for entry in &sources {
            let source = world.follow(entry);
            let is_dir = source.kind == Kind::Dir;
            if !self.selects(&entry.name(), is_dir) || (self.skips_links && entry.kind == Kind::Link) {
                continue;
            }
            let target = System::Windows.child(world, to, &entry.name());
            let target = world.follow(&target);
            if !is_dir {
                self.copy_file(world, &source, &target);
            } else if self.recurses && source.path != to.path && !from.path.starts_with(&source.path) {
                self.copy_dir(world, &source, &target, depth + 1);
            }
        }
    }

    fn copy_file(&self, world: &mut World, from: &Place, to: &Place) {
        let is_kept = self.keeps_existing || (self.keeps_newer && world.modified(to) >= world.modified(from));
        if to.kind == Kind::File && is_kept {
            return;
        }
        if self.moves {
            world.rename(from, to)
        } else {
            world.copy(from, to)
        };
    }
}
