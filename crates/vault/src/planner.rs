//! Holds wishes against the disk, and turns them into steps and obstacles.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use base::paths::verbatim;
use rayon::prelude::*;

use super::node::{self, Body, Node};
use super::plan::{Expect, Wish, is_chosen};
use super::snapshot::Snapshot;
use super::store::{self, Content};
use super::sys::{self, Found, Kind};
use super::{Action, Obstacle, Reason, Result, Selection, Skipped, Step, database, git_state, pins};

pub struct Planner<'a> {
    pub content: &'a Content,
    pub selection: &'a Selection<'a>,
    pub chosen: &'a [PathBuf],
    /// Later changes are no conflict.
    pub forceful: bool,
}

/// Each path that is not as wished, with what keeps its step from being taken.
type Outline = BTreeMap<PathBuf, (Step, Option<Obstacle>)>;

impl Planner<'_> {
    /// `before` is given when the wishes' paths are those of that snapshot.
    pub fn plan(&self, wishes: Vec<Wish>, before: Option<&mut Snapshot>) -> Result<(Vec<Step>, Vec<Skipped>)> {
        let mut folders = RealFolders::default();
        let reachable: Vec<bool> = wishes.iter().map(|wish| folders.blocker(&wish.path).is_none()).collect();
        let renamed = renamed_in_case(&wishes);
        // Rows may have changed in the journal alone.
        let journaled = wishes.iter().filter(|wish| {
            is_chosen(self.chosen, &wish.path) && wish.want.as_ref().is_some_and(database::has_whole_pages)
        });
        let journaled: BTreeSet<PathBuf> =
            journaled.map(|wish| wish.path.clone()).filter(|path| database::has_sidecar(path)).collect();
        let judge = |(wish, reachable): (Wish, bool)| {
            let visible = reachable && !renamed.contains(&wish.path);
            self.judge(wish, visible)
        };
        let mut outline: Outline = wishes.into_par_iter().zip(reachable).filter_map(judge).collect();
        if self.selection.only_missing {
            // An old journal would be replayed over a database that has moved on.
            let moved_on = outline.iter().filter(|(_, (step, _))| step.action == Action::Replace);
            let stale: HashSet<PathBuf> = moved_on.flat_map(|(path, _)| database::sidecars(path)).collect();
            outline.retain(|path, (step, _)| step.action == Action::Create && !stale.contains(path));
        } else if let Some(before) = before {
            self.keep_databases_whole(&mut outline, journaled, before)?;
        }
        self.clear_folders_in_the_way(&mut outline);
        keep_repositories_whole(&mut outline);
        keep_unreturnable_moves(&mut outline);

        let mut steps = Vec::new();
        let mut skipped = Vec::new();
        let mut made: HashSet<PathBuf> = HashSet::new();
        for (path, (step, obstacle)) in outline {
            let blocked = folders.blocker(&path).is_some_and(|blocker| !made.contains(&blocker));
            let allowed = self.selection.may_write.is_none_or(|may_write| may_write(&path));
            match obstacle.or(blocked.then_some(Obstacle::Blocked)).or((!allowed).then_some(Obstacle::NotAllowed)) {
                Some(obstacle) => skipped.push(Skipped { path, obstacle }),
                None => {
                    made.extend(step.want.as_ref().is_some_and(Node::is_folder).then_some(path));
                    steps.push(step);
                }
            }
        }
        Ok((steps, skipped))
    }

    fn judge(&self, wish: Wish, visible: bool) -> Option<(PathBuf, (Step, Option<Obstacle>))> {
        let Wish { path, want, expect, git } = wish;
        let left = if let Expect::Left(left) = &expect { left.as_ref() } else { None };
        let seen = visible.then(|| observe(&path, &[want.as_ref(), left])).flatten();
        let is_restore = matches!(expect, Expect::Anything);
        // A folder that only leads to what is asked for is made if it is missing, and otherwise not touched.
        let on_the_way = !is_chosen(self.chosen, &path) || (is_restore && want.as_ref().is_some_and(Node::is_partial));
        let stages_as =
            |node: Option<&Node>| git && node.is_some_and(|node| git_state::same_staging(self.content, &path, node));
        if node::same_state(want.as_ref(), seen.as_ref()) || (on_the_way && seen.is_some()) || stages_as(want.as_ref())
        {
            return None;
        }
        let conflict = match expect {
            Expect::Anything => false,
            Expect::Left(_) => !node::same_state(left, seen.as_ref()) && !stages_as(left),
            Expect::Conflict => true,
        };
        let step = Step::new(path.clone(), want, seen, git);
        let lacks = step
            .want
            .as_ref()
            .filter(|_| step.action != Action::SetMode)
            .and_then(|want| self.content.lacks(&path, want));
        let obstacle = lacks.map(Obstacle::Uncovered).or((conflict && !self.forceful).then_some(Obstacle::Conflict));
        Some((path, (step, obstacle)))
    }

    /// A database gets the journals that it had, and no others. It is left whole if any part must be left.
    fn keep_databases_whole(
        &self,
        outline: &mut Outline,
        mut candidates: BTreeSet<PathBuf>,
        before: &mut Snapshot,
    ) -> Result<()> {
        let files = outline.values().map(|(step, _)| step).filter(|step| !step.git && !step.folder);
        candidates.extend(files.map(|step| database::owner(&step.path).unwrap_or_else(|| step.path.clone())));
        let was_sqlite = |path: &Path| {
            let want = outline.get(path).and_then(|(step, _)| step.want.as_ref());
            want.and_then(|node| self.content.head(path, node, database::HEADER.len()))
                .is_some_and(|head| head == database::HEADER)
        };
        let databases: Vec<PathBuf> = candidates
            .into_iter()
            .filter(|path| database::is_sqlite(path) || (database::has_sidecar(path) && was_sqlite(path)))
            .collect();
        for database in databases {
            let members: Vec<PathBuf> = database::sidecars(&database).chain([database.clone()]).collect();
            let planner = Planner { chosen: &[], ..*self };
            let mut written_since = false;
            for path in members.iter().filter(|path| !outline.contains_key(*path)).collect::<Vec<_>>() {
                let want = before.get(path)?;
                let extra =
                    planner.judge(Wish { path: path.clone(), want, expect: Expect::Anything, git: false }, true);
                written_since |= extra.is_some() && database::holds_rows(path);
                outline.extend(extra);
            }
            let obstacle = (sys::in_use(&database).then_some(Obstacle::InUse))
                .or_else(|| members.iter().find_map(|path| outline.get(path)?.1.clone()))
                .or((written_since && !self.forceful).then_some(Obstacle::Conflict));
            for path in members {
                outline.entry(path).and_modify(|(_, own)| *own = obstacle.clone());
            }
        }
        Ok(())
    }

    /// Where a file belongs and a folder is, all in that folder must go first.
    fn clear_folders_in_the_way(&self, outline: &mut Outline) {
        let in_the_way = |(step, obstacle): &&(Step, Option<Obstacle>)| {
            obstacle.is_none() && step.action == Action::Replace && step.seen.as_ref().is_some_and(Node::is_folder)
        };
        for dir in outline.values().filter(in_the_way).map(|(step, _)| step.path.clone()).collect::<Vec<_>>() {
            let inside = walkdir::WalkDir::new(&dir).min_depth(1).into_iter().flatten().map(|entry| entry.into_path());
            let staying: Vec<PathBuf> =
                inside.filter(|path| outline.get(path).is_none_or(|(_, obstacle)| obstacle.is_some())).collect();
            if self.forceful {
                let removal =
                    |path: PathBuf| (path.clone(), (Step::new(path.clone(), None, observe(&path, &[]), false), None));
                outline.extend(staying.into_iter().map(removal));
            } else if !staying.is_empty() {
                outline.entry(dir).and_modify(|(_, obstacle)| *obstacle = Some(Obstacle::Conflict));
            }
        }
    }
}

impl Step {
    fn new(path: PathBuf, want: Option<Node>, seen: Option<Node>, git: bool) -> Self {
        let action = match (&want, &seen) {
            (None, _) => Action::Remove,
            (_, None) => Action::Create,
            (Some(want), Some(seen)) if want.same_content(seen) => Action::SetMode,
            _ => Action::Replace,
        };
        let subject = want.as_ref().or(seen.as_ref());
        let folder = subject.is_some_and(Node::is_folder);
        let bytes = subject.filter(|_| !folder).map_or(0, |node| node.stat.size);
        Self { path, action, bytes, folder, git, want, seen }
    }
}

/// Objects that appeared stay, since later commits may rest on them. A repository that appeared goes whole or not
/// at all.
fn keep_repositories_whole(outline: &mut Outline) {
    let removes = |step: &Step| step.git && step.action == Action::Remove;
    let outermost =
        |step: &&Step| step.path.parent().and_then(|dir| outline.get(dir)).is_none_or(|(dir, _)| !removes(dir));
    let roots = outline.values().map(|(step, _)| step).filter(|step| removes(step)).filter(outermost);
    for root in roots.map(|step| step.path.clone()).collect::<Vec<_>>() {
        let below = outline.range::<PathBuf, _>((Bound::Included(&root), Bound::Unbounded));
        let below: Vec<PathBuf> =
            below.map(|(path, _)| path.clone()).take_while(|path| path.starts_with(&root)).collect();
        let is_objects = |dir: &Path| dir.ends_with("objects") && dir.with_file_name("HEAD").exists();
        let untouched = |path: &Path| outline.get(path).is_some_and(|(_, obstacle)| obstacle.is_none());
        let is_repository = below.iter().any(|path| is_objects(path));
        let in_use =
            is_repository && !walkdir::WalkDir::new(&root).into_iter().flatten().all(|entry| untouched(entry.path()));
        if in_use || root.ancestors().any(is_objects) {
            below[usize::from(in_use)..].iter().for_each(|path| drop(outline.remove(path)));
            outline.entry(root).and_modify(|(_, obstacle)| *obstacle = Some(Obstacle::Conflict));
        }
    }
}

/// If a moved file cannot return to its old name, it keeps its new one.
fn keep_unreturnable_moves(outline: &mut Outline) {
    let version = |node: &Node| (node.stat.file_id, node.stat.size, node.stat.modified);
    let stranded = outline.values().filter(|(step, _)| !step.folder);
    let stranded: HashMap<_, Obstacle> =
        stranded.filter_map(|(step, obstacle)| Some((version(step.want.as_ref()?), obstacle.clone()?))).collect();
    for (step, obstacle) in outline.values_mut().filter(|(step, obstacle)| obstacle.is_none() && !step.folder) {
        *obstacle = step.seen.as_ref().and_then(|seen| stranded.get(&version(seen))).cloned();
    }
}

/// Paths that a case-blind disk shows as present only because of another spelling, which is to be removed.
fn renamed_in_case(wishes: &[Wish]) -> HashSet<PathBuf> {
    let folded = |path: &Path| path.to_string_lossy().to_lowercase();
    let removals = wishes.iter().filter(|wish| wish.want.is_none());
    let removals: HashMap<String, &Path> = removals.map(|wish| (folded(&wish.path), wish.path.as_path())).collect();
    let file_id = |path: &Path| sys::look(path).ok().map(|found| found.stat.file_id);
    let is_alias =
        |wish: &&Wish| removals.get(&folded(&wish.path)).is_some_and(|other| file_id(other) == file_id(&wish.path));
    let wanted = wishes.iter().filter(|wish| wish.want.is_some() && !removals.is_empty());
    wanted.filter(is_alias).map(|wish| wish.path.clone()).collect()
}

/// Remembers which folders are really folders now, so that nothing is read or written through a link.
#[derive(Default)]
pub struct RealFolders(HashMap<PathBuf, Option<PathBuf>>);

impl RealFolders {
    /// The outermost path above `path` that is there but is no folder.
    pub fn blocker(&mut self, path: &Path) -> Option<PathBuf> {
        let dir = path.parent()?;
        if let Some(known) = self.0.get(dir) {
            return known.clone();
        }
        let itself = || sys::look(dir).is_ok_and(|found| found.kind != Kind::Folder).then(|| dir.to_owned());
        let blocker = self.blocker(dir).or_else(itself);
        self.0.insert(dir.to_owned(), blocker.clone());
        blocker
    }
}

/// The present state of a path. A file is read only if it could equal one of `known` and its stat does not tell.
pub fn observe(path: &Path, known: &[Option<&Node>]) -> Option<Node> {
    let Found { kind, stat } = sys::look(path).ok()?;
    let comparable = || known.iter().flatten().filter(|node| node.digest().is_some() && node.stat.size == stat.size);
    let was_pinned = |node: &&Node| matches!(node.body, Body::Pinned(_)) && node.stat.modified != stat.modified;
    let body = match kind {
        Kind::File if known.iter().flatten().any(was_pinned) && !pins::is_sound(path, path) => hashed(path),
        Kind::Folder | Kind::Placeholder { folder: true } => Some(Body::Folder { listing: [0; 32], partial: true }),
        Kind::Link(kind) => fs::read_link(verbatim(path)).ok().map(|target| Body::Link { kind, target }),
        Kind::File => match comparable().find(|node| node.stat == stat && !node.racy) {
            Some(same) => Some(same.body.clone()),
            None => comparable().next().and_then(|_| hashed(path)),
        },
        Kind::Special | Kind::Placeholder { folder: false } => None,
    };
    Some(Node::new(stat, body.unwrap_or(Body::Skipped(Reason::Unreadable))))
}

fn hashed(path: &Path) -> Option<Body> {
    store::hash_file(path).ok().map(Body::Stored)
}
