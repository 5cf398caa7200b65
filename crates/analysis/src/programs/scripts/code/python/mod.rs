//! Python's syntax, and the parts of its library that bear on files.

mod argparse;
mod builtins;
mod library;
mod lower;
mod strings;

use std::path::PathBuf;

pub use lower::Lowering;

use super::syntax::parts;
use super::value::Value;

/// The variables that a module starts with.
pub fn preset(name: &str, file: Option<PathBuf>) -> Vec<(&'static str, Value)> {
    [("__name__", Value::text(name))]
        .into_iter()
        .chain(file.map(|file| ("__file__", Value::text(file.as_path()))))
        .collect()
}

/// Common modules of the standard library, which are not looked for on the disk.
pub fn is_standard(module: &str) -> bool {
    const MODULES: &str = "__future__ abc argparse ast asyncio atexit base64 bz2 collections concurrent configparser \
        contextlib copy csv dataclasses datetime decimal difflib enum fileinput fnmatch fractions functools gc glob gzip \
        hashlib http importlib inspect io itertools json logging lzma math multiprocessing operator os pathlib pickle \
        platform pprint random re secrets shlex shutil signal socket sqlite3 stat statistics string struct subprocess sys \
        tarfile tempfile textwrap threading time tomllib traceback types typing unittest urllib uuid warnings xml zipfile";
    MODULES.split(' ').any(|known| known == module)
}

/// Whether the top level has what the grammar lets pass and Python 3 does not: an indent, or the old `print`.
pub fn is_rejected(module: tree_sitter::Node, text: &str) -> bool {
    parts(module).iter().any(|statement| {
        let before = text.get(..statement.start_byte()).unwrap_or_default();
        let unindented = before.trim_end_matches([' ', '\t']);
        // Python 3.14 takes an indent that the first line has too.
        let is_indented = unindented.len() < before.len()
            && unindented.ends_with('\n')
            && module.named_child(0).is_some_and(|first| first.start_position().column == 0);
        is_indented
            || (statement.kind() == "print_statement" && parts(*statement).iter().all(|part| part.kind() == "string"))
    })
}
