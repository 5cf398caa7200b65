//! The paths that a program is given when we do not know what it does with them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::paths;

use super::{Kind, Links, Pass, Span, World};
use crate::model::{HOLE, Process, Word};

const MAX_MENTIONED: usize = 1000;
/// A longer word is a text, and only its parts can be names.
const MAX_NAME_BYTES: usize = 1024;
/// Of one word, the parts after these many are not looked up.
const MAX_NAMES_PER_WORD: usize = 32;

/// What could be a path in `word`: all of it, the value in `--out=x`, `key=x`, `-Out:x`, `-ox` or `@x`, or a quoted part.
fn names_in(word: &str) -> impl Iterator<Item = &str> {
    let option = word.strip_prefix('-');
    let values = [
        Some(word),
        word.split_once('=').map(|(_, value)| value),
        word.rsplit_once('=').map(|(_, value)| value),
        option.and_then(|option| option.split_once(':')).map(|(_, value)| value),
        option.filter(|option| !option.starts_with('-')).and_then(|option| option.get(1..)),
        word.strip_prefix('@'),
    ];
    let quoted = word.split(['"', '\'']).skip(1).step_by(2);
    let names = values.into_iter().flatten().chain(quoted).take(MAX_NAMES_PER_WORD);
    names.filter(|name| !name.is_empty() && name.len() <= MAX_NAME_BYTES && !name.contains(['\n', HOLE]))
}

impl World<'_> {
    /// Notes the files and folders that an unread program is given.
    pub fn mention(&mut self, process: &Process, words: &[Word]) {
        self.mention_kinds(process, words, &[Kind::File, Kind::Dir]);
    }

    /// Notes the files that a known program is given, in case it does more to one than we follow.
    pub fn mention_files(&mut self, process: &Process, words: &[Word]) {
        self.mention_kinds(process, words, &[Kind::File]);
    }

    fn mention_kinds(&mut self, process: &Process, words: &[Word], kinds: &[Kind]) {
        if self.pass == Pass::ScreenElsewhere || words.is_empty() {
            return;
        }
        // Names that are spelt out need no second pass, unless the `cd` before them fails.
        if self.screening() {
            let in_place = process.cwd == self.request.process.cwd || self.disk.kind(&process.cwd) == Kind::Dir;
            if !in_place || !words.iter().all(Word::is_known) {
                self.may_look();
                return;
            }
        }
        for (index, name) in words.iter().flat_map(|word| names_in(word)).enumerate() {
            if self.record.mentioned.len() >= MAX_MENTIONED || self.gives_up_at(index) {
                return;
            }
            // Where the shell leaves `~` alone, many programs expand it themselves.
            let at_home = name.starts_with('~').then(|| paths::expand_home(name, Path::new(process.home().as_str())));
            let path = at_home.unwrap_or_else(|| self.join(process, name));
            let originals = self.originals_at(&path, kinds);
            self.record.mentioned.extend(originals);
        }
    }

    fn originals_at(&mut self, path: &Path, kinds: &[Kind]) -> Vec<PathBuf> {
        if self.screening() {
            let real = path.exists().then(|| paths::real(path));
            return real.filter(|real| kinds.contains(&self.disk.kind(real))).into_iter().collect();
        }
        let place = self.at(path, Links::Follow);
        let node = self.node(&place).filter(|_| kinds.contains(&place.kind));
        Span::of(&node).into_iter().map(|span| span.root).collect()
    }

    /// All that was mentioned and is no target, but never the home folder or a drive as a whole.
    pub fn take_mentioned(&mut self) -> BTreeSet<PathBuf> {
        let mentioned = std::mem::take(&mut self.record.mentioned);
        if mentioned.is_empty() {
            return mentioned;
        }
        let home = paths::real(Path::new(self.request.process.home().as_str()));
        let is_too_wide = |path: &Path| home.starts_with(path) || paths::is_drive(path);
        let listed = mentioned.into_iter().filter(|path| !is_too_wide(path) && !self.record.targets.contains(path));
        listed.take(MAX_MENTIONED).collect()
    }
}
