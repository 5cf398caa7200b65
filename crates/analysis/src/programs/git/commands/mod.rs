//! The subcommands, and what each can do to data.

mod checkout;
mod clean;
mod create;
mod diff;
mod index;
mod listing;
mod maintenance;
mod merge;
mod query;
mod refs;
mod remote;
mod reset;
mod stash;
mod submodule;
mod worktree;

pub use remote::doubt_remote;

use super::Globals;
use super::context::{Git, Step};
use crate::model::{Args, EffectKind, Outcome, Word};
use crate::world::World;

/// Decided from the words alone. Only the last three make the analysis open a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Reads,
    /// Reads, and is often run for its status.
    Tests,
    Writes,
    /// Moves between states that git holds, and refuses to overwrite local changes.
    Switches,
    /// Meant to destroy nothing, but can.
    Overwrites,
    Discards,
    DiscardsRemote,
}

impl Class {
    pub fn effect(self) -> Option<EffectKind> {
        match self {
            Self::Reads | Self::Tests | Self::Writes | Self::Overwrites => None,
            Self::Switches => Some(EffectKind::SwitchGitState),
            Self::Discards => Some(EffectKind::DiscardGitState),
            Self::DiscardsRemote => Some(EffectKind::Remote),
        }
    }

    fn discards_if(condition: bool, otherwise: Self) -> Self {
        if condition { Self::Discards } else { otherwise }
    }
}

#[derive(Clone, Copy)]
pub enum Run {
    Inside(fn(&mut Git, &Args) -> Step<Outcome>),
    /// It needs no repository.
    Anywhere(fn(&mut World, &Globals, &Args) -> Step<Outcome>),
    Unmodelled,
}

#[derive(Clone, Copy)]
pub struct Command<'a> {
    pub name: &'a str,
    /// The options that take a value.
    pub valued: &'static str,
    pub class: fn(&Args) -> Class,
    pub run: Run,
}

const READERS: &str = "annotate blame check-attr check-ref-format cherry count-objects describe diff-tree fsck help \
    ls-remote name-rev range-diff shortlog show-branch var verify-commit verify-pack verify-tag version whatchanged";
const WRITERS: &str = "am bisect commit-graph commit-tree credential difftool fast-export fast-import hash-object \
    lfs maintenance merge-file merge-tree mergetool mktree notes pack-refs replace rerere subtree write-tree";
const LIST_OPTIONS: &str = "format sort count points-at contains no-contains merged no-merged";

pub fn find(name: &str) -> Option<Command<'_>> {
    use Class::{Discards, Overwrites, Reads, Switches, Tests, Writes};
    use Run::{Anywhere, Inside, Unmodelled};
    let among = |names: &str| names.split(' ').any(|known| known == name);
    let (valued, class, run): (_, fn(&Args) -> Class, _) = match name {
        "add" | "stage" => ("chmod pathspec-from-file", |_| Writes, Inside(index::add)),
        "apply" => ("p C directory exclude include", diff::apply_class, Inside(diff::apply)),
        "archive" => ("o output format prefix remote", diff::class, Inside(diff::archive)),
        "branch" => (
            "u set-upstream-to format sort points-at contains no-contains merged no-merged",
            refs::branch_class,
            Inside(refs::branch),
        ),
        "bundle" => ("", |args| if verb(args) == "create" { Overwrites } else { Reads }, Inside(diff::bundle)),
        "cat-file" | "show" => ("output", |_| Reads, Inside(diff::show)),
        "check-ignore" => ("", |_| Tests, Inside(query::check_ignore)),
        "checkout" => ("b B orphan pathspec-from-file", checkout::class, Inside(checkout::checkout)),
        "checkout-index" => {
            ("prefix", |args| Class::discards_if(args.has("f force"), Writes), Inside(reset::checkout_index))
        }
        "cherry-pick" => ("m mainline X strategy", merge::class, Inside(merge::cherry_pick)),
        "clean" => ("e exclude", |args| if args.has("n dry-run") { Reads } else { Discards }, Inside(clean::clean)),
        "clone" => (create::CLONE_OPTIONS, |_| Writes, Anywhere(create::clone)),
        "commit" => (index::COMMIT_OPTIONS, |_| Writes, Inside(index::commit)),
        "config" => ("f file type default", create::config_class, Anywhere(create::config)),
        "diff" | "diff-files" | "diff-index" => ("output diff-filter S G", diff::class, Inside(diff::diff)),
        "fetch" => (remote::FETCH_OPTIONS, remote::fetch_class, Inside(remote::fetch)),
        "filter-branch" => ("", |_| Discards, Inside(maintenance::filter_branch)),
        "filter-repo" => (
            "",
            |args| Class::discards_if(!args.has("analyze dry-run version"), Writes),
            Inside(maintenance::filter_repo),
        ),
        "for-each-ref" => (LIST_OPTIONS, |_| Reads, Inside(listing::for_each_ref)),
        "format-patch" => ("o output-directory", |_| Writes, Inside(diff::format_patch)),
        "gc" | "prune" | "repack" => ("expire", maintenance::prune_class, Inside(maintenance::prune)),
        "grep" => ("e", |args| if args.has("O open-files-in-pager") { Writes } else { Reads }, Inside(query::grep)),
        "init" => ("b initial-branch template", |_| Writes, Anywhere(create::init)),
        "log" | "rev-list" => ("n max-count output", |_| Reads, Inside(query::log)),
        "ls-files" => ("x exclude", |_| Tests, Inside(query::ls_files)),
        "ls-tree" => ("", |_| Reads, Inside(query::ls_tree)),
        "merge" => ("m F s strategy X strategy-option", merge::class, Inside(merge::merge)),
        "merge-base" => ("", |_| Tests, Inside(query::merge_base)),
        "mv" => ("", |args| if args.has("f force") { Overwrites } else { Writes }, Inside(index::mv)),
        "pull" => ("s strategy X strategy-option depth", |_| Switches, Inside(merge::pull)),
        "push" => ("o push-option repo receive-pack", remote::push_class, Inside(remote::push)),
        "read-tree" => {
            ("prefix", |args| Class::discards_if(args.has("reset") && args.has("u"), Writes), Inside(reset::read_tree))
        }
        "rebase" => ("onto x exec s strategy X strategy-option", merge::class, Inside(merge::rebase)),
        "reflog" => ("expire expire-unreachable", maintenance::reflog_class, Inside(maintenance::reflog)),
        "remote" => ("t m", remote::remote_class, Inside(remote::remote)),
        "reset" => ("pathspec-from-file", reset::class, Inside(reset::reset)),
        "restore" => ("s source pathspec-from-file", checkout::restore_class, Inside(checkout::restore)),
        "rev-parse" => ("", |_| Tests, Inside(query::rev_parse)),
        "revert" => ("m mainline X strategy", merge::class, Inside(merge::revert)),
        "rm" => {
            ("pathspec-from-file", |args| Class::discards_if(!args.has("cached n dry-run"), Writes), Inside(index::rm))
        }
        "show-ref" => ("", |_| Tests, Inside(listing::show_ref)),
        "sparse-checkout" => ("", |args| if verb(args) == "list" { Reads } else { Switches }, Unmodelled),
        "stash" => ("m message pathspec-from-file", stash::class, Inside(stash::stash)),
        "status" => ("", |_| Reads, Inside(query::status)),
        "submodule" => ("b branch name j jobs depth", submodule::class, Inside(submodule::submodule)),
        "switch" => ("c C create force-create orphan", checkout::switch_class, Inside(checkout::switch)),
        "symbolic-ref" => {
            ("m", |args| if args.operands.len() > 1 { Writes } else { Tests }, Inside(refs::symbolic_ref))
        }
        "tag" => (
            "m message F file u format sort points-at contains no-contains merged no-merged",
            refs::tag_class,
            Inside(refs::tag),
        ),
        "update-index" => ("", |_| Writes, Inside(index::update_index)),
        "update-ref" => ("m", |_| Discards, Inside(refs::update_ref)),
        "worktree" => ("b B reason expire", worktree::class, Inside(worktree::worktree)),
        _ if among(READERS) => ("", |_| Reads, Unmodelled),
        _ if among(WRITERS) => ("", |_| Writes, Unmodelled),
        _ => return None,
    };
    Some(Command { name, valued, class, run })
}

/// The first operand, for the subcommands that have their own.
fn verb(args: &Args) -> &str {
    args.operands.first().map_or("", Word::as_str)
}

fn lines(lines: impl IntoIterator<Item = String>) -> Step<Outcome> {
    Ok(Outcome::printing(true, lines.into_iter().map(|line| line + "\n").collect::<String>()))
}

/// Runs `each` for all `items`, as git goes on past one that it refuses.
fn for_all<T>(items: impl IntoIterator<Item = T>, mut each: impl FnMut(T) -> Step) -> Step<Outcome> {
    let results: Vec<Step> = items.into_iter().map(&mut each).collect();
    match results.contains(&Err(super::Stop::Unknown)) {
        true => Err(super::Stop::Unknown),
        false => Ok(Outcome::quiet(results.iter().all(Result::is_ok))),
    }
}
