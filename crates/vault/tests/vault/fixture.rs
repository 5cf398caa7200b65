//! A throwaway home with a workspace and a vault in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::config::Fields;
use base::replaceable::{Overrides, UserDirs};
use serde_json::{Value, json};
use tempfile::TempDir;
use vault::*;

/// Each path of a tree with its permissions, and its bytes or link target.
pub type Tree = BTreeMap<PathBuf, String>;

pub const PIECE_RECORD: u8 = 0;
pub const FILE_RECORD: u8 = 1;
pub const LISTING_RECORD: u8 = 2;

pub struct Packed {
    pack: PathBuf,
    /// Of its payload.
    offset: usize,
    kind: u8,
    pub content: Vec<u8>,
}

impl Packed {
    fn contains(&self, wanted: &[u8]) -> bool {
        gix::bstr::ByteSlice::contains_str(&self.content[..], wanted)
    }
}

pub struct Fixture {
    pub vault: Vault,
    pub settings: Settings,
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub user_dirs: UserDirs,
    _root: TempDir,
}

pub fn settings(home: &Path, mut config: Value) -> Settings {
    // Wine reports changes under the names of folders that other tests have moved or removed.
    if cfg!(windows) && std::env::var_os("WINEPREFIX").is_some() {
        tree::allow_watching(false);
    }
    for (key, value) in [("vaultMinFreeMb", 0), ("vaultBudgetMs", 120_000)] {
        config.as_object_mut().unwrap().entry(key).or_insert(value.into());
    }
    let read = Fields::read("safekeep", &config, |fields| {
        let overrides = Overrides::from_fields(fields);
        Settings::from_fields(fields, home.join(".dsh").join("safekeep"), overrides)
    });
    assert_eq!(read.notices, []);
    read.config
}

pub fn session(name: &str) -> Call {
    Call { session: Some(name.into()), turn: Some(1), tool: Some("bash".into()), ..Call::default() }
}

pub fn turn(number: u32) -> Call {
    Call { turn: Some(number), ..session("a") }
}

/// A page of text that differs for each seed.
pub fn prose(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..40).map(|_| (0..30).map(|_| random.lowercase()).chain(['\n']).collect::<String>()).collect()
}

/// The vault reads a file again if it was written within a clock tick of the last look.
pub fn let_files_settle() {
    std::thread::sleep(std::time::Duration::from_millis(60));
}

/// Bytes that differ for each seed.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn tree(root: &Path) -> Tree {
    let entries = walkdir::WalkDir::new(root).min_depth(1).into_iter().map(|item| item.unwrap());
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let metadata = fs::symlink_metadata(entry.path()).unwrap();
        #[cfg(unix)]
        let mode = format!("{:o}", std::os::unix::fs::MetadataExt::mode(&metadata));
        #[cfg(windows)]
        let mode = format!("{} {}", metadata.is_dir(), metadata.permissions().readonly());
        let content = match metadata.file_type() {
            kind if kind.is_symlink() => format!("{:?}", fs::read_link(path).unwrap()),
            kind if kind.is_file() => fs::read(path).unwrap().escape_ascii().to_string(),
            _ => String::new(),
        };
        (path.strip_prefix(root).unwrap().to_owned(), format!("{mode} {content}"))
    };
    entries.map(describe).collect()
}

impl Fixture {
    /// Each of `files` is relative to the workspace and holds its own name. One that ends in `/` is a folder.
    pub fn new(files: &[&str]) -> Self {
        let root = TempDir::new().unwrap();
        let home = dunce::canonicalize(root.path()).unwrap().join("home");
        let workspace = home.join("project");
        fs::create_dir_all(&workspace).unwrap();
        let user_dirs = UserDirs::new(home.clone(), |_| None);
        let settings = settings(&home, json!({}));
        let fixture =
            Self { vault: Vault::open(&settings).unwrap(), settings, home, workspace, user_dirs, _root: root };
        for file in files {
            match file.strip_suffix('/') {
                Some(dir) => fs::create_dir_all(fixture.path(dir)).unwrap(),
                None => fixture.write(file, file),
            }
        }
        fixture
    }

    pub fn with(self, config: Value) -> Self {
        let settings = settings(&self.home, config);
        Self { vault: Vault::open(&settings).unwrap(), settings, ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        base::paths::normalize(&self.workspace.join(name))
    }

    pub fn vault_dir(&self) -> PathBuf {
        self.settings.data_dir.join("vault")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn exists(&self, name: &str) -> bool {
        fs::symlink_metadata(self.path(name)).is_ok()
    }

    pub fn remove(&self, name: &str) {
        let path = self.path(name);
        if path.is_dir() && !path.is_symlink() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn tree(&self) -> Tree {
        tree(&self.workspace)
    }

    /// The records of files in the default store.
    pub fn objects(&self) -> Vec<Packed> {
        self.packed().into_iter().filter(|record| record.kind == FILE_RECORD).collect()
    }

    /// Read as docs/format.md describes packs.
    pub fn packed(&self) -> Vec<Packed> {
        let mut records = Vec::new();
        for pack in self.stored("packs") {
            let bytes = fs::read(&pack).unwrap();
            let mut offset = 0;
            while let Some(header) = bytes.get(offset..offset + 40) {
                let length = u32::from_le_bytes(header[4..8].try_into().unwrap()) as usize;
                let payload = &bytes[offset + 40..][..length];
                let content =
                    if header[3] == 1 { zstd::decode_all(payload).unwrap_or_default() } else { payload.to_vec() };
                records.push(Packed { pack: pack.clone(), offset: offset + 40, kind: header[2], content });
                offset += 40 + length + 4;
            }
        }
        records
    }

    /// Whether any record has these bytes in it, in use or not.
    pub fn has_bytes(&self, wanted: impl AsRef<[u8]>) -> bool {
        self.packed().iter().any(|record| record.contains(wanted.as_ref()))
    }

    /// Flips a bit in each record of that kind that has these bytes in it.
    #[track_caller]
    pub fn damage(&self, kind: u8, wanted: impl AsRef<[u8]>) {
        let mut records = self.packed();
        records.retain(|record| record.kind == kind && record.contains(wanted.as_ref()));
        assert!(!records.is_empty());
        for record in records {
            let mut bytes = fs::read(&record.pack).unwrap();
            bytes[record.offset] ^= 1;
            fs::write(&record.pack, bytes).unwrap();
        }
    }

    /// The size of the vault's files, without those that have another name too.
    pub fn disk_use(&self) -> u64 {
        let metadata = self.stored("").into_iter().filter_map(|file| fs::metadata(file).ok());
        #[cfg(unix)]
        let metadata = metadata.filter(|metadata| std::os::unix::fs::MetadataExt::nlink(metadata) == 1);
        metadata.map(|metadata| metadata.len()).sum()
    }

    pub fn pass_hours(&self, hours: i64) {
        let millis = hours * 3_600_000;
        self.sql(&format!(
            "UPDATE checkpoints SET began = began - {millis}, ended = ended - {millis}, recovered = recovered - {millis};
             UPDATE caches SET used = used - {millis}; UPDATE retention SET ran = ran - {millis}"
        ).replace("- -", "+ "));
    }

    /// Closes the vault, lets `work` at its files, and opens it again.
    pub fn while_closed(&mut self, work: impl FnOnce(&Path)) {
        let elsewhere = Settings { data_dir: self.home.join(".elsewhere"), ..self.settings.clone() };
        self.vault = Vault::open(&elsewhere).unwrap();
        work(&self.vault_dir());
        self.vault = Vault::open(&self.settings).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_default()
    }

    pub fn stored(&self, area: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.vault_dir().join(area)).into_iter().flatten();
        entries.map(|entry| entry.into_path()).filter(|path| path.is_file()).collect()
    }

    /// Changes the index, to stand in for the passing of time.
    pub fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.vault_dir().join("index.sqlite")).unwrap().execute_batch(statements).unwrap();
    }

    /// Runs the real git in the workspace, and returns what it prints. The user's own config is shut out.
    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        let output = self.try_git(args);
        assert!(output.status.success(), "git {args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn try_git(&self, args: &str) -> std::process::Output {
        Command::new("git")
            .args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "init.defaultBranch=main"])
            .args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"])
            .args(shlex::split(args).unwrap())
            .current_dir(&self.workspace)
            .envs([("HOME", &self.home), ("XDG_CONFIG_HOME", &self.home)])
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output()
            .unwrap()
    }

    /// The forecast of a call that removes this file or folder, and so loses every file in it.
    pub fn removal(&self, name: &str) -> Forecast {
        let entries = walkdir::WalkDir::new(self.path(name)).sort_by_file_name().into_iter().flatten();
        let doomed_files = entries.map(|entry| entry.into_path()).filter(|path| path.is_file()).collect();
        Forecast { targets: vec![self.path(name)], doomed_files, only_deletes: true, ..Forecast::default() }
    }

    pub fn begin(&self, call: Call, forecast: &Forecast) -> Checkpoint {
        let request =
            Request { workspace: &self.workspace, user_dirs: &self.user_dirs, forecast, call, progress: SILENT };
        self.vault.checkpoint(request).unwrap()
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.begin(session("a"), &Forecast::default())
    }

    /// The receipt of a call that does `work`.
    pub fn call(&self, work: impl FnOnce()) -> Receipt {
        self.call_as(session("a"), work)
    }

    pub fn call_as(&self, call: Call, work: impl FnOnce()) -> Receipt {
        let checkpoint = self.begin(call, &Forecast::default());
        work();
        self.vault.finish(checkpoint).unwrap()
    }

    /// Starts a call that is known to change `named`, and with `is_complete` nothing else.
    pub fn declared(&self, call: Call, named: &[&str], is_complete: bool, background: bool) -> Checkpoint {
        let checkpoint = self.begin(call, &Forecast::default());
        let named = named.iter().map(|name| self.path(name)).collect();
        self.vault.declare(&checkpoint, &Intent { named, is_complete, background, ..Intent::default() }).unwrap();
        checkpoint
    }

    pub fn append(&self, name: &str, more: &str) {
        self.write(name, self.read(name) + more);
    }

    /// Runs git several times, with `; ` between the arguments of each.
    pub fn gits(&self, script: &str) {
        script.split("; ").for_each(|args| drop(self.git(args)));
    }

    pub fn rewind(&self, turns: u32) -> Applied {
        self.apply(self.vault.plan_rewind("a", turns, &Selection::default()).unwrap().expect("a turn stands").plan)
    }

    pub fn redo(&self) -> Applied {
        self.try_undo(self.vault.latest_take_back(&Query::default()).unwrap().unwrap().id, Selection::default())
    }

    /// What the file of a receipt's entry held before the call, if the vault still has that.
    pub fn earlier_bytes(&self, id: Id, entry: u32) -> Option<Vec<u8>> {
        let path = &self.vault.entries(id, &EntryQuery::default()).ok()?[entry as usize].path;
        match self.vault.contents(id.into(), path, usize::MAX).ok()? {
            Contents::File { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    pub fn latest_loss(&self) -> Option<Id> {
        self.vault.latest_loss(&Query::default()).unwrap().map(|record| record.id)
    }

    pub fn apply(&self, plan: Rollback) -> Applied {
        self.vault.apply(plan, Call::default(), SILENT).unwrap()
    }

    pub fn try_undo(&self, id: Id, selection: Selection) -> Applied {
        self.apply(self.vault.plan_undo(id, &selection).unwrap())
    }

    pub fn try_restore(&self, id: Id, selection: Selection) -> Applied {
        self.apply(self.vault.plan_restore(id, &selection).unwrap())
    }

    /// Undoes all of a receipt, and returns the receipt of that.
    #[track_caller]
    pub fn undo(&self, id: Id) -> Id {
        let applied = self.try_undo(id, Selection::default());
        assert_eq!(applied.skipped, []);
        applied.id.expect("there was something to undo")
    }

    #[track_caller]
    pub fn restore(&self, id: Id) -> Option<Id> {
        let applied = self.try_restore(id, Selection::default());
        assert_eq!(applied.skipped, []);
        applied.id
    }

    pub fn gap(&self, name: &str, reason: Reason) -> Gap {
        Gap { path: self.path(name), reason }
    }

    pub fn skipped(&self, name: &str, obstacle: Obstacle) -> Skipped {
        Skipped::new(self.path(name), obstacle)
    }
}
