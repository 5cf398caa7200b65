//! One program call, whatever the shell, and how it ends.

use super::{Content, Process, Word};

#[derive(Clone, Debug)]
pub struct Invocation {
    /// The program, then its arguments. Never empty.
    pub words: Vec<Word>,
    pub process: Process,
    pub stdin: Content,
    pub output: Output,
}

impl Invocation {
    pub fn new(words: Vec<Word>, process: &Process) -> Self {
        Self { words, process: process.clone(), stdin: Content::default(), output: Output::Ignored }
    }

    pub fn args(&self) -> &[Word] {
        &self.words[1..]
    }

    /// The call that a wrapper such as `sudo` makes.
    pub fn with_words(&self, words: Vec<Word>) -> Self {
        Self { words, process: self.process.clone(), stdin: self.stdin.clone(), output: self.output }
    }
}

/// Text for a shell or an interpreter, with what it is started with.
#[derive(Clone, Debug)]
pub struct Script<'a> {
    pub text: &'a str,
    /// The file that the text came from, as it was named: `$0`.
    pub file: Option<Word>,
    pub args: &'a [Word],
    pub stdin: Content,
    pub output: Output,
}

impl<'a> Script<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, file: None, args: &[], stdin: Content::default(), output: Output::Ignored }
    }
}

/// Without its folder and its Windows extension, in lower case.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    [".exe", ".cmd", ".com"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
        .map_or(name.clone(), str::to_owned)
}

/// A package's launcher such as `npm.cmd` is left to whatever knows that program.
pub fn is_batch_file(program: &str) -> bool {
    let program = program.to_lowercase();
    let is_launcher = !program.contains(['/', '\\']) || program.contains("node_modules") || program.contains("nodejs");
    program.ends_with(".bat") || (program.ends_with(".cmd") && !is_launcher)
}

/// What becomes of a program's standard output, so that no tree is searched for text that nothing uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Output {
    Ignored,
    /// Written to a file: it matters what it carries, and its text is worth having only when cheap.
    Stored,
    /// It decides what happens next, as in `$(…)` or before `xargs`.
    Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success,
    Failure,
    Unknown,
}

impl From<bool> for Status {
    fn from(success: bool) -> Self {
        if success { Self::Success } else { Self::Failure }
    }
}

impl From<Option<bool>> for Status {
    fn from(success: Option<bool>) -> Self {
        success.map_or(Self::Unknown, Self::from)
    }
}

impl Status {
    pub fn known(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::Success)
    }

    /// Success only if both succeeded.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Failure, _) | (_, Self::Failure) => Self::Failure,
            (Self::Success, Self::Success) => Self::Success,
            _ => Self::Unknown,
        }
    }

    pub fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }
}

impl std::ops::Not for Status {
    type Output = Self;

    fn not(self) -> Self {
        self.known().map(|success| !success).into()
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    pub stdout: Content,
    /// The program changes nothing, beyond what it has told the world about.
    pub read_only: bool,
}

impl Outcome {
    /// Ends with `status` and prints nothing.
    pub fn quiet(status: impl Into<Status>) -> Self {
        Self { status: status.into(), stdout: Content::default(), read_only: false }
    }

    pub fn printing(status: impl Into<Status>, stdout: impl Into<Content>) -> Self {
        Self { status: status.into(), stdout: stdout.into(), read_only: false }
    }

    pub fn unknown() -> Self {
        Self::printing(Status::Unknown, Word::unknown())
    }

    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }
}
