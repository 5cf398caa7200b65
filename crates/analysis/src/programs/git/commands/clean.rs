//! `clean`.

use crate::model::{Args, Outcome};
use crate::programs::git::context::{Git, Step, done, refuse_if};
use crate::programs::git::untracked::{Scan, Wanted};
use crate::world::Kind;

pub fn clean(git: &mut Git, args: &Args) -> Step<Outcome> {
    let forces = args.options.iter().filter(|(name, _)| name == "f" || name == "force").count();
    let allowed =
        forces > 0 || args.has("n dry-run i interactive") || git.config_flag("clean.requireForce") == Some(false);
    refuse_if(!allowed || (args.has("x") && args.has("X")))?;
    if args.has("i interactive") && git.call.stdin.text.is_empty() {
        return done();
    }
    let pathspec = git.pathspec_or_here(&args.operands)?;
    let scan = Scan {
        wanted: if args.has("X") { Wanted::Ignored } else { Wanted::NotIgnored },
        skips_ignore_files: args.has("x"),
        patterns: args.values("e exclude").map(|pattern| pattern.0.clone()).collect(),
        whole_folders: true,
        // Naming paths implies `-d`.
        skips_folders: !args.has("d") && args.operands.is_empty(),
        nested_repositories: forces > 1,
        widens_to_ignored: args.has("X"),
    };
    let found = git.untracked(&pathspec, &scan)?;
    if args.has("n dry-run") {
        let prefix = git.prefix()?;
        let shown = found.iter().map(|file| {
            let slash = if file.place.kind == Kind::Dir { "/" } else { "" };
            format!(
                "Would remove {}",
                git.quoted(&format!("{}{slash}", super::query::relative(&file.path, &prefix)), false)
            )
        });
        return super::lines(shown);
    }
    found.iter().for_each(|file| git.remove(&file.place));
    done()
}
