//! A throwaway home with a workspace in it, and assertions about what a command would do there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use analysis::{Analysis, DoubtKind, Process, Request, Settings, Shell, Verdict, analyse};
use base::config::Fields;
use base::replaceable::Overrides;
use serde_json::Value;
use tempfile::TempDir;

pub struct Fixture {
    _root: TempDir,
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub settings: Settings,
    pub process: Process,
    pub shell: Shell,
}

pub fn settings(data_dir: PathBuf, config: &Value) -> Settings {
    let read = Fields::read("safekeep", config, |fields| {
        let overrides = Overrides::from_fields(fields);
        Settings::from_fields(fields, data_dir, overrides)
    });
    read.config
}

impl Fixture {
    /// Each of `files` is relative to the workspace and holds its own name. One that ends in `/` is a folder.
    pub fn new(files: &[&str]) -> Self {
        let root = TempDir::new().unwrap();
        let home = dunce::canonicalize(root.path()).unwrap().join("home");
        let workspace = home.join("project");
        let temp = home.with_file_name("temp");
        [&workspace, &temp].iter().for_each(|dir| fs::create_dir_all(dir).unwrap());
        let variables = [("HOME", &home), ("USERPROFILE", &home), ("TMPDIR", &temp), ("TEMP", &temp)];
        let env = variables.iter().map(|(name, dir)| (name.to_string(), dir.display().to_string())).collect();
        let settings = settings(home.join(".dsh").join("safekeep"), &Value::Null);
        let process = Process { cwd: workspace.clone(), env };
        let fixture = Self { _root: root, home, workspace, settings, process, shell: Shell::Bash };
        for file in files {
            match file.strip_suffix('/') {
                Some(dir) => fs::create_dir_all(fixture.path(dir)).unwrap(),
                None => fixture.write(file, format!("{file}\n")),
            }
        }
        fixture
    }

    pub fn with_shell(self, shell: Shell) -> Self {
        Self { shell, ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        base::paths::normalize(&self.workspace.join(name))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[cfg(unix)]
    pub fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// Runs the real git in the workspace, to set a repository up. The user's own config is shut out.
    pub fn git(&self, args: &str) {
        let output = Command::new("git")
            .args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "init.defaultBranch=main"])
            .args(shlex::split(args).unwrap())
            .current_dir(&self.workspace)
            .envs([("HOME", &self.home), ("XDG_CONFIG_HOME", &self.home)])
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output()
            .unwrap();
        assert!(output.status.success(), "git {args}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn analyse(&self, command: &str) -> Analysis {
        let process = self.process.clone();
        let workspace = self.workspace.clone();
        let vault_folders = &|| vec![self.settings.data_dir.join("vault").join("objects")];
        analyse(&Request { vault_folders, ..Request::new(command, self.shell, process, workspace) }, &self.settings)
    }

    #[track_caller]
    pub fn assert_safe(&self, command: &str) {
        let analysis = self.analyse(command);
        assert_eq!(analysis.verdict, Verdict::Safe, "{command}\n{:#}", analysis.to_json());
    }

    /// The verdict is `loses`, and exactly `files` are at risk.
    #[track_caller]
    pub fn assert_loses(&self, command: &str, files: &[&str]) {
        let analysis = self.analyse(command);
        assert_eq!(analysis.verdict, Verdict::Loses, "{command}\n{:#}", analysis.to_json());
        let mut at_risk: Vec<PathBuf> = analysis.stakes.at_risk().map(Path::to_owned).collect();
        let mut expected: Vec<PathBuf> = files.iter().map(|file| self.path(file)).collect();
        at_risk.sort();
        expected.sort();
        assert_eq!(at_risk, expected, "{command}");
    }

    #[track_caller]
    pub fn assert_unsure(&self, command: &str, kind: DoubtKind) {
        let analysis = self.analyse(command);
        let doubted = analysis.verdict == Verdict::Unsure && analysis.doubts.iter().any(|doubt| doubt.kind == kind);
        assert!(doubted, "{command}: expected {kind:?}\n{:#}", analysis.to_json());
    }
}
