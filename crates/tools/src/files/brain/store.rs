//! Reads a file and puts new content in its place. Every failure leaves the old content.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read};

use bytesize::ByteSize;
use jiff::ZonedDateTime;
use sha2::{Digest, Sha256};

use super::lock::{companion, lock_file};
use crate::files::failure;
use crate::files::folder::{Folder, Identity, Open, Stamp, copy_attributes};
use crate::files::verify::fill_with;

pub const MAX_FILE_BYTES: u64 = 256 << 20;
const BACKUP_MARK: &str = ".bak-";
const MAX_NAME_BYTES: usize = 255;
const LONGEST_SUFFIX_BYTES: usize = ".bak-20260101-120000-1767268800000".len();
const NUMBERED_BACKUPS: u32 = 50;

/// The file as we found it.
pub struct Original {
    pub bytes: Vec<u8>,
    /// It has several hard links, which replacing it would split.
    pub is_shared: bool,
    stamp: Stamp,
}

/// A name in an open folder. Whoever changes it holds its lock.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub folder: &'a Folder,
    pub name: &'a OsStr,
}

impl Slot<'_> {
    pub fn open(self, how: Open) -> io::Result<Option<File>> {
        let Some(metadata) = self.folder.find(self.name)? else { return Ok(None) };
        let path = self.folder.path_of(self.name);
        if metadata.is_dir() {
            return Err(io::Error::new(ErrorKind::IsADirectory, text!(brain::is_folder, path = path)));
        }
        if !metadata.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, text!(files::special_file)));
        }
        check_size(metadata.len(), MAX_FILE_BYTES)?;
        let file = self.folder.file(self.name, how)?;
        // Writers that come by its other names hold other locks. On Windows this one would shut out readers too.
        if cfg!(unix) && how == Open::Update && Identity::of(&file)?.links > 1 {
            lock_file(&file)?;
        }
        Ok(Some(file))
    }

    pub fn read(self, mut file: &File) -> io::Result<Original> {
        let stamp = Stamp::of(&self.folder.stat(self.name)?);
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Original { bytes, is_shared: Identity::of(file)?.links > 1, stamp })
    }

    /// Clears away what a killed writer left: its draft, and a backup that is still the file itself.
    pub fn recover(self) -> io::Result<()> {
        if self.folder.remove_file(&self.draft()).is_err() {
            return Ok(());
        }
        let id_of = |name: &OsStr| Some(Identity::of(&self.folder.file(name, Open::Read).ok()?).ok()?.id);
        let (Some(id), prefix) = (id_of(self.name), self.suffixed(BACKUP_MARK)) else { return Ok(()) };
        let is_backup = |name: &&OsString| name.as_encoded_bytes().starts_with(prefix.as_encoded_bytes());
        let names = self.folder.names()?;
        names
            .iter()
            .filter(is_backup)
            .filter(|name| id_of(name) == Some(id))
            .try_for_each(|n| self.folder.remove_file(n))
    }

    pub fn free_backup_name(self) -> OsString {
        let now = ZonedDateTime::now();
        let stamp = now.strftime("%Y%m%d-%H%M%S").to_string();
        let numbered = (2..=NUMBERED_BACKUPS).map(|number| format!("{stamp}-{number}"));
        let by_epoch = (now.timestamp().as_millisecond()..).map(|millis| format!("{stamp}-{millis}"));
        let endings = [stamp.clone()].into_iter().chain(numbered).chain(by_epoch);
        let mut names = endings.map(|ending| self.suffixed(&format!("{BACKUP_MARK}{ending}")));
        names.find(|name| self.folder.stat(name).is_err()).unwrap_or_default()
    }

    /// Writes a file that no backup is wanted of, since it is new or our own.
    pub fn put(self, content: [&[u8]; 3]) -> io::Result<()> {
        let draft = self.draft();
        self.write_draft(content, None)?;
        self.removing_on_failure(&draft, self.folder.rename(&draft, self.folder, self.name))
    }

    pub fn write_draft(self, content: [&[u8]; 3], like: Option<&File>) -> io::Result<()> {
        self.write_new(&self.draft(), content, like)
    }

    /// Puts the draft in the place of `file`, whose content ends up under the name `backup`.
    pub fn swap_in_draft(self, file: File, old: &Original, backup: &OsStr) -> io::Result<()> {
        let draft = self.draft();
        // The old file itself becomes the backup, which costs neither time nor space. FAT has no hard links.
        let back_up = || {
            let linked = self.folder.hard_link(self.name, self.folder, backup);
            linked.or_else(|_| self.write_new(backup, [&old.bytes, &[], &[]], Some(&file)))
        };
        let backed_up = self.check_unchanged(old).and_then(|()| back_up());
        drop(file);
        let swapped =
            backed_up.and_then(|()| self.folder.replace(&draft, self.name).inspect_err(|_| self.withdraw(backup)));
        self.removing_on_failure(&draft, swapped)?;
        // Retention orders backups by this time, and the old file's own may be any. The write stands without it.
        let _ = self.folder.file(backup, Open::Update).and_then(|old| old.set_modified(std::time::SystemTime::now()));
        Ok(())
    }

    /// For a file whose hard links must all get the new content. A failure is rolled back.
    pub fn overwrite(self, file: &File, old: &Original, content: [&[u8]; 3], backup: &OsStr) -> io::Result<()> {
        let old_content = [&old.bytes[..], &[], &[]];
        self.write_new(backup, old_content, Some(file))?;
        self.removing_on_failure(backup, self.check_unchanged(old))?;
        let Err(error) = fill_with(file, content) else { return Ok(()) };
        if fill_with(file, old_content).is_ok() {
            return self.removing_on_failure(backup, Err(error));
        }
        let cause = failure::explain(&error);
        let backup = self.folder.path_of(backup);
        Err(io::Error::new(error.kind(), text!(brain::rollback_failed, cause = cause, backup = backup)))
    }

    /// Takes back the backup of a failed swap. If Windows already took the file away, the backup is all there is.
    fn withdraw(self, backup: &OsStr) {
        let _ = match self.folder.stat(self.name) {
            Ok(_) => self.folder.remove_file(backup),
            Err(_) => self.folder.rename(backup, self.folder, self.name),
        };
    }

    /// An editor does not ask for our lock.
    fn check_unchanged(self, old: &Original) -> io::Result<()> {
        match Stamp::of(&self.folder.stat(self.name)?) == old.stamp {
            true => Ok(()),
            false => Err(io::Error::new(ErrorKind::ResourceBusy, text!(brain::changed_meanwhile))),
        }
    }

    fn write_new(self, name: &OsStr, content: [&[u8]; 3], like: Option<&File>) -> io::Result<()> {
        let file = self.folder.file(name, Open::New)?;
        let written = like.map_or(Ok(()), |like| copy_attributes(like, &file)).and_then(|()| fill_with(&file, content));
        drop(file);
        self.removing_on_failure(name, written)
    }

    fn removing_on_failure(self, name: &OsStr, result: io::Result<()>) -> io::Result<()> {
        result.inspect_err(|_| drop(self.folder.remove_file(name)))
    }

    fn draft(self) -> OsString {
        companion(self.name, "draft")
    }

    /// A name that leaves no room for the suffix is cut short, and a hash keeps it apart from its like.
    fn suffixed(self, suffix: &str) -> OsString {
        let name = self.name.to_string_lossy();
        let length = if cfg!(windows) { name.encode_utf16().count() } else { self.name.len() };
        if length + LONGEST_SUFFIX_BYTES <= MAX_NAME_BYTES {
            return [self.name, suffix.as_ref()].into_iter().collect();
        }
        let hash = format!("~{}", hex::encode(&Sha256::digest(name.as_bytes())[..4]));
        let start = &name[..name.floor_char_boundary(MAX_NAME_BYTES - LONGEST_SUFFIX_BYTES - hash.len())];
        format!("{start}{hash}{suffix}").into()
    }
}

pub fn check_size(size: u64, limit: u64) -> io::Result<()> {
    let too_large = || text!(brain::too_large, size = ByteSize(size), limit = ByteSize(limit));
    if size > limit { Err(io::Error::new(ErrorKind::FileTooLarge, too_large())) } else { Ok(()) }
}
