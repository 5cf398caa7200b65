//! Expiring reflogs, pruning, and rewriting history.

use super::{Class, for_all, verb};
use crate::model::{Args, DoubtKind, Loss, LossKind, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, done, refuse_if, unknown_unless};
use crate::world::git::Holder;

fn is_now(time: &str) -> bool {
    matches!(time, "now" | "all") || time.starts_with('0') || time.contains("second") || time.contains("minute")
}

pub fn reflog_class(args: &Args) -> Class {
    let otherwise = if matches!(verb(args), "expire" | "delete" | "drop") { Class::Writes } else { Class::Reads };
    let expires_now = args.values("expire expire-unreachable").any(|time| is_now(time));
    Class::discards_if((expires_now || matches!(verb(args), "delete" | "drop")) && !args.has("n dry-run"), otherwise)
}

pub fn prune_class(args: &Args) -> Class {
    Class::discards_if(
        args.value("prune expire").is_some_and(|time| is_now(time)) && !args.has("n dry-run"),
        Class::Writes,
    )
}

pub fn reflog(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(git.class == Class::Discards)?;
    if verb(args) == "delete" {
        return for_all(&args.operands[1..], |entry| {
            let number = entry.known().or_unknown()?.trim_start_matches("refs/").strip_prefix("stash@{");
            let number = number.and_then(|rest| rest.strip_suffix('}')?.parse::<usize>().ok());
            let stashes = &mut git.repository().stashes;
            if let Some(number) =
                number.filter(|number| *number < stashes.len() && (*number > 0 || args.has("updateref")))
            {
                stashes.remove(number);
            }
            Ok(())
        });
    }
    let covers = |names: &[&str]| args.has("all") || args.operands.iter().any(|name| names.contains(&name.as_str()));
    // Only the newest stash has a ref. The others live in its log.
    if covers(&["stash", "refs/stash"]) {
        git.repository().stashes.truncate(1);
    }
    git.repository().reflog_expired |= covers(&["HEAD"]);
    done()
}

/// Pruning takes only what is lost already, unless the reflog, which is the way back to it, goes too.
pub fn prune(git: &mut Git, args: &Args) -> Step<Outcome> {
    let expires = |key: &str| git.config(key).is_some_and(|time| is_now(&time));
    let prunes_now =
        git.class == Class::Discards || expires("gc.pruneExpire") || git.call.words.contains(&Word::from("prune"));
    let expired =
        expires("gc.reflogExpire") || expires("gc.reflogExpireUnreachable") || git.repository().reflog_expired;
    if prunes_now && expired && !args.has("n dry-run") {
        let log = git.checkout().real.as_ref().map(|real| real.opened.reflog("HEAD")).unwrap_or_default();
        let repository = git.repository();
        let unheld = log.into_iter().filter(|id| !repository.began.iter().any(|(_, held)| held == id));
        let unheld: std::collections::BTreeSet<_> = unheld.collect();
        repository.began.extend(unheld.into_iter().map(|id| (Holder::Reflog, id)));
    }
    done()
}

pub fn filter_branch(git: &mut Git, _: &Args) -> Step<Outcome> {
    refuse_if(git.top.is_some() && git.is_dirty()?)?;
    git.world.doubt(DoubtKind::UnknownCode, text!(git::rewrites, command = "filter-branch"));
    Ok(Outcome::unknown())
}

/// It ends with a hard reset, and expires and prunes the old history.
pub fn filter_repo(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(git.class == Class::Discards)?;
    // Without `--force` it runs only in a fresh clone, which has nothing of its own.
    if !args.has("f force") {
        return Ok(Outcome::unknown());
    }
    if git.top.is_some() {
        let tree = git.head_tree()?;
        git.force_tree(tree)?;
    }
    if git.checkout().real.is_some() {
        let path = git.repository().place.clone();
        let description = text!(git::rewritten, repository = git.top.as_ref().unwrap_or(&path));
        git.world.lose(Loss { kind: LossKind::History, path, description });
    }
    done()
}
