//! Taking a checkpoint, and what it promises.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use base::replaceable::{Replaceable, UserDirs};
use rusqlite::{Connection, named_params};

use super::capture::{Capture, Mode};
use super::copier::Copier;
use super::copying::Captured;
use super::error::At;
use super::index::{self, Index, Loan};
use super::links::drop_links;
use super::node::{Body, Digest, Key, Node};
use super::scope::{self, Scope};
use super::snapshot::Snapshot;
use super::store::{Content, Writer};
use super::{
    Call, Error, Forecast, Id, Origin, Progress, Reason, Result, SILENT, Settings, Uncovered, Vault, database, journal,
    loan, locks, space,
};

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
    /// The command writes into no file that exists.
    pub only_deletes: bool,
    /// If its scope borrows anything.
    loan: Option<Loan>,
}

impl Subject {
    pub fn of_paths(workspace: &Path, scope: Scope, origin: Origin) -> Self {
        let workspace = scope::resolve(&base::paths::real(workspace));
        Self {
            user_dirs: UserDirs::of_this_process(),
            workspace,
            scope,
            origin,
            doomed: HashSet::new(),
            only_deletes: false,
            loan: None,
        }
    }

    pub fn of_command(settings: &Settings, workspace: &Path, user_dirs: &UserDirs, forecast: &Forecast) -> Self {
        let workspace = scope::resolve(&base::paths::real(workspace));
        let home = scope::resolve(&base::paths::real(&user_dirs.home));
        let replaceable = Replaceable::new(&settings.overrides, &workspace, user_dirs);
        let scope = Scope::for_command(&workspace, &home, forecast, &replaceable);
        let doomed = forecast.doomed().cloned().collect();
        let loan = scope.has_borrowed().then(|| fastrand::i64(..));
        Self {
            workspace,
            user_dirs: user_dirs.clone(),
            scope,
            origin: Origin::Workspace,
            doomed,
            only_deletes: forecast.only_deletes,
            loan,
        }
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
        self.require_enabled()?;
        let subject = Subject::of_command(&self.settings, request.workspace, request.user_dirs, request.forecast);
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
        let id = checkpoint.id;
        let (captured, ()) =
            self.capture(&index, &checkpoint.subject, Mode::Before, Some(id), SILENT, |sql, new| {
                let update = "UPDATE checkpoints SET began = :began, before = :before, files = :files, bytes = :bytes,
                uncovered = :uncovered WHERE id = :id";
                let row = named_params! {
                    ":began": index::now(),
                    ":before": new.top,
                    ":files": new.files as i64,
                    ":bytes": new.bytes as i64,
                    ":uncovered": index::json(&new.uncovered),
                    ":id": id,
                };
                Ok(sql.execute(update, row).map(drop)?)
            })?;
        journal::note_checkpoint(&index, id);
        drop_links(&index, checkpoint.links.iter().map(|(_, key)| *key))?;
        checkpoint.before = captured.top;
        checkpoint.uncovered = captured.uncovered;
        checkpoint.links = captured.links;
        Ok(())
    }

    /// Removes the checkpoint of a call that was refused, and so never ran.
    pub fn discard(&self, checkpoint: Checkpoint) -> Result<()> {
        let index = self.index()?;
        self.settle_loan(&index, &checkpoint)?;
        index.sql().execute("DELETE FROM checkpoints WHERE id = ?", [checkpoint.id])?;
        self.release(&index, checkpoint.id, checkpoint.running);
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
            let node = snapshot.locate(path)?;
            add(path, node.as_ref().map_or_else(|reason| Some(*reason), |node| lacks(path, node)));
            let may_be_database = node.is_ok_and(|node| database::has_whole_pages(&node));
            for journal in database::sidecars(path).filter(|sidecar| may_be_database && database::is_content(sidecar)) {
                add(&journal, snapshot.get(&journal)?.and_then(|node| lacks(&journal, &node)));
            }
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
            self.retain_if_overdue(&index);
        }
        let began = index::now();
        let (captured, (id, running)) = self.capture(&index, &subject, mode, None, progress, |sql, new| {
            let insert = "INSERT INTO checkpoints
                (workspace, began, session, family, turn, files, bytes, before, origin, call, uncovered) VALUES
                (:workspace, :began, :session, :family, :turn, :files, :bytes, :before, :origin, :call, :uncovered)";
            let row = named_params! {
                ":workspace": index::path_blob(&subject.workspace),
                ":began": began,
                ":session": call.session,
                ":family": call.root_session.as_ref().or(call.session.as_ref()),
                ":turn": call.turn,
                ":files": new.files as i64,
                ":bytes": new.bytes as i64,
                ":before": new.top,
                ":origin": index::json(&subject.origin),
                ":call": index::json(&call),
                ":uncovered": index::json(&new.uncovered),
            };
            sql.execute(insert, row)?;
            let id = sql.last_insert_rowid() as Id;
            Ok((id, self.mark_running(id)?))
        })?;
        journal::note_checkpoint(&index, id);
        let Captured { top: before, uncovered, links, .. } = captured;
        Ok(Checkpoint { id, uncovered, subject, before, links, running })
    }

    /// Looks at a checkpoint's paths again, records that its call has ended, and lets go of what it held in case.
    pub(crate) fn capture_after(&self, index: &Index, checkpoint: &Checkpoint) -> Result<Ended> {
        let id = checkpoint.id;
        let subject = &checkpoint.subject;
        let (captured, ()) = self.capture(index, subject, Mode::After, Some(id), SILENT, |sql, new| {
            sql.execute("UPDATE checkpoints SET after = ?, ended = ? WHERE id = ?", (new.top, index::now(), id))?;
            Ok(())
        })?;
        self.settle_links(index, checkpoint, captured.top)?;
        self.settle_loan(index, checkpoint)?;
        self.go_on_in_background(subject, &captured);
        // A loan, `forget` and retention rewrite snapshots.
        let (before, after) = index.snapshots(id)?;
        Ok(Ended { before, after: after.unwrap_or(captured.top) })
    }

    /// Takes a snapshot, and commits it with whatever `record` writes. Its stat cache is the `before` of `continued`,
    /// or else the workspace's latest snapshot. If files find no room, retention makes some and it tries again.
    pub(crate) fn capture<T>(
        &self,
        index: &Index,
        subject: &Subject,
        mode: Mode,
        continued: Option<Id>,
        progress: Progress,
        record: impl FnOnce(&Connection, &Captured) -> Result<T>,
    ) -> Result<(Captured, T)> {
        let is_call = subject.origin == Origin::Workspace && !mode.is_ahead();
        let _ahead_of_background = is_call.then(|| self.backlog.take_over(self.settings.budget / 2));
        let attempt = Attempt { vault: self, index, subject, mode, continued, progress };
        let mut record = Some(record);
        let mut may_make_room = true;
        loop {
            let (captured, recorded) = attempt.run(
                |sql, captured| {
                    let is_final = !may_make_room || captured.demand.is_empty();
                    record.take_if(|_| is_final).map(|record| record(sql, captured)).transpose()
                },
                may_make_room,
            )?;
            if let Some(recorded) = recorded {
                // Links are made and dropped around a call, and the background would have to read those files again.
                if mode == Mode::Before && captured.left.small == 0 {
                    self.go_on_in_background(subject, &captured);
                }
                return Ok((captured, recorded));
            }
            drop_links(index, captured.links.iter().map(|(_, key)| *key))?;
            self.make_room(index, &captured.demand);
            may_make_room = false;
        }
    }

    fn go_on_in_background(&self, subject: &Subject, captured: &Captured) {
        if subject.origin == Origin::Workspace && captured.left.small + captured.left.large > 0 {
            self.copy_ahead(&subject.workspace, &subject.user_dirs);
        }
    }

    fn settle_loan(&self, index: &Index, checkpoint: &Checkpoint) -> Result<()> {
        let Some(loan) = checkpoint.subject.loan else { return Ok(()) };
        let _in_use = self.use_content()?;
        loan::settle(index, checkpoint.id, &checkpoint.subject.scope, loan)
    }

    /// Ends a call, once its row is as it will stay.
    pub(crate) fn release(&self, index: &Index, id: Id, running: File) {
        journal::note_checkpoint(index, id);
        drop(running);
        // Retention removes a marker that stays.
        let _ = fs::remove_file(locks::running_marker(&self.dir, id));
    }
}

/// One go at a capture.
struct Attempt<'a> {
    vault: &'a Vault,
    index: &'a Index,
    subject: &'a Subject,
    mode: Mode,
    continued: Option<Id>,
    progress: Progress<'a>,
}

impl Attempt<'_> {
    /// While `may_make_room`, files that find none are left to ask again.
    fn run<T>(
        &self,
        record: impl FnOnce(&Connection, &Captured) -> Result<T>,
        may_make_room: bool,
    ) -> Result<(Captured, T)> {
        let Self { vault, index, subject, mode, .. } = *self;
        let limits = &vault.settings;
        let _in_use = vault.use_content()?;
        let store = index.store_for(&subject.workspace, limits)?;
        let workspace = index::path_blob(&subject.workspace);
        let store_dir = index::path_blob(&store.0);
        let is_workspace = subject.origin == Origin::Workspace;
        let query = "SELECT snapshot FROM caches WHERE workspace = ? AND store = ?";
        let cache = match self.continued {
            Some(id) => Some(index.snapshots(id)?.0),
            None if is_workspace => index.rows(query, (&workspace, &store_dir), |row| row.get("snapshot"))?.pop(),
            None => None,
        };
        // If this is left behind, so is content that the index has not counted.
        let unfinished = store.stage().and_then(|marker| File::create(&marker).map(|_| marker)).at(&store.0)?;

        let capture = Capture {
            index,
            scope: &subject.scope,
            mode,
            limits,
            replaceable: Replaceable::new(&limits.overrides, &subject.workspace, &subject.user_dirs),
            workspace: &subject.workspace,
            copies_named: !is_workspace,
            gives_back: subject.origin.gives_back(),
            may_make_room,
            copier: Copier::new(index, limits, store, subject.loan)?,
            backlog: &vault.backlog,
            is_resident: vault.this.is_some(),
            opening: vault.opening,
            // Waiting for retention must not use up the time for copying.
            began: Instant::now(),
            progress: self.progress,
        };
        let copier = &capture.copier;
        let elsewhere = (*copier.store() != index.default_store()).then(|| Writer::new(index, index.default_store()));
        let captured = capture.run(cache, elsewhere.as_ref().unwrap_or(&copier.writer))?;
        let has_grown = copier.writer.has_written();
        copier.sync()?;
        elsewhere.iter().try_for_each(Writer::sync)?;

        let work = |sql: &Connection| {
            [&copier.writer, &copier.borrower]
                .into_iter()
                .chain(&elsewhere)
                .try_for_each(|writer| writer.register(sql))?;
            if let added @ 1.. = copier.added_outside_packs.load(Relaxed) as i64 {
                sql.execute("UPDATE stores SET bytes = bytes + ? WHERE dir = ?", (added, &store_dir))?;
            }
            if is_workspace {
                // Since a call began, the background may have got further, or copies may have been given up or found
                // damaged. What the call took over from its own start must not undo that.
                let upsert =
                    "INSERT INTO caches (workspace, store, snapshot, used) SELECT :workspace, :store, :top, :now
                    WHERE :always OR EXISTS (SELECT 1 FROM caches WHERE workspace = :workspace AND snapshot = :cache)
                    ON CONFLICT DO UPDATE SET store = :store, snapshot = :top, used = :now";
                let row = named_params! {
                    ":workspace": workspace,
                    ":store": store_dir,
                    ":top": captured.top,
                    ":now": index::now(),
                    ":always": self.continued.is_none(),
                    ":cache": cache,
                };
                sql.prepare_cached(upsert)?.execute(row)?;
            }
            record(sql, &captured)
        };
        // Only a state before a call is a promise. The next of those makes the others durable too.
        let is_promise = matches!(mode, Mode::Before | Mode::Safety);
        let recorded = if is_promise { index.commit_durably(work) } else { index.commit(work) }?;
        drop(unfinished);
        if has_grown {
            space::keep_reserve(index.dir(), limits.quota);
        }
        Ok((captured, recorded))
    }
}
