//! Where a session may write. DSH does not confine a plugin's own file access, so we do.

pub mod resolve;

use std::env;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use self::resolve::{LastLink, resolve, within};
use crate::messages::Text;
use crate::paths;

const UNIX_SYSTEM: &[&str] = &[
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/lib",
    "/lib32",
    "/lib64",
    "/proc",
    "/run",
    "/sbin",
    "/sys",
    "/usr",
    "/var/db",
    "/var/lib",
    "/var/log",
    "/var/spool",
    "/Library",
    "/System",
];
/// Users' own data inside those folders.
const UNIX_USER_DATA: &[&str] = &["/dev/shm", "/run/media", "/run/user"];
const WINDOWS_SYSTEM: &[&str] = &["Windows", "Program Files", "Program Files (x86)", "ProgramData"];
const WINDOWS_SYSTEM_VARIABLES: &[&str] = &["SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData"];
const ON_EVERY_DRIVE: &[&str] = &["$Recycle.Bin", "System Volume Information"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    ReadOnly,
    WorkspaceWrite,
    FullAccess,
    /// DSH named no mode that we know. It confines like `WorkspaceWrite`.
    Unknown,
}

impl Mode {
    pub fn named(name: &str) -> Self {
        let known = [Self::ReadOnly, Self::WorkspaceWrite, Self::FullAccess];
        known.into_iter().find(|mode| mode.name() == name).unwrap_or(Self::Unknown)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::WorkspaceWrite => "workspace-write",
            Self::FullAccess => "danger-full-access",
            Self::Unknown => "unknown",
        }
    }
}

/// A session's sandbox at the time of one call. Its paths are absolute, and may pass through links.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sandbox {
    pub mode: Mode,
    /// What relative paths start from.
    pub cwd: PathBuf,
    pub workspace: PathBuf,
    /// Further folders that `workspace-write` allows.
    pub extra_roots: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    ReadOnly,
    SystemDir,
    OutsideWorkspace,
    /// The path cannot be resolved, so nothing can be said for it.
    Unresolved,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub rule: Rule,
    pub reason: Text,
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.reason.fmt(formatter)
    }
}

impl std::error::Error for Refusal {}

impl Sandbox {
    /// A session that stands in its workspace.
    pub fn new(mode: Mode, workspace: PathBuf) -> Self {
        Self { mode, cwd: workspace.clone(), workspace, extra_roots: Vec::new() }
    }

    /// Whether the session may create, replace or remove the entry at `path`; if so, its resolved path.
    /// Links on the way are followed. A link at the end is the entry, so do not write through it.
    pub fn may_write(&self, path: &Path) -> Result<PathBuf, Refusal> {
        let path = self.cwd.join(path);
        let real = resolve(&path, LastLink::Keep).map_err(|cause| Refusal {
            rule: Rule::Unresolved,
            reason: text!(files::unresolved, path = path, cause = cause),
        })?;
        self.refuse_system(&real)?;
        if self.mode == Mode::ReadOnly {
            return Err(Refusal { rule: Rule::ReadOnly, reason: text!(files::read_only, path = real) });
        }
        self.refuse_outside(&real)?;
        Ok(real)
    }

    /// Whether writes are limited to the workspace and the extra roots.
    pub fn is_confined(&self) -> bool {
        matches!(self.mode, Mode::WorkspaceWrite | Mode::Unknown)
    }

    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.workspace].into_iter().chain(&self.extra_roots)
    }

    pub fn refuse_outside(&self, real: &Path) -> Result<(), Refusal> {
        if !self.is_confined() || self.roots().any(|root| within(real, &paths::real(root))) {
            return Ok(());
        }
        let reason = text!(files::outside, path = real, root = self.workspace);
        Err(Refusal { rule: Rule::OutsideWorkspace, reason })
    }

    /// In every mode: drive roots, system folders, and the folders that hold one.
    pub fn refuse_system(&self, real: &Path) -> Result<(), Refusal> {
        let reason = if paths::is_drive(real) {
            text!(files::drive_root, path = real)
        } else if is_windows_system(real) || (cfg!(unix) && self.is_unix_system(real)) {
            text!(files::system_dir, path = real)
        } else {
            return Ok(());
        };
        Err(Refusal { rule: Rule::SystemDir, reason })
    }

    fn is_unix_system(&self, real: &Path) -> bool {
        let spellings = UNIX_SYSTEM.iter().flat_map(|folder| [PathBuf::from(folder), paths::real(Path::new(folder))]);
        let system: Vec<PathBuf> = spellings.collect();
        let holds_system = |path: &Path| system.iter().any(|folder| folder.starts_with(path));
        // Projects do live in places like /usr/src/app, and home folders in /var/lib/jenkins.
        let own = [Some(self.workspace.clone()), env::home_dir()].into_iter().flatten().map(|dir| paths::real(&dir));
        let mut exempt = own.filter(|dir| !holds_system(dir)).chain(UNIX_USER_DATA.iter().map(PathBuf::from));
        holds_system(real)
            || (system.iter().any(|folder| real.starts_with(folder)) && !exempt.any(|dir| real.starts_with(dir)))
    }
}

/// Also true of those folders as WSL shows them.
fn is_windows_system(real: &Path) -> bool {
    let folded = |path: &Path| PathBuf::from(dunce::simplified(path).to_string_lossy().to_lowercase());
    let drive = real.ancestors().find(|ancestor| paths::is_drive(ancestor)).unwrap_or(real);
    let system_drive = Path::new(if cfg!(windows) { r"C:\" } else { "/mnt/c" });
    let moved = WINDOWS_SYSTEM_VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from);
    let mut folders = (WINDOWS_SYSTEM.iter().map(|name| system_drive.join(name)))
        .chain(ON_EVERY_DRIVE.iter().map(|name| drive.join(name)))
        .chain(moved.filter(|folder| folder.is_absolute()));
    let real = folded(real);
    folders.any(|folder| within(&real, &folded(&folder)))
}
