//! One call of `brain_write`, once its path has passed the rules.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::{io, panic, thread};

use base::messages::{Text, one_line};
use base::sandbox::Mode;
use sha2::{Digest, Sha256};

use super::document::Document;
use super::lock::Lock;
use super::outcome::{Attempt, Code, Failure, Outcome, WriteMode, fenced};
use super::request::Request;
use super::store::{MAX_FILE_BYTES, Original, Slot, check_size};
use super::{Level, anchor};
use crate::files::ToolContext;
use crate::files::failure::Cause;
use crate::files::folder::{Folder, Open, optional, split};
use crate::files::keeping::PendingChange;

/// Nobody pastes more.
const MAX_BLOCK_BYTES: u64 = 4 << 20;

pub struct Job<'a> {
    pub request: &'a Request,
    pub path: &'a Path,
    pub caller: &'a ToolContext,
}

/// Why the file was not written.
enum Stop {
    Conflict(Box<Outcome>),
    Failed(Failure),
    Denied(io::Error),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        if Cause::of(&error) == Cause::Denied { Self::Denied(error) } else { Self::Failed(error.into()) }
    }
}

struct Edit<'a> {
    document: Document<'a>,
    range: Range<usize>,
    text: String,
}

impl Job<'_> {
    pub fn run(&self, level: Level) -> Result<Outcome, Failure> {
        let result = match level {
            Level::L2 => match self.write() {
                Err(Stop::Denied(_)) => self.hand_over(text!(brain::denied)),
                other => other,
            },
            Level::L1 => self.hand_over(text!(brain::limited)),
            Level::L0 => self.refuse(),
        };
        match result {
            Ok(outcome) => Ok(outcome),
            Err(Stop::Conflict(conflict)) => Ok(*conflict),
            Err(Stop::Failed(failure)) => Err(failure),
            Err(Stop::Denied(error)) => Err(error.into()),
        }
    }

    fn write(&self) -> Result<Outcome, Stop> {
        let (parent, name) = split(self.path);
        let existing = optional(Folder::open(parent))?;
        let folder = match existing {
            Some(folder) => folder,
            None => {
                // A call that is bound to fail leaves no folders behind.
                let Edit { document, range, text } = self.plan(None)?;
                document.splice(&range, &text).map_err(bad_encoding)?;
                Folder::create(parent)?
            }
        };
        let slot = Slot { folder: &folder, name };
        let _lock = Lock::acquire(&folder, name)?;
        slot.recover()?;
        let file = slot.open(Open::Update)?;
        let old = file.as_ref().map(|file| slot.read(file)).transpose()?;
        if old.as_ref().is_some_and(|old| old.is_shared) && self.caller.sandbox.is_confined() {
            return Err(Failure::outside(text!(brain::hard_linked, path = self.path)).into());
        }
        let Edit { document, range, text } = self.plan(old.as_ref())?;
        let splice = document.splice(&range, &text).map_err(bad_encoding)?;
        drop((document, text));
        let content = splice.pieces();
        let bytes = content.iter().map(|piece| piece.len() as u64).sum();
        check_size(bytes, MAX_FILE_BYTES)?;

        let (sha256, stored) = alongside(|| sha256_of(&content), || self.store(slot, file.zip(old.as_ref()), content));
        let (backup, undo_id) = stored?;
        Ok(Outcome::Written { attempt: self.attempt(Level::L2), bytes, sha256, backup, undo_id })
    }

    /// Returns the backup's path and the undo id.
    fn store(
        &self,
        slot: Slot,
        old: Option<(File, &Original)>,
        content: [&[u8]; 3],
    ) -> io::Result<(Option<String>, Option<u32>)> {
        let old = old.map(|(file, old)| (file, old, slot.free_backup_name()));
        let backup = old.as_ref().map(|(_, _, name)| slot.folder.path_of(name));
        let paths: Vec<_> = [self.path.to_owned()].into_iter().chain(backup.clone()).collect();
        let keep = || PendingChange::before(&format!("brain_write {}", self.path.display()), &paths, self.caller).ok();
        let kept = match old {
            Some((file, old, backup)) if old.is_shared => {
                let kept = keep();
                slot.overwrite(&file, old, content, &backup).map(|()| kept)?
            }
            Some((file, old, backup)) => {
                let (kept, drafted) = alongside(keep, || slot.write_draft(content, Some(&file)));
                drafted.and_then(|()| slot.swap_in_draft(file, old, &backup)).map(|()| kept)?
            }
            None => {
                let kept = keep();
                slot.put(content).map(|()| kept)?
            }
        };
        let undo_id = kept
            .and_then(PendingChange::finish)
            .filter(|receipt| receipt.uncovered.is_empty())
            .map(|receipt| receipt.id);
        Ok((backup.map(|path| path.to_string_lossy().into_owned()), undo_id))
    }

    fn hand_over(&self, reason: Text) -> Result<Outcome, Stop> {
        let old = self.peek()?;
        let Edit { document, range, text } = self.plan(old.as_ref())?;
        let whole = document.text_with(&range, &text);
        check_size(whole.len() as u64, MAX_BLOCK_BYTES)?;
        Ok(Outcome::Fallback {
            attempt: self.attempt(Level::L1),
            reason: reason.to_string(),
            suggestion: text!(brain::suggestion).to_string(),
            block: text!(brain::block, path = self.path, block = fenced(whole.trim_end())).to_string(),
        })
    }

    fn refuse(&self) -> Result<Outcome, Stop> {
        self.plan(self.peek()?.as_ref())?;
        let reason = match self.caller.sandbox.mode {
            Mode::ReadOnly => text!(files::read_only, path = self.path),
            _ => text!(brain::level_zero),
        };
        Err(Failure::new(Code::Ereadonly, reason).into())
    }

    /// Reads the file without leaving a trace.
    fn peek(&self) -> io::Result<Option<Original>> {
        let (parent, name) = split(self.path);
        let Some(folder) = optional(Folder::open(parent))? else { return Ok(None) };
        let slot = Slot { folder: &folder, name };
        slot.open(Open::Read)?.map(|file| slot.read(&file)).transpose()
    }

    fn plan<'a>(&self, old: Option<&'a Original>) -> Result<Edit<'a>, Stop> {
        let Request { anchor, text, encoding, .. } = self.request;
        self.check_hash(old)?;
        let document = match old {
            Some(old) => Document::read(&old.bytes, *encoding),
            None if anchor.is_none() => Document::blank(*encoding),
            None => return Err(Failure::new(Code::NotFound, text!(brain::not_found)).into()),
        };
        let document = document.map_err(bad_encoding)?;
        let range = match anchor {
            Some(anchor) => anchor::find(&document.text, anchor)?,
            None => 0..document.text.len(),
        };
        Ok(Edit { text: document.fit(&range, text), document, range })
    }

    fn check_hash(&self, old: Option<&Original>) -> Result<(), Stop> {
        let Some(expected) = self.request.expected_sha256.clone() else { return Ok(()) };
        let actual = old.map_or_else(|| "missing".to_owned(), |old| sha256_of(&[&old.bytes]));
        if actual == expected {
            return Ok(());
        }
        let message = text!(brain::conflict, path = self.path, expected = one_line(&expected), actual = actual);
        let path = self.path.to_string_lossy().into_owned();
        Err(Stop::Conflict(Box::new(Outcome::Conflict { path, expected, actual, message: message.to_string() })))
    }

    fn attempt(&self, level: Level) -> Attempt {
        Attempt {
            mode: if self.request.anchor.is_some() { WriteMode::Anchor } else { WriteMode::Full },
            path: self.path.to_string_lossy().into_owned(),
            level: level as u8,
            level_name: level.name().to_owned(),
            note: self.request.reason.clone(),
        }
    }
}

/// Runs `aside` on another thread while `work` waits for the disk.
fn alongside<A: Send, B>(aside: impl FnOnce() -> A + Send, work: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let running = scope.spawn(aside);
        let done = work();
        (running.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), done)
    })
}

fn bad_encoding(reason: Text) -> Failure {
    Failure::new(Code::BadEncoding, reason)
}

fn sha256_of(pieces: &[&[u8]]) -> String {
    hex::encode(pieces.iter().fold(Sha256::new(), Digest::chain_update).finalize())
}
