//! Questions whose answers other commands act on. An option that is not modelled makes the answer unknown.

use std::collections::BTreeMap;
use std::path::Path;

use base::git;
use base::git::RunError;
use base::paths::with_slashes;

use super::lines;
use crate::model::{Args, Outcome, Output, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, refuse_if, unknown_unless};
use crate::programs::git::untracked::{Scan, Untracked, Wanted, has_below};
use crate::world::git::{Entry, Flag, Id, short_name};
use crate::world::{Kind, Links};

pub fn only_options(args: &Args, modelled: &str) -> Step {
    let is_modelled = |(name, _): &(String, _)| modelled.split(' ').any(|known| known == name);
    unknown_unless(args.options.iter().all(is_modelled) && args.operands.iter().all(Word::is_known))
}

/// A path from the top, as seen from the folder `prefix`.
pub fn relative(path: &str, prefix: &str) -> String {
    let shared =
        prefix.rmatch_indices('/').map(|(at, _)| at + 1).find(|end| path.starts_with(&prefix[..*end])).unwrap_or(0);
    "../".repeat(prefix[shared..].matches('/').count()) + &path[shared..]
}

fn with_slash(file: Untracked) -> String {
    if file.place.kind == Kind::Dir { file.path + "/" } else { file.path }
}

/// What happened to a path, as one letter.
pub fn change_letter(before: Option<&Entry>, after: Option<&Entry>) -> char {
    match (before, after) {
        (Some(entry), _) | (_, Some(entry)) if entry.flag == Flag::Unmerged => 'U',
        (None, _) => 'A',
        (_, None) => 'D',
        _ => 'M',
    }
}

impl Git<'_, '_> {
    /// A path as git prints it without `-z`.
    pub fn quoted(&self, path: &str, quotes_spaces: bool) -> String {
        let escapes_unicode = self.config_flag("core.quotePath") != Some(false);
        let escaped: String = path
            .chars()
            .map(|character| match character {
                '"' | '\\' | '\t' | '\n' => character.escape_default().to_string(),
                _ if character.is_ascii_control() || (escapes_unicode && !character.is_ascii()) => {
                    character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect()
                }
                _ => character.to_string(),
            })
            .collect();
        if escaped != path || (quotes_spaces && path.contains(' ')) { format!("\"{escaped}\"") } else { escaped }
    }

    /// Prints each path after its label.
    pub fn print_paths(&self, args: &Args, rows: Vec<(String, String)>, quotes_spaces: bool) -> Step<Outcome> {
        if args.has("z") {
            return Ok(Outcome::printing(
                true,
                rows.iter().map(|(label, path)| format!("{label}{path}\0")).collect::<String>(),
            ));
        }
        lines(rows.into_iter().map(|(label, path)| label + &self.quoted(&path, quotes_spaces)))
    }

    /// Asks the real git, which knows nothing of what the command has done so far.
    fn ask(&mut self, subcommand: &str, args: &Args, harmless_options: &str) -> Step<Outcome> {
        only_options(args, harmless_options)?;
        let checkout = self.world.repositories.checkout(self.at);
        let cwd = &self.globals.process.cwd;
        let is_as_on_disk = checkout.head_log.is_empty() && checkout.real.is_some() && self.globals.git_dir.is_none();
        unknown_unless(is_as_on_disk && self.call.output == Output::Read && cwd.is_dir())?;
        let words: Vec<&str> = self.words.iter().map(Word::as_str).collect();
        match git::run(cwd, subcommand, &words, self.world.disk.time_left()) {
            Ok(printed) => Ok(Outcome::printing(true, String::from_utf8(printed).ok().or_unknown()?)),
            Err(RunError::Failed(Some(1))) => Err(Stop::Refused),
            Err(_) => Err(Stop::Unknown),
        }
    }
}

pub fn grep(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(args.has("l L name-only files-with-matches files-without-match"))?;
    git.ask("grep", args, "l L name-only files-with-matches files-without-match z null i ignore-case w E F P I e v cached untracked full-name")
}

pub fn ls_tree(git: &mut Git, args: &Args) -> Step<Outcome> {
    git.ask("ls-tree", args, "r d z name-only full-tree full-name")
}

pub fn check_ignore(git: &mut Git, args: &Args) -> Step<Outcome> {
    only_options(args, "q quiet")?;
    let prefix = git.prefix()?;
    let index = git.index()?;
    let mut ignored = Vec::new();
    for operand in &args.operands {
        let place = git.world.find(&git.globals.process, operand, Links::Keep);
        let path = git::index_path(&git.top()?, &place.path).or_refuse()?.to_string();
        let probe = if place.kind == Kind::Dir { format!("{path}/") } else { path.clone() };
        if !index.contains_key(&path) && git.is_ignored(&probe)? {
            ignored.push(relative(&path, &prefix));
        }
    }
    refuse_if(ignored.is_empty())?;
    lines(ignored)
}

/// Only commit ids are answered, as in `git rev-list --max-parents=0 HEAD`.
pub fn log(git: &mut Git, args: &Args) -> Step<Outcome> {
    let is_rev_list = git.call.words.iter().any(|word| word.as_str() == "rev-list");
    // Other formats can make git start gpg, and a count that is no number could hide an option.
    let is_id = |format: &Word| format.to_lowercase().trim_start_matches("format:") == "%h";
    unknown_unless(args.value("format pretty").map_or(is_rev_list, is_id))?;
    unknown_unless(args.values("n max-count").all(|count| count.parse::<usize>().is_ok()))?;
    let options =
        "format pretty n max-count 0 1 2 3 4 5 6 7 8 9 max-parents count reverse first-parent before grep all";
    git.ask(if is_rev_list { "rev-list" } else { "log" }, args, options)
}

pub fn merge_base(git: &mut Git, args: &Args) -> Step<Outcome> {
    only_options(args, "is-ancestor")?;
    let commits: Vec<Id> = args.operands.iter().map(|name| git.require(name)).collect::<Step<_>>()?;
    let [a, b] = commits[..] else { return Err(Stop::Unknown) };
    if args.has("is-ancestor") {
        return Ok(Outcome::quiet(git.is_ancestor(a, b)?));
    }
    lines([git.store().merge_base(a, b).or_unknown()?.or_refuse()?.to_string()])
}

pub fn rev_parse(git: &mut Git, args: &Args) -> Step<Outcome> {
    let shown = |path: &Path| with_slashes(&path.to_string_lossy());
    let mut answers = Vec::new();
    for (option, _) in &args.options {
        answers.push(match option.as_str() {
            "show-toplevel" => shown(&git.top()?),
            "show-prefix" => git.prefix()?,
            "show-cdup" => relative("", &git.prefix()?),
            "is-inside-work-tree" => git.top.is_some().to_string(),
            "git-dir" | "absolute-git-dir" if git.at.checkout > 0 => {
                shown(&git.checkout().real.as_ref().or_unknown()?.opened.location.git_dir)
            }
            "git-dir" | "absolute-git-dir" | "git-common-dir" => shown(&git.repository().place),
            "verify" | "q" | "quiet" | "short" | "abbrev-ref" | "symbolic-full-name" => continue,
            _ => return Err(Stop::Unknown),
        });
    }
    for revision in &args.operands {
        let commit = git.require(revision)?;
        let branch = git.branch();
        answers.push(match revision.as_str() {
            _ if !args.has("abbrev-ref") => commit.to_string(),
            "HEAD" | "@" => branch.unwrap_or_else(|| "HEAD".into()),
            "@{u}" | "@{upstream}" => short_name(&git.upstream(&branch.or_refuse()?).or_refuse()?).to_owned(),
            name => short_name(&git.full_name(name).or_unknown()?).to_owned(),
        });
    }
    lines(answers)
}

pub fn ls_files(git: &mut Git, args: &Args) -> Step<Outcome> {
    only_options(
        args,
        "c cached o others i ignored m modified d deleted z x exclude exclude-standard directory full-name error-unmatch deduplicate",
    )?;
    unknown_unless(git.call.output != Output::Ignored || args.has("error-unmatch"))?;
    let pathspec = git.pathspec_or_here(&args.operands)?;
    let index = git.index()?;
    let mut paths = Vec::new();
    if args.has("o others") {
        let scan = Scan {
            wanted: if args.has("i ignored") { Wanted::Ignored } else { Wanted::NotIgnored },
            skips_ignore_files: !args.has("exclude-standard"),
            patterns: args.values("x exclude").map(|pattern| pattern.0.clone()).collect(),
            whole_folders: args.has("directory"),
            nested_repositories: true,
            ..Scan::default()
        };
        paths.extend(git.untracked(&pathspec, &scan)?.into_iter().map(with_slash));
        paths.sort();
    }
    if args.has("c cached") || !args.has("o others m modified d deleted") {
        for path in pathspec.select(&index) {
            if !args.has("i ignored") || git.is_ignored(&path)? {
                paths.push(path);
            }
        }
    } else if args.has("m modified d deleted") {
        let changed = git.unstaged(&pathspec)?.into_iter().filter(|(_, new)| args.has("m modified") || new.is_none());
        paths.extend(changed.map(|(path, _)| path));
    }
    refuse_if(args.has("error-unmatch") && !pathspec.all_found(&paths))?;
    let prefix = if args.has("full-name") { String::new() } else { git.prefix()? };
    git.print_paths(args, paths.iter().map(|path| (String::new(), relative(path, &prefix))).collect(), false)
}

pub fn status(git: &mut Git, args: &Args) -> Step<Outcome> {
    let has_word = |words: &[&str]| git.words.iter().any(|word| words.contains(&word.as_str()));
    let lists_none = has_word(&["-uno", "--untracked-files=no"]);
    let lists_all = has_word(&["-u", "-uall", "--untracked-files", "--untracked-files=all"]);
    let is_short =
        args.has("porcelain s short z") && !args.has("b branch") && !has_word(&["--porcelain=v2", "--porcelain=2"]);
    unknown_unless(is_short)?;
    let pathspec = git.pathspec(&args.operands)?;
    let index = git.index()?;
    let committed = git.head_tree()?;
    let mut letters: BTreeMap<String, [char; 2]> = BTreeMap::new();
    for (path, new) in git.staged()?.into_iter().filter(|(path, _)| pathspec.matches(path)) {
        letters.insert(path.clone(), [change_letter(committed.get(&path), new.as_ref()), ' ']);
    }
    for (path, new) in git.unstaged(&pathspec)? {
        letters.entry(path.clone()).or_insert([' '; 2])[1] = change_letter(index.get(&path), new.as_ref());
    }
    let mut rows: Vec<(String, String)> =
        letters.into_iter().map(|(path, [x, y])| (format!("{x}{y} "), path)).collect();
    for (wanted, label, listed) in
        [(Wanted::NotIgnored, "?? ", !lists_none), (Wanted::Ignored, "!! ", args.has("ignored"))]
    {
        let whole_folders = wanted == Wanted::Ignored && !lists_all;
        let scan = Scan { wanted, whole_folders, nested_repositories: true, ..Scan::default() };
        let found = if listed { git.untracked(&pathspec, &scan)? } else { Vec::new() };
        // A folder with nothing tracked is shown as one entry, even if it also has ignored files.
        rows.extend(found.into_iter().map(with_slash).map(|path| {
            let mut folders =
                path.match_indices('/').map(|(at, _)| at).filter(|_| wanted == Wanted::NotIgnored && !lists_all);
            let end = folders.find(|at| !has_below(&index, &path[..*at]));
            (label.to_owned(), end.map_or(&path[..], |end| &path[..=end]).to_owned())
        }));
    }
    rows.dedup();
    let prefix = if args.has("porcelain z") { String::new() } else { git.prefix()? };
    git.print_paths(args, rows.into_iter().map(|(label, path)| (label, relative(&path, &prefix))).collect(), true)
}
