//! Taking a checkpoint, and what it promises.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use base::replaceable::{Replaceable, UserDirs};
use rusqlite::Connection;

use super::capture::{Capture, Captured, Mode};
use super::error::At;
use super::index::{self, Index};
use super::keep::Keeper;
use super::node::{Body, Digest, Key, Node};
use super::scope::{self, Scope};
use super::snapshot::Snapshot;
use super::store::{Content, WORKING_FILE};
use super::{Call, Error, Forecast, Id, Origin, Progress, Reason, Result, SILENT, Uncovered, Vault, sys};

const MAX_COMMAND_CHARS: usize = 4000;

pub struct Request<'a> {
    pub workspace: &'a Path,
    pub user_dirs: &'a UserDirs,
    pub forecast: &'a Forecast,
    pub call: Call,
    pub progress: Progress<'a>,
}

/// The state before a call that is still running. Dropping it leaves a checkpoint without a receipt.
pub struct Checkpoint {
    pub id: Id,
    /// Everything it looked at and does not hold. For a command's own stakes, ask [`Vault::coverage`].
    pub uncovered: Uncovered,
    pub(crate) subject: Subject,
    pub(crate) before: Digest,
    pub(crate) links: Vec<(PathBuf, Key)>,
    pub(crate) running: File,
}

/// What is captured before a call, and again after it.
pub(crate) struct Subject {
    pub workspace: PathBuf,
    pub user_dirs: UserDirs,
    pub scope: Scope,
    pub origin: Origin,
    /// The files and git directories whose content the command was measured to destroy.
    pub doomed: HashSet<PathBuf>,
}

impl Subject {
    pub fn of_paths(workspace: &Path, scope: Scope, origin: Origin) -> Self {
        let workspace = scope::resolve(&base::paths::real(workspace));
        Self { user_dirs: UserDirs::of_this_process(), workspace, scope, origin, doomed: HashSet::new() }
    }
}

/// The snapshots on both sides of a call.
pub(crate) struct Ended {
    pub before: Digest,
    pub after: Digest,
}

impl Vault {
    /// Keeps the workspace, its repository, and the command's targets elsewhere.
    pub fn checkpoint(&self, request: Request) -> Result<Checkpoint> {
        let workspace = scope::resolve(&base::paths::real(request.workspace));
        let replaceable = Replaceable::new(&self.settings.overrides, &workspace, request.user_dirs);
        let home = scope::resolve(&base::paths::real(&request.user_dirs.home));
        let scope = Scope::for_command(&workspace, &home, request.forecast, &replaceable);
        let doomed = request.forecast.doomed().cloned().collect();
        let subject =
            Subject { workspace, user_dirs: request.user_dirs.clone(), scope, origin: Origin::Workspace, doomed };
        self.require_enabled()?;
        self.begin(subject, request.call, request.progress)
    }

    /// Keeps only these absolute paths, folders with all that is in them. They need not exist: name what the call
    /// will create too. A file named here is kept even if it is regenerable; a dependency tree is not.
    pub fn checkpoint_paths(&self, workspace: &Path, paths: &[PathBuf], call: Call) -> Result<Checkpoint> {
        self.require_enabled()?;
        self.begin(Subject::of_paths(workspace, Scope::for_paths(paths), Origin::Paths), call, SILENT)
    }

    /// Brings a checkpoint up to date after a wait. Its id stays.
    pub fn refresh(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let index = self.index()?;
        let cache = Some(checkpoint.before);
        let (captured, ()) = self.capture(&index, &checkpoint.subject, Mode::Before, cache, SILENT, |sql, new| {
            let update =
                "UPDATE checkpoints SET began = ?, before = ?, files = ?, bytes = ?, uncovered = ? WHERE id = ?";
            let files = new.files as i64;
            let bytes = new.bytes as i64;
            let uncovered = index::json(&new.uncovered);
            sql.execute(update, (index::now(), new.top, files, bytes, uncovered, checkpoint.id))?;
            Ok(())
        })?;
        drop_links(&index, checkpoint.links.iter().map(|(_, key)| *key))?;
        (checkpoint.before, checkpoint.uncovered) = (captured.top, captured.uncovered);
        checkpoint.links = captured.links;
        Ok(())
    }

    /// Removes the checkpoint of a call that was refused, and so never ran.
    pub fn discard(&self, checkpoint: Checkpoint) -> Result<()> {
        let index = self.index()?;
        index.sql().execute("DELETE FROM checkpoints WHERE id = ?", [checkpoint.id])?;
        self.release(checkpoint.id, checkpoint.running);
        drop_links(&index, checkpoint.links.iter().map(|(_, key)| *key))
    }

    /// The part of a command's stakes and remote effects that undo would not bring back. Empty means covered. It
    /// says nothing of the unresolved targets of an `unsure` command.
    pub fn coverage(&self, checkpoint: &Checkpoint, forecast: &Forecast) -> Result<Uncovered> {
        let index = self.index()?;
        let content = Content::new(&index)?;
        let mut snapshot = Snapshot::new(&index, index.snapshots(checkpoint.id)?.0);
        let lacks = |path: &Path, node: &Node| match node.body {
            Body::Linked(..) if !forecast.only_deletes => Some(Reason::LinkedOnly),
            _ => content.lacks(path, node),
        };
        let mut uncovered = Uncovered::default();
        let mut named = HashSet::new();
        let mut add = |path: &Path, reason: Option<Reason>| {
            if let Some(reason) = reason.filter(|_| named.insert(path.to_owned())) {
                uncovered.add(path, reason);
            }
        };
        for subject in &forecast.remote {
            add(subject, Some(Reason::Remote));
        }
        for path in &forecast.doomed_files {
            add(path, snapshot.locate(path)?.map_or_else(Some, |node| lacks(path, &node)));
        }
        for tree in forecast.doomed_repositories.iter().chain(&forecast.unmeasured_trees) {
            add(tree, snapshot.locate(tree)?.err().filter(|reason| *reason != Reason::Regenerable));
            snapshot.visit(tree, &mut |path, node| add(path, node.gap().and_then(|_| lacks(path, node))))?;
        }
        Ok(uncovered)
    }

    fn require_enabled(&self) -> Result<()> {
        if self.settings.enabled { Ok(()) } else { Err(Error::Disabled) }
    }

    pub(crate) fn begin(&self, subject: Subject, mut call: Call, progress: Progress) -> Result<Checkpoint> {
        call.command = call.command.map(|command| command.chars().take(MAX_COMMAND_CHARS).collect());
        let index = self.index()?;
        let mode = if subject.origin.gives_back() { Mode::Safety } else { Mode::Before };
        if mode == Mode::Before {
            self.make_room(&index)?;
        }
        let began = index::now();
        let (captured, (id, running)) = self.capture(&index, &subject, mode, None, progress, |sql, new| {
            let insert = "INSERT INTO checkpoints
                (workspace, began, session, family, turn, files, bytes, before, origin, call, uncovered)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
            let workspace = index::path_blob(&subject.workspace);
            let family = call.root_session.as_ref();
            let origin = index::json(&subject.origin);
            let described = index::json(&call);
            let files = new.files as i64;
            let bytes = new.bytes as i64;
            let uncovered = index::json(&new.uncovered);
            let session = &call.session;
            let family = family.or(call.session.as_ref());
            let turn = call.turn;
            let row = (workspace, began, session, family, turn, files, bytes, new.top, origin, described, uncovered);
            sql.execute(insert, row)?;
            let id = sql.last_insert_rowid() as Id;
            Ok((id, self.mark_running(id)?))
        })?;
        let Captured { top: before, uncovered, links, .. } = captured;
        Ok(Checkpoint { id, uncovered, subject, before, links, running })
    }

    /// Looks at a checkpoint's paths again, records that its call has ended, and lets go of what it held in case.
    pub(crate) fn capture_after(&self, index: &Index, checkpoint: &Checkpoint) -> Result<Ended> {
        let id = checkpoint.id;
        let cache = Some(checkpoint.before);
        let (captured, ()) = self.capture(index, &checkpoint.subject, Mode::After, cache, SILENT, |sql, new| {
            sql.execute("UPDATE checkpoints SET after = ?, ended = ? WHERE id = ?", (new.top, index::now(), id))?;
            Ok(())
        })?;
        // `forget` may have rewritten it meanwhile.
        let (before, _) = index.snapshots(id)?;
        drop_needless_links(index, checkpoint, before, captured.top)?;
        Ok(Ended { before, after: captured.top })
    }

    /// Takes a snapshot, and commits it with whatever `record` writes. `cache` defaults to the workspace's latest.
    pub(crate) fn capture<T>(
        &self,
        index: &Index,
        subject: &Subject,
        mode: Mode,
        cache: Option<Digest>,
        progress: Progress,
        record: impl FnOnce(&Connection, &Captured) -> Result<T>,
    ) -> Result<(Captured, T)> {
        let began = Instant::now();
        let limits = &self.settings;
        let _shared = self.share()?;
        let store = self.store_for(index, &subject.workspace)?;
        let workspace = index::path_blob(&subject.workspace);
        let store_dir = index::path_blob(&store.0);
        let query = "SELECT snapshot FROM caches WHERE workspace = ? AND store = ?";
        let latest = index.rows(query, (&workspace, &store_dir), |row| row.get(0))?.pop();
        // If this is left behind, so are objects that the index has not counted.
        let unfinished = store.stage().and_then(|marker| File::create(&marker).map(|_| marker)).at(&store.0)?;

        let giving_back = subject.origin.gives_back();
        let keeper = Keeper {
            quota_room: if giving_back { u64::MAX } else { limits.quota.saturating_sub(used_bytes(index)?) },
            disk_room: fs4::available_space(&store.0).map_or(u64::MAX, |free| free.saturating_sub(limits.min_free)),
            max_file: limits.max_file,
            rewrite: mode == Mode::Safety,
            added: 0.into(),
            store,
        };
        let capture = Capture {
            index,
            scope: &subject.scope,
            mode,
            limits,
            replaceable: Replaceable::new(&self.settings.overrides, &subject.workspace, &subject.user_dirs),
            workspace: &subject.workspace,
            vault_dir: &self.dir,
            keeps_named: subject.origin != Origin::Workspace,
            keeper,
            began,
            budget: (!giving_back).then_some(limits.budget),
            progress,
        };
        let sealing = capture.run(cache.or(latest.filter(|_| subject.origin == Origin::Workspace)));

        let mut sql = index.sql();
        let transaction = index::write(&mut sql)?;
        let captured = sealing.write(&transaction)?;
        let added = capture.keeper.added.into_inner() as i64;
        transaction.execute("UPDATE stores SET bytes = bytes + ? WHERE dir = ?", (added, &store_dir))?;
        if subject.origin == Origin::Workspace {
            let row = (workspace, store_dir, captured.top, index::now());
            transaction.execute("INSERT OR REPLACE INTO caches VALUES (?, ?, ?, ?)", row)?;
        }
        let recorded = record(&transaction, &captured)?;
        transaction.commit()?;
        drop(unfinished);
        Ok((captured, recorded))
    }

    pub(crate) fn release(&self, id: Id, running: File) {
        drop(running);
        // Retention removes a marker that stays.
        let _ = fs::remove_file(self.running_marker(id));
    }
}

/// The stores' content and the index.
pub(crate) fn used_bytes(index: &Index) -> Result<u64> {
    let query =
        "SELECT (SELECT coalesce(sum(bytes), 0) FROM stores) + (page_count - freelist_count) * page_size AS used
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Ok(index.sql().query_row(query, [], |row| index::get_count(row, "used"))?)
}

pub(crate) fn drop_links(index: &Index, keys: impl Iterator<Item = Key>) -> Result<()> {
    let stores = index.stores()?;
    for link in keys.flat_map(|key| stores.iter().map(move |store| store.link(key, WORKING_FILE))) {
        // Only one store has it, and retention removes one that stays.
        let _ = sys::remove(&link);
    }
    Ok(())
}

/// A provisional link is of no use once its file has survived the call or been overwritten in place.
fn drop_needless_links(index: &Index, checkpoint: &Checkpoint, before: Digest, after: Digest) -> Result<()> {
    let mut earlier = Snapshot::new(index, before);
    let mut later = Snapshot::new(index, after);
    let mut needless = Vec::new();
    for (path, key) in &checkpoint.links {
        let file_id = |node: Option<Node>| node.map(|node| node.stat.file_id);
        needless.extend((file_id(earlier.get(path)?) == file_id(later.get(path)?)).then_some(*key));
    }
    drop_links(index, needless.into_iter())
}
