//! Moves an entry to another file system. The source goes only once a verified copy stands under the final name.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::remove::{Removal, check_depth};
use crate::files::folder::{Folder, Identity, Open, Stamp, copy_attributes, split};
use crate::files::{failure, verify};

pub fn move_across(from: &Folder, name: &OsStr, to: &Folder, new_name: &OsStr) -> io::Result<()> {
    let draft = spare_name();
    let mut copy = Copy::default();
    let copied = copy.entry(from, name, to, &draft, 0).and_then(|()| to.rename(&draft, to, new_name));
    copied.inspect_err(|_| drop(Removal::of(to, &draft)))?;
    let removal = Removal::unless(from, name, &|path, metadata| {
        (copy.stamps.get(path) != Some(&Stamp::of(metadata))).then(|| text!(files::changed_since_copy))
    });
    removal.leftovers().map_or(Ok(()), |left| Err(io::Error::other(text!(files::source_remains, leftovers = left))))
}

/// For something that is on its way to another name.
pub fn spare_name() -> OsString {
    format!(".safekeep-{:016x}.moving", fastrand::u64(..)).into()
}

#[derive(Default)]
struct Copy {
    /// Each source as it was just before it was copied.
    stamps: HashMap<PathBuf, Stamp>,
    /// The first copy of each file that has several hard links.
    shared: HashMap<(u64, u64), PathBuf>,
}

impl Copy {
    fn entry(&mut self, from: &Folder, name: &OsStr, to: &Folder, new_name: &OsStr, depth: usize) -> io::Result<()> {
        let path = from.path_of(name);
        let metadata = from.stat(name)?;
        if metadata.is_dir() {
            check_depth(depth)?;
            to.create_dir(new_name)?;
            let source = from.child(name)?;
            let target = to.child(new_name)?;
            source.names()?.iter().try_for_each(|entry| self.entry(&source, entry, &target, entry, depth + 1))?;
            // FAT and some network file systems have no modes.
            let _ = to.set_permissions(new_name, metadata.permissions());
            return Ok(());
        }
        let copied = match (metadata.is_symlink(), metadata.is_file()) {
            (true, _) => from.copy_link(name, to, new_name),
            (_, true) => self.file(from, name, to, new_name),
            _ => Err(io::Error::new(ErrorKind::InvalidInput, text!(files::special_file))),
        };
        copied.map_err(|error| if depth == 0 { error } else { io::Error::other(failure::at(&path)(error)) })?;
        self.stamps.insert(path, Stamp::of(&metadata));
        Ok(())
    }

    fn file(&mut self, from: &Folder, name: &OsStr, to: &Folder, new_name: &OsStr) -> io::Result<()> {
        let source = from.file(name, Open::Read)?;
        let identity = Identity::of(&source)?;
        if let Some((folder, first)) = self.shared.get(&identity.id).map(|first| split(first))
            && Folder::open(folder)?.hard_link(first, to, new_name).is_ok()
        {
            return Ok(());
        }
        let target = to.file(new_name, Open::New)?;
        copy_attributes(&source, &target)?;
        verify::fill_from(&target, &source)?;
        // The bytes are what matters, and some file systems refuse to set a time.
        let _ = source.metadata().and_then(|metadata| target.set_modified(metadata.modified()?));
        self.shared.extend((identity.links > 1).then(|| (identity.id, to.path_of(new_name))));
        Ok(())
    }
}
