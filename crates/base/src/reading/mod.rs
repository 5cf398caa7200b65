//! Reads the user's files and disturbs nothing: no cloud file is downloaded, and no lock of this process is dropped.

#[cfg(unix)]
pub mod descriptors;

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Deref;
use std::path::Path;

use crate::paths::verbatim;

/// A file that is open for reading. Dropping it leaves the POSIX locks of this process as they are.
pub struct Reader(Option<File>);

/// Follows links. A cloud file that is not on this disk is refused.
pub fn open(path: &Path) -> io::Result<Reader> {
    if is_placeholder(&fs::metadata(verbatim(path))?) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    open_with(path, || File::open(verbatim(path)))
}

/// For a caller that knows what is at `path`, and has its own way to open it for reading.
pub fn open_with(path: &Path, open: impl FnOnce() -> io::Result<File>) -> io::Result<Reader> {
    #[cfg(unix)]
    if let Some(file) = descriptors::reuse(path) {
        return Ok(Reader(Some(file)));
    }
    #[cfg(windows)]
    let _ = path; // Locks belong to a handle there, so none is ever kept for reuse.
    open().map(|file| Reader(Some(file)))
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (&*open(path)?).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether reading it would download it.
#[cfg(windows)]
pub fn is_placeholder(metadata: &Metadata) -> bool {
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS, FILE_ATTRIBUTE_RECALL_ON_OPEN,
    };
    let in_the_cloud = FILE_ATTRIBUTE_OFFLINE | FILE_ATTRIBUTE_RECALL_ON_OPEN | FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS;
    std::os::windows::fs::MetadataExt::file_attributes(metadata) & in_the_cloud != 0
}

/// Whether reading it would download it.
#[cfg(target_os = "macos")]
pub fn is_placeholder(metadata: &Metadata) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(metadata) & SF_DATALESS != 0
}

/// Whether reading it would download it.
#[cfg(not(any(windows, target_os = "macos")))]
pub fn is_placeholder(_: &Metadata) -> bool {
    false
}

impl Deref for Reader {
    type Target = File;

    fn deref(&self) -> &File {
        self.0.as_ref().expect("only dropping takes the file")
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&**self).read(buffer)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        (&**self).seek(to)
    }
}

#[cfg(unix)]
impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(file) = self.0.take() {
            descriptors::close(file);
        }
    }
}
