//! The standard library shows neither a file's id nor its change time, and sets no ACL.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::mem::offset_of;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr, slice};

use base::paths::verbatim;
use base::reading::{self, Reader};
use windows_sys::Win32::Foundation::{ERROR_FILE_NOT_FOUND, ERROR_NO_MORE_FILES, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Security::Authorization::{SE_FILE_OBJECT, SetNamedSecurityInfoW};
use windows_sys::Win32::Security::{
    ACL, ACL_REVISION, AddAccessAllowedAceEx, CONTAINER_INHERIT_ACE, DACL_SECURITY_INFORMATION, GetTokenInformation,
    InitializeAcl, OBJECT_INHERIT_ACE, PROTECTED_DACL_SECURITY_INFORMATION, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{Found, Identity, Kind, LinkKind, Stat};

/// The mode of a file that a plan makes up.
pub const PLAIN_MODE: u32 = 0;
const KEPT_ATTRIBUTES: u32 = FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM;
const IN_THE_CLOUD: u32 = FILE_ATTRIBUTE_OFFLINE | FILE_ATTRIBUTE_RECALL_ON_OPEN | FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS;
const TAG_JUNCTION: u32 = 0xA000_0003;
const TAG_SYMLINK: u32 = 0xA000_000C;
/// Set in the tag of every reparse point that stands for another path.
const TAG_SURROGATE: u32 = 0x2000_0000;
const FSCTL_SET_SPARSE: u32 = 0x0009_00C4;
const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;

/// WTF-8: UTF-8 in which a lone surrogate is written like any other code point.
pub fn encode(name: &OsStr) -> Cow<'_, [u8]> {
    if let Some(text) = name.to_str() {
        return text.as_bytes().into();
    }
    let bytes =
        char::decode_utf16(name.encode_wide()).flat_map(|unit| match unit.map_err(|e| e.unpaired_surrogate()) {
            Ok(character) => character.to_string().into_bytes(),
            Err(lone) => vec![0xED, 0x80 | (lone >> 6 & 0x3F) as u8, 0x80 | (lone & 0x3F) as u8],
        });
    bytes.collect()
}

pub fn decode(mut bytes: &[u8]) -> OsString {
    let mut name = OsString::new();
    while let Some(chunk) = bytes.utf8_chunks().next() {
        name.push(chunk.valid());
        let Some(([_, high, low], rest)) = bytes[chunk.valid().len()..].split_first_chunk() else { break };
        name.push(OsString::from_wide(&[0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F)]));
        bytes = rest;
    }
    name
}

fn handle(path: &Path, access: u32) -> io::Result<File> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    File::options().access_mode(access).custom_flags(flags).open(verbatim(path))
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn wide(path: &Path) -> Vec<u16> {
    verbatim(path).as_os_str().encode_wide().chain([0]).collect()
}

/// `T` must be plain integers, of the layout that `class` fills in.
fn query<T>(file: &File, class: FILE_INFO_BY_HANDLE_CLASS, into: &mut T) -> io::Result<()> {
    // SAFETY: the handle is open, and the size is that of the buffer.
    check(unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), class, ptr::from_mut(into).cast(), size_of::<T>() as u32)
    })
}

fn information(file: &File) -> io::Result<BY_HANDLE_FILE_INFORMATION> {
    let mut information = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the buffer has the type that the call fills in.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut information) })?;
    Ok(information)
}

pub fn look(path: &Path) -> io::Result<Found> {
    look_at(&handle(path, FILE_READ_ATTRIBUTES)?)
}

pub fn look_at(file: &File) -> io::Result<Found> {
    let mut basic = FILE_BASIC_INFO::default();
    let mut tag = FILE_ATTRIBUTE_TAG_INFO::default();
    query(file, FileBasicInfo, &mut basic)?;
    if basic.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 {
        query(file, FileAttributeTagInfo, &mut tag)?;
    }
    let information = information(file)?;
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let size = join(information.nFileSizeHigh, information.nFileSizeLow);
    let file_id = join(information.nFileIndexHigh, information.nFileIndexLow);
    Ok(found(basic.FileAttributes, tag.ReparseTag, size, [basic.LastWriteTime, basic.ChangeTime], file_id))
}

pub fn list(dir: &Path) -> io::Result<Vec<(OsString, Found)>> {
    let folder = File::options().read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(verbatim(dir))?;
    let mut entries = Vec::new();
    let mut buffer = Box::new([0_u64; 4096]);
    loop {
        match query(&folder, FileIdBothDirectoryInfo, &mut *buffer) {
            Err(error) if is(&error, ERROR_NO_MORE_FILES) || is(&error, ERROR_FILE_NOT_FOUND) => return Ok(entries),
            other => other?,
        }
        let mut cursor = buffer.as_ptr().cast::<u8>();
        loop {
            // SAFETY: the call left a chain of these records in the buffer, each followed by its name.
            let (entry, name) = unsafe {
                let entry = cursor.cast::<FILE_ID_BOTH_DIR_INFO>().read_unaligned();
                let name = cursor.add(offset_of!(FILE_ID_BOTH_DIR_INFO, FileName)).cast::<u16>();
                cursor = cursor.add(entry.NextEntryOffset as usize);
                (entry, OsString::from_wide(slice::from_raw_parts(name, entry.FileNameLength as usize / 2)))
            };
            if name != "." && name != ".." {
                // For a reparse point, `EaSize` holds its tag.
                let size = entry.EndOfFile as u64;
                let times = [entry.LastWriteTime, entry.ChangeTime];
                let listed = found(entry.FileAttributes, entry.EaSize, size, times, entry.FileId as u64);
                // A listing's attributes can differ from a handle's, which plans go by. Files get theirs when read.
                let marked_folder = listed.kind == Kind::Folder && listed.stat.mode != 0;
                // NTFS brings a listing up to date when a file is closed, so one that is being written shows as empty.
                let may_be_open = listed.kind == Kind::File && size == 0;
                let found =
                    if marked_folder || may_be_open { look(&dir.join(&name)).unwrap_or(listed) } else { listed };
                entries.push((name, found));
            }
            if entry.NextEntryOffset == 0 {
                break;
            }
        }
    }
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

fn found(attributes: u32, tag: u32, size: u64, times: [i64; 2], file_id: u64) -> Found {
    let folder = attributes & FILE_ATTRIBUTE_DIRECTORY != 0;
    let kind = match if attributes & FILE_ATTRIBUTE_REPARSE_POINT == 0 { 0 } else { tag } {
        TAG_JUNCTION => Kind::Link(LinkKind::Junction),
        TAG_SYMLINK if folder => Kind::Link(LinkKind::SymbolicFolder),
        TAG_SYMLINK => Kind::Link(LinkKind::Symbolic),
        tag if tag & TAG_SURROGATE != 0 => Kind::Special,
        // Listing a cloud folder fetches names only.
        _ if folder => Kind::Folder,
        _ if attributes & IN_THE_CLOUD != 0 => Kind::Placeholder { folder },
        _ => Kind::File,
    };
    // FAT has no change time, and gives 0.
    let nanos = |ticks: i64| if ticks == 0 { 0 } else { ticks.saturating_sub(TICKS_BEFORE_1970).saturating_mul(100) };
    let [modified, changed] = times.map(nanos);
    Found { kind, stat: Stat { size, modified, changed, file_id, mode: attributes & KEPT_ATTRIBUTES } }
}

pub fn identity(path: &Path) -> io::Result<Identity> {
    let information = information(&handle(path, FILE_READ_ATTRIBUTES)?)?;
    Ok(Identity { volume: information.dwVolumeSerialNumber.into(), links: information.nNumberOfLinks.into() })
}

pub fn open(path: &Path) -> io::Result<Reader> {
    reading::open_with(path, || File::open(verbatim(path)))
}

/// The bytes that a file takes on the disk, if it has holes.
pub fn sparse_size(file: &File) -> Option<u64> {
    let mut standard = FILE_STANDARD_INFO::default();
    let is_sparse = information(file).ok()?.dwFileAttributes & FILE_ATTRIBUTE_SPARSE_FILE != 0;
    (is_sparse && query(file, FileStandardInfo, &mut standard).is_ok()).then_some(standard.AllocationSize as u64)
}

/// Lets what is skipped in writing `file` stay a hole.
pub fn allow_holes(file: &File) -> io::Result<()> {
    let mut returned = 0;
    let handle = file.as_raw_handle();
    // SAFETY: the handle is open, and without an input buffer the call sets the flag.
    check(unsafe {
        DeviceIoControl(handle, FSCTL_SET_SPARSE, ptr::null(), 0, ptr::null_mut(), 0, &mut returned, ptr::null_mut())
    })
}

/// Makes the names in a folder durable. NTFS logs them in order, and flushing any later file writes that log.
pub fn sync_folder(_dir: &Path) -> io::Result<()> {
    Ok(())
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    // SAFETY: the name ends in a zero, and outlives the call.
    check(unsafe { SetFileAttributesW(wide(path).as_ptr(), mode | FILE_ATTRIBUTE_NORMAL) })
}

/// The mode under which its owner can add to a folder.
pub fn writable_folder(mode: u32) -> u32 {
    mode
}

pub fn make_link(path: &Path, kind: LinkKind, target: &Path) -> io::Result<()> {
    match kind {
        LinkKind::Symbolic => symlink_file(target, verbatim(path)),
        LinkKind::SymbolicFolder => symlink_dir(target, verbatim(path)),
        LinkKind::Junction => junction::create(dunce::simplified(target), path),
    }
}

/// Removes a file or a link.
pub fn remove(path: &Path) -> io::Result<()> {
    match look(path)?.kind {
        Kind::Link(LinkKind::Junction | LinkKind::SymbolicFolder) => fs::remove_dir(verbatim(path)),
        _ => despite_read_only(path, || fs::remove_file(verbatim(path))),
    }
}

/// Replaces a file or a link.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    despite_read_only(to, || fs::rename(verbatim(from), verbatim(to)))
}

fn despite_read_only(path: &Path, work: impl Fn() -> io::Result<()>) -> io::Result<()> {
    work().or_else(|error| match look(path) {
        Ok(Found { stat: Stat { mode, .. }, .. }) if mode & FILE_ATTRIBUTE_READONLY != 0 => {
            set_mode(path, mode & !FILE_ATTRIBUTE_READONLY)?;
            work().or_else(|error| set_mode(path, mode).and(Err(error)))
        }
        _ => Err(error),
    })
}

/// Shuts everyone else out of a folder, and of all that is made in it.
pub fn make_private(dir: &Path) -> io::Result<()> {
    let mut user = [0_u64; 32];
    let mut acl = [0_u64; 32];
    let mut token = ptr::null_mut();
    let mut length = 0;
    let size = size_of_val(&acl) as u32;
    let acl = acl.as_mut_ptr().cast::<ACL>();
    // SAFETY: both buffers are aligned, outlive the calls, and are larger than any SID with its header.
    let status = unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, user.as_mut_ptr().cast(), size, &mut length))?;
        let sid = user.as_ptr().cast::<TOKEN_USER>().read().User.Sid;
        check(InitializeAcl(acl, size, ACL_REVISION))?;
        let inherited = OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE;
        check(AddAccessAllowedAceEx(acl, ACL_REVISION, inherited, FILE_ALL_ACCESS, sid))?;
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        let none = ptr::null_mut();
        SetNamedSecurityInfoW(wide(dir).as_ptr(), SE_FILE_OBJECT, parts, none, none, acl, ptr::null())
    };
    if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status as i32)) }
}

/// Whether another process has a database open.
pub fn in_use(path: &Path) -> bool {
    File::options()
        .read(true)
        .share_mode(0)
        .open(verbatim(path))
        .is_err_and(|error| is(&error, ERROR_SHARING_VIOLATION))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_time_that_the_disk_does_not_keep_is_zero() {
        assert_eq!(found(0, 0, 1, [TICKS_BEFORE_1970 + 1, 0], 1).stat.changed, 0);
    }

    #[test]
    fn a_name_with_a_lone_surrogate_survives_a_round_trip() {
        let name = OsString::from_wide(&[0x61, 0xD800, 0x4E2D, 0xD83D, 0xDE00, 0xDFFF]);
        assert_eq!(decode(&encode(&name)), name);
    }
}
