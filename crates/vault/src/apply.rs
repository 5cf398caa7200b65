//! Carries a plan out. Whatever it replaces is saved first, in a checkpoint whose receipt undoes it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use base::paths::verbatim;
use filetime::FileTime;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;

use super::checkpoint::Subject;
use super::disk::RealFolders;
use super::node::{self, Body, Node};
use super::scope::{Reach, Scope};
use super::snapshot::Snapshot;
use super::store::Content;
use super::walk::PARTIAL_PREFIX;
use super::{
    Action, Call, Id, Intent, Obstacle, Progress, Reason, Result, Rollback, SILENT, Skipped, Step, Vault, pins, sys,
};

/// No system that we run on refuses a path of this length.
const SAFE_PATH_BYTES: usize = 1000;
const HOLE_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Applied {
    /// The receipt to undo in order to reverse this. `None` if the plan had no steps.
    pub id: Option<Id>,
    pub done: Vec<Step>,
    /// What the plan skipped, and the steps that could not be taken.
    pub skipped: Vec<Skipped>,
}

impl Vault {
    /// A path that has changed since the plan was made is left alone.
    pub fn apply(&self, plan: Rollback, call: Call, progress: Progress) -> Result<Applied> {
        let Rollback { origin, workspace, steps, mut skipped, undoes, context } = plan;
        if steps.is_empty() {
            return Ok(Applied { skipped, ..Applied::default() });
        }
        let mut scope = Scope::default();
        for step in &steps {
            scope.add(&step.path, if step.folder || replaces_folder(step) { Reach::Itself } else { Reach::Foreseen });
        }
        context.iter().for_each(|path| scope.add(path, Reach::Tree));
        let in_use = self.use_content()?;
        let safety = self.begin(Subject::of_paths(&workspace, scope, origin), call, SILENT)?;
        self.declare(&safety, &Intent::default())?;
        let index = self.index()?;
        let mut saved = Snapshot::new(&index, safety.before);
        let mut obstacles = BTreeMap::new();
        for step in steps.iter().filter(|step| step.seen.is_some()) {
            obstacles
                .extend(unsafe_to_take(step, saved.get(&step.path)?).map(|obstacle| (step.path.clone(), obstacle)));
        }
        hold_groups(&steps, &mut obstacles);
        let content = Content::new(&index)?;
        let total = steps.len() as u64;
        let run = Run { content, obstacles: Mutex::new(obstacles), done: 0.into(), total, progress };
        let stayed = run.all(&steps);
        drop(in_use);

        let obstacles = run.obstacles.into_inner();
        if obstacles.values().any(|obstacle| *obstacle == Obstacle::Uncovered(Reason::Damaged)) {
            // Otherwise later checkpoints would go on relying on what is corrupt.
            index.sql().execute("DELETE FROM caches", [])?;
        }
        let done = steps.into_iter().filter(|step| !obstacles.contains_key(&step.path) && !stayed.contains(&step.path));
        let done = done.collect();
        skipped.extend(obstacles.into_iter().map(|(path, obstacle)| Skipped::new(path, obstacle)));
        let id = self.finish(safety)?.id;
        if skipped.iter().all(|skipped| matches!(skipped.obstacle, Obstacle::Uncovered(_) | Obstacle::Foreign(_))) {
            index.sql().execute("UPDATE checkpoints SET undoes = ? WHERE id = ?", (undoes, id))?;
        }
        Ok(Applied { id: Some(id), done, skipped })
    }
}

/// A step that cannot be taken keeps the rest of its group back, and an object that is missing all of git's groups.
fn hold_groups(steps: &[Step], obstacles: &mut BTreeMap<PathBuf, Obstacle>) {
    let hindered = steps.iter().filter_map(|step| Some((step, obstacles.get(&step.path)?.clone())));
    for (cause, obstacle) in hindered.filter(|(step, _)| step.group.is_some() || is_object(step)).collect::<Vec<_>>() {
        let shares_fate =
            |step: &&Step| step.group.is_some() && (step.group == cause.group || (step.git && is_object(cause)));
        for step in steps.iter().filter(shares_fate) {
            obstacles.entry(step.path.clone()).or_insert_with(|| obstacle.clone());
        }
    }
}

fn is_object(step: &Step) -> bool {
    step.git && pins::extension(&step.path).is_some()
}

fn replaces_folder(step: &Step) -> bool {
    step.seen.as_ref().is_some_and(Node::is_folder)
}

fn unsafe_to_take(step: &Step, saved: Option<Node>) -> Option<Obstacle> {
    let Some((seen, saved)) = step.seen.as_ref().zip(saved) else { return Some(Obstacle::Conflict) };
    let untouched = seen.same_content(&saved) || seen.stat.same_version(&saved.stat);
    let unsaved = saved.skipped().filter(|_| step.action != Action::SetMode);
    unsaved.map(Obstacle::Unsaved).or((!untouched).then_some(Obstacle::Conflict))
}

struct Run<'a> {
    content: Content,
    obstacles: Mutex<BTreeMap<PathBuf, Obstacle>>,
    done: AtomicU64,
    total: u64,
    progress: Progress<'a>,
}

impl Run<'_> {
    /// Returns the folders that stay because something is in them.
    fn all(&self, steps: &[Step]) -> HashSet<PathBuf> {
        let opened = open_folders(steps);
        let drafts = self.draft_groups(steps);
        let mut stayed = HashSet::new();
        // A file takes another file's place in one rename. Anything else has to make way first.
        let is_file = |node: &Option<Node>| node.as_ref().is_some_and(|node| !node.is_folder() && !node.is_link());
        let makes_way = |step: &&Step| {
            step.action == Action::Remove
                || (step.action == Action::Replace && !(is_file(&step.want) && is_file(&step.seen)))
        };
        for step in steps.iter().rev().filter(makes_way) {
            self.attempt(step, step.action == Action::Remove, || match remove(step) {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty && step.action == Action::Remove => {
                    stayed.insert(step.path.clone());
                    Ok(())
                }
                other => other,
            });
        }
        let writes = || steps.iter().filter(|step| matches!(step.action, Action::Create | Action::Replace));
        for step in writes().filter(|step| step.folder) {
            let blocked = RealFolders::default().blocker(&step.path).is_some();
            self.refuse_if(blocked, step);
            self.attempt(step, true, || fs::create_dir_all(verbatim(&step.path)));
        }
        let mut folders = RealFolders::default();
        writes()
            .filter(|step| !step.folder)
            .for_each(|step| self.refuse_if(folders.blocker(&step.path).is_some(), step));
        // Objects go before the refs that name them, so that a kill leaves a sound repository.
        let (objects, others): (Vec<&Step>, Vec<&Step>) =
            writes().filter(|step| !step.folder).partition(|step| is_object(step));
        let write =
            |step: &Step| self.attempt(step, true, || self.write(step, drafts.get(&*step.path), makes_way(&step)));
        objects.into_par_iter().for_each(write);
        hold_groups(steps, &mut self.obstacles.lock());
        others.into_par_iter().for_each(write);
        drop(drafts);
        for (dir, mode) in opened.iter().rev() {
            // It may have been removed.
            let _ = sys::look(dir).map(|found| found.kind == sys::Kind::Folder && sys::set_mode(dir, *mode).is_ok());
        }
        for step in steps.iter().rev().filter(|step| step.folder || step.action == Action::SetMode) {
            if let Some(want) = &step.want {
                self.attempt(step, step.action == Action::SetMode, || sys::set_mode(&step.path, want.stat.mode));
            }
        }
        stayed
    }

    /// Writes out the files of groups before any member is touched, since a full disk or a damaged copy shows only then.
    fn draft_groups<'s>(&self, steps: &'s [Step]) -> HashMap<&'s Path, Draft> {
        let mut folders = RealFolders::default();
        let mut drafts = HashMap::new();
        for step in steps.iter().filter(|step| step.group.is_some() && step.action != Action::SetMode) {
            let has_folder = folders.blocker(&step.path).is_none() && step.path.parent().is_some_and(Path::is_dir);
            if let Some(want) = step.want.as_ref().filter(|want| has_folder && !want.is_folder() && !want.is_link()) {
                self.attempt(step, false, || {
                    self.draft(step, want).map(|draft| drop(drafts.insert(&*step.path, draft)))
                });
            }
        }
        hold_groups(steps, &mut self.obstacles.lock());
        drafts
    }

    fn refuse_if(&self, blocked: bool, step: &Step) {
        if blocked {
            self.obstacles.lock().entry(step.path.clone()).or_insert(Obstacle::Blocked);
        }
    }

    fn attempt(&self, step: &Step, completes: bool, work: impl FnOnce() -> io::Result<()>) {
        let hindered = self.obstacles.lock().contains_key(&step.path);
        if !hindered && let Err(error) = work() {
            let obstacle = match error.kind() {
                io::ErrorKind::InvalidData => Obstacle::Uncovered(Reason::Damaged),
                io::ErrorKind::AlreadyExists => Obstacle::Conflict,
                _ => Obstacle::Failed(error.to_string()),
            };
            self.obstacles.lock().insert(step.path.clone(), obstacle);
        }
        if completes {
            (self.progress)(self.done.fetch_add(1, Relaxed) + 1, self.total);
        }
    }

    fn write(&self, step: &Step, drafted: Option<&Draft>, cleared: bool) -> io::Result<()> {
        let (path, Some(want), Some(dir)) = (&step.path, &step.want, step.path.parent()) else { return Ok(()) };
        fs::create_dir_all(verbatim(dir))?;
        if let Body::Link { kind, target } = &want.body {
            return sys::make_link(path, *kind, target);
        }
        let place = |draft: &Draft| {
            require_unchanged(path, step.seen.as_ref().filter(|_| !cleared))?;
            sys::replace(&draft.0, path)
        };
        drafted.map_or_else(|| place(&self.draft(step, want)?), place)
    }

    fn draft(&self, step: &Step, want: &Node) -> io::Result<Draft> {
        let path = &step.path;
        let dir = path.parent().unwrap_or(path);
        let name = hex::encode(&node::digest(path.as_os_str().as_encoded_bytes())[..8]);
        let beside = |dir: &Path| dir.join(format!("{PARTIAL_PREFIX}{name}"));
        // Near the system's limit on paths, there may be room for the file's own name but not for this one.
        let longest = if cfg!(windows) { usize::MAX } else { path.as_os_str().len().max(SAFE_PATH_BYTES) };
        let fitting = dir.ancestors().map(beside).find(|partial| partial.as_os_str().len() <= longest);
        let partial = fitting.unwrap_or_else(|| beside(dir));
        // Usually there is none.
        let _ = sys::remove(&partial);
        let draft = Draft(partial);
        self.fill(&draft.0, step, want).map(|()| draft)
    }

    fn fill(&self, partial: &Path, step: &Step, want: &Node) -> io::Result<()> {
        let source = self.content.file_of(&step.path, want);
        let linkable = |file: &&PathBuf| match want.body {
            // While the file has another name too, a link would let an edit of one destroy the other.
            Body::Linked(..) => sys::identity(file).is_ok_and(|identity| identity.links <= 1),
            Body::Pinned(_) => pins::is_sound(file, &step.path),
            _ => false,
        };
        if source.as_ref().filter(linkable).is_none_or(|file| fs::hard_link(file, verbatim(partial)).is_err()) {
            let file = File::create_new(verbatim(partial))?;
            sys::set_mode(partial, want.stat.mode)?;
            let copied = if want.sparse && sys::allow_holes(&file).is_ok() {
                self.content.copy(&step.path, want, WithHoles(&file)).and_then(|()| file.set_len(want.stat.size))
            } else {
                self.content.copy(&step.path, want, &file)
            };
            if let Err(error) = copied {
                if error.kind() == io::ErrorKind::InvalidData && matches!(want.body, Body::Stored(_)) {
                    // A corrupt object would keep a sound one from being stored.
                    let _ = source.map(|object| sys::remove(&object));
                }
                return Err(error);
            }
            // A file that replaces another keeps the present time, or a build would take it for unchanged.
            if step.action == Action::Create && want.stat.modified != 0 {
                let seconds = want.stat.modified.div_euclid(1_000_000_000);
                let nanos = want.stat.modified.rem_euclid(1_000_000_000);
                filetime::set_file_handle_times(&file, None, Some(FileTime::from_unix_time(seconds, nanos as u32)))?;
            }
        }
        sys::set_mode(partial, want.stat.mode)
    }
}

/// A file under its partial name, which goes unless it has been put in place.
struct Draft(PathBuf);

impl Drop for Draft {
    fn drop(&mut self) {
        // Usually it has.
        let _ = sys::remove(&self.0);
    }
}

/// Skips zeros instead of writing them.
struct WithHoles<'a>(&'a File);

impl Write for WithHoles<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_hole = |block: &[u8]| block == &[0; HOLE_BYTES][..block.len()];
        let starts_with_hole = bytes.chunks(HOLE_BYTES).next().is_some_and(is_hole);
        let run = bytes.chunks(HOLE_BYTES).take_while(|block| is_hole(block) == starts_with_hole);
        let length = run.map(<[u8]>::len).sum();
        if starts_with_hole {
            self.0.seek_relative(length as i64).map(|()| length)
        } else {
            self.0.write(&bytes[..length])
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn remove(step: &Step) -> io::Result<()> {
    if replaces_folder(step) {
        return fs::remove_dir(verbatim(&step.path));
    }
    require_unchanged(&step.path, step.seen.as_ref())?;
    sys::remove(&step.path)
}

/// The last look before something is replaced. It narrows the race with other writers, and cannot close it.
fn require_unchanged(path: &Path, seen: Option<&Node>) -> io::Result<()> {
    let now = sys::look(path).ok();
    let same = seen.zip(now).map_or(now.is_none(), |(seen, now)| seen.stat.same_version(&now.stat));
    if same { Ok(()) } else { Err(io::ErrorKind::AlreadyExists.into()) }
}

/// Makes the read-only folders that steps are in writable. Returns each with its mode.
fn open_folders(steps: &[Step]) -> Vec<(PathBuf, u32)> {
    let dirs: std::collections::BTreeSet<&Path> = steps.iter().filter_map(|step| step.path.parent()).collect();
    let mut folders = RealFolders::default();
    let open = |dir: &Path| {
        let found = sys::look(dir).ok().filter(|found| found.kind == sys::Kind::Folder)?;
        let mode = found.stat.mode;
        let writable = sys::writable_folder(found.stat.mode);
        (writable != mode && folders.blocker(dir).is_none() && sys::set_mode(dir, writable).is_ok())
            .then(|| (dir.to_owned(), mode))
    };
    dirs.into_iter().filter_map(open).collect()
}
