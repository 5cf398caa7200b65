//! Asks the user's own `git` a question.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// The subcommands that only read, each with the options that keep it from starting another program.
const QUERIES: &[(&str, &[&str])] = &[
    ("cat-file", &[]),
    ("check-attr", &[]),
    ("check-ignore", &[]),
    ("clean", &["--dry-run"]),
    ("for-each-ref", &[]),
    ("grep", &["--no-textconv", "--no-recurse-submodules"]),
    ("log", &["--no-ext-diff", "--no-textconv", "--no-show-signature"]),
    ("ls-files", &[]),
    ("ls-tree", &[]),
    ("merge-base", &[]),
    ("rev-list", &[]),
    ("rev-parse", &[]),
    // A submodule has filters of its own.
    ("status", &["--ignore-submodules=dirty"]),
];

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("git {0} is not a query")]
    NotAQuery(String),
    #[error("git: {0}")]
    Io(#[from] io::Error),
    #[error("git took too long or printed too much")]
    OverLimit,
    #[error("git failed with exit code {0:?}")]
    Failed(Option<i32>),
}

/// What `git SUBCOMMAND ARGS…` prints in `dir`. No hook, filter, monitor or pager runs, the network is not used, and
/// the index is not refreshed. Options in `args` are trusted: never pass on those of an analysed command unchecked.
pub fn run(dir: &Path, subcommand: &str, args: &[impl AsRef<OsStr>], timeout: Duration) -> Result<Vec<u8>, RunError> {
    let query = QUERIES.iter().find(|(name, _)| *name == subcommand);
    let (_, guards) = query.ok_or_else(|| RunError::NotAQuery(subcommand.to_owned()))?;
    let deadline = Instant::now() + timeout;
    let mut git = command(dir);
    // Git has no switch for filters, so each one that is configured is blanked.
    let filters =
        match output(command(dir).args(["config", "-z", "--name-only", "--get-regexp", r"^filter\."]), deadline) {
            Err(RunError::Failed(Some(1))) => Vec::new(),
            other => other?,
        };
    for key in String::from_utf8_lossy(&filters).split_terminator('\0') {
        git.arg("-c").arg(format!("{key}="));
    }
    output(git.arg(subcommand).args(*guards).args(args), deadline)
}

fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    // These could name another repository, a trace file or a program to run.
    let names = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    for name in names.filter(|name| name.starts_with("GIT_") && name != "GIT_CONFIG_NOSYSTEM") {
        git.env_remove(name);
    }
    git.current_dir(dir).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    git.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")]);
    git.args(["--no-pager", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="]);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut git,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    git
}

fn output(git: &mut Command, deadline: Instant) -> Result<Vec<u8>, RunError> {
    let time_left = || deadline.saturating_duration_since(Instant::now());
    let mut child = git.spawn()?;
    let stdout = child.stdout.take().expect("stdout is piped");
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).map(|_| bytes))
    });
    let printed = receiver.recv_timeout(time_left()).ok().and_then(Result::ok);
    let Some(bytes) = printed.filter(|bytes| (bytes.len() as u64) < MAX_OUTPUT_BYTES) else {
        child.kill()?;
        child.wait()?;
        return Err(RunError::OverLimit);
    };
    // Git closes its output by exiting.
    let status = child.wait()?;
    if status.success() { Ok(bytes) } else { Err(RunError::Failed(status.code())) }
}
