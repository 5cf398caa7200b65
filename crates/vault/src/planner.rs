//! Holds wishes against the disk, and turns them into steps and obstacles.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::choice::Choice;
use super::disk::{RealFolders, observe};
use super::loss::identity;
use super::node::{self, Node};
use super::plan::{Expect, Wish};
use super::store::Content;
use super::{Action, Obstacle, Selection, Skipped, Step, git_state, sys};

pub struct Planner<'a> {
    pub content: &'a Content,
    pub selection: &'a Selection<'a>,
    pub choice: &'a Choice,
    /// Later changes are no conflict.
    pub forceful: bool,
}

/// A path that is not as wished.
struct Candidate {
    step: Step,
    /// What keeps the step from being taken.
    obstacle: Option<Obstacle>,
    optional: bool,
}

type Outline = BTreeMap<PathBuf, Candidate>;

impl Planner<'_> {
    pub fn plan(&self, wishes: Vec<Wish>) -> (Vec<Step>, Vec<Skipped>) {
        let mut folders = RealFolders::default();
        let reachable: Vec<bool> = wishes.iter().map(|wish| folders.blocker(&wish.path).is_none()).collect();
        let renamed = renamed_in_case(&wishes);
        let judge = |(wish, reachable): (Wish, bool)| {
            let visible = reachable && !renamed.contains(&wish.path);
            self.judge(wish, visible).map(|candidate| (candidate.step.path.clone(), candidate))
        };
        let mut outline: Outline = wishes.into_par_iter().zip(reachable).filter_map(judge).collect();
        if self.selection.only_missing {
            self.keep_to_the_missing(&mut outline);
        }
        self.clear_folders_in_the_way(&mut outline);
        keep_repositories_whole(&mut outline);
        let mut made: HashSet<&Path> = HashSet::new();
        for (path, Candidate { step, obstacle, .. }) in &mut outline {
            let blocked = folders.blocker(path).is_some_and(|blocker| !made.contains(blocker.as_path()));
            let allowed = self.selection.may_write.is_none_or(|may_write| may_write(path));
            let hindrance = blocked.then_some(Obstacle::Blocked).or((!allowed).then_some(Obstacle::NotAllowed));
            *obstacle = obstacle.take().or(hindrance);
            made.extend(
                (obstacle.is_none() && step.want.as_ref().is_some_and(Node::is_folder)).then_some(path.as_path()),
            );
        }
        keep_groups_whole(&mut outline);
        keep_unreturnable_moves(&mut outline);
        keep_stashes_of_stuck_files(&mut outline);
        keep_groups_whole(&mut outline);

        let mut steps = Vec::new();
        let mut skipped = Vec::new();
        for (path, Candidate { step, obstacle, optional }) in outline {
            // Git's state is reported by the parts that have a name.
            let is_unnamed_part = step.git && step.group.is_some() && step.about.is_none();
            match obstacle {
                None => steps.push(step),
                Some(_) if optional || is_unnamed_part => {}
                Some(obstacle) => skipped.push(Skipped { about: step.about, ..Skipped::new(path, obstacle) }),
            }
        }
        (steps, skipped)
    }

    fn judge(&self, wish: Wish, visible: bool) -> Option<Candidate> {
        let Wish { path, want, expect, git, group, optional, about, partial, .. } = wish;
        let expected = if let Expect::OneOf(states) = &expect { &states[..] } else { &[] };
        let known: Vec<Option<&Node>> = expected.iter().rev().chain([&want]).map(Option::as_ref).collect();
        let seen = visible.then(|| observe(&path, &known)).flatten();
        // A folder that only leads to what is asked for is made if it is missing, and otherwise not touched.
        let leads_on = matches!(expect, Expect::Anything) && want.as_ref().is_some_and(Node::is_partial);
        let on_the_way = leads_on || !self.choice.has(&path);
        let is_there = |state: &Option<Node>| {
            node::same_state(state.as_ref(), seen.as_ref())
                || state.as_ref().is_some_and(|node| git_state::same_staging(self.content, &path, node))
        };
        if is_there(&want) || (on_the_way && seen.is_some()) {
            return None;
        }
        let refusal = match &expect {
            Expect::Anything => None,
            Expect::OneOf(states) => {
                (!self.forceful && !states.iter().rev().any(is_there)).then_some(Obstacle::Conflict)
            }
            Expect::Refused(obstacle) => Some(obstacle.clone()),
        };
        let step = Step { group, about, partial, ..Step::new(path, want, seen, git) };
        let needs_content = step.action != Action::SetMode && !matches!(refusal, Some(Obstacle::Foreign(_)));
        let lacks = step.want.as_ref().filter(|_| needs_content).and_then(|want| self.content.lacks(&step.path, want));
        Some(Candidate { obstacle: lacks.map(Obstacle::Uncovered).or(refusal), step, optional })
    }

    fn keep_to_the_missing(&self, outline: &mut Outline) {
        let is_asked_for = |path: &PathBuf| self.selection.also.binary_search(path).is_ok();
        // An old journal would be replayed over a database that has moved on.
        let moved_on = outline.values().filter(|one| one.step.action == Action::Replace);
        let moved_on: HashSet<PathBuf> = moved_on.filter_map(|one| one.step.group.clone()).collect();
        outline.retain(|path, Candidate { step, .. }| match &step.group {
            Some(group) if is_asked_for(group) => true,
            Some(group) if moved_on.contains(group) => false,
            _ => step.action == Action::Create || is_asked_for(path),
        });
    }

    /// Where a file belongs and a folder is, all in that folder must go first.
    fn clear_folders_in_the_way(&self, outline: &mut Outline) {
        let in_the_way = |Candidate { step, obstacle, .. }: &&Candidate| {
            obstacle.is_none() && step.action == Action::Replace && step.seen.as_ref().is_some_and(Node::is_folder)
        };
        for dir in outline.values().filter(in_the_way).map(|one| one.step.path.clone()).collect::<Vec<_>>() {
            let inside = walkdir::WalkDir::new(&dir).min_depth(1).into_iter().flatten().map(|entry| entry.into_path());
            let staying: Vec<PathBuf> =
                inside.filter(|path| outline.get(path).is_none_or(|one| one.obstacle.is_some())).collect();
            if self.forceful {
                let removal = |path: PathBuf| {
                    let step = Step::new(path.clone(), None, observe(&path, &[]), false);
                    (path, Candidate { step, obstacle: None, optional: false })
                };
                outline.extend(staying.into_iter().map(removal));
            } else if !staying.is_empty() {
                outline.entry(dir).and_modify(|one| one.obstacle = Some(Obstacle::Conflict));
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
        Self { path, action, bytes, folder, git, want, seen, about: None, partial: false, group: None }
    }
}

/// A database, or git's checkout, is left whole if any part must be left.
fn keep_groups_whole(outline: &mut Outline) {
    let mut obstacles: HashMap<PathBuf, Option<Obstacle>> = HashMap::new();
    for Candidate { step, obstacle, .. } in outline.values().filter(|one| !one.optional) {
        let Some(group) = &step.group else { continue };
        let in_use = || (!step.git && sys::in_use(group)).then_some(Obstacle::InUse);
        let of_group = obstacles.entry(group.clone()).or_insert_with(in_use);
        *of_group = of_group.take().or_else(|| obstacle.clone());
    }
    for candidate in outline.values_mut() {
        if let Some(Some(obstacle)) = candidate.step.group.as_ref().and_then(|group| obstacles.get(group)) {
            candidate.obstacle = Some(obstacle.clone());
        }
    }
}

/// Objects that appeared stay, since later commits may rest on them. A repository that appeared goes whole or not
/// at all.
fn keep_repositories_whole(outline: &mut Outline) {
    let removes = |step: &Step| step.git && step.action == Action::Remove;
    let outermost =
        |step: &&Step| step.path.parent().and_then(|dir| outline.get(dir)).is_none_or(|dir| !removes(&dir.step));
    let roots = outline.values().map(|one| &one.step).filter(|step| removes(step)).filter(outermost);
    for root in roots.map(|step| step.path.clone()).collect::<Vec<_>>() {
        let below = outline.range::<PathBuf, _>((Bound::Excluded(&root), Bound::Unbounded));
        let below: Vec<PathBuf> =
            below.map(|(path, _)| path.clone()).take_while(|path| path.starts_with(&root)).collect();
        let is_objects = |dir: &Path| dir.ends_with("objects") && dir.with_file_name("HEAD").exists();
        let untouched = |path: &Path| outline.get(path).is_some_and(|one| one.obstacle.is_none());
        let is_used =
            |dir: &Path| !walkdir::WalkDir::new(dir).into_iter().flatten().all(|entry| untouched(entry.path()));
        let mut work_trees: Vec<PathBuf> = below.iter().filter_map(|path| linked_work_tree(path)).collect();
        work_trees.retain(|dir| is_used(dir));
        let is_used_repository = below.iter().any(|path| is_objects(path)) && is_used(&root);
        let in_use = is_used_repository || !work_trees.is_empty();
        work_trees.extend(root.parent().filter(|_| is_used_repository && root.ends_with(".git")).map(Path::to_owned));
        work_trees.iter().for_each(|dir| keep_files_in(dir, outline));
        if in_use || root.ancestors().any(is_objects) {
            below.iter().chain((!in_use).then_some(&root)).for_each(|path| drop(outline.remove(path)));
            outline.entry(root).and_modify(|one| one.obstacle = Some(Obstacle::Conflict));
        }
    }
}

/// A repository that stays keeps its files.
fn keep_files_in(work_tree: &Path, outline: &mut Outline) {
    let inside = outline.range_mut(work_tree.to_owned()..).take_while(|(path, _)| path.starts_with(work_tree));
    for (_, one) in inside.filter(|(_, one)| !one.step.git && one.step.action == Action::Remove) {
        one.obstacle = Some(Obstacle::Conflict);
        one.optional = one.step.folder;
    }
}

/// The work tree that a `worktrees/NAME/gitdir` file names.
fn linked_work_tree(file: &Path) -> Option<PathBuf> {
    (file.ends_with("gitdir") && file.parent()?.parent()?.ends_with("worktrees")).then_some(())?;
    let dot_git = file.with_file_name(std::fs::read_to_string(file).ok()?.trim_end());
    Some(base::paths::real(dot_git.parent()?))
}

/// If a moved file cannot return to its old name, it keeps its new one.
fn keep_unreturnable_moves(outline: &mut Outline) {
    let stranded = outline.values().filter(|one| !one.step.folder);
    let stranded: HashMap<_, Obstacle> =
        stranded.filter_map(|one| Some((identity(one.step.want.as_ref()?), one.obstacle.clone()?))).collect();
    for one in outline.values_mut().filter(|one| one.obstacle.is_none() && !one.step.folder) {
        one.obstacle = one.step.seen.as_ref().and_then(|seen| stranded.get(&identity(seen))).cloned();
    }
}

/// A stash that the agent made may have the only copy of what cannot go back into its file.
fn keep_stashes_of_stuck_files(outline: &mut Outline) {
    let is_stuck = |one: &Candidate| !matches!(one.obstacle, None | Some(Obstacle::Foreign(_)));
    if !outline.values().any(|one| one.step.is_file() && !one.optional && is_stuck(one)) {
        return;
    }
    for (path, Candidate { step, obstacle, .. }) in outline {
        let size = |node: &Option<Node>| node.as_ref().map_or(0, |node| node.stat.size);
        if step.group.is_some() && path.ends_with("logs/refs/stash") && size(&step.want) < size(&step.seen) {
            obstacle.get_or_insert(Obstacle::Conflict);
        }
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
