//! Which file systems report every change. Those that are not known to, such as a network drive, are walked.

use std::path::Path;

#[cfg(target_os = "linux")]
pub fn reports_changes(dir: &Path) -> bool {
    const EXT: u32 = 0xEF53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683E;
    const F2FS: u32 = 0xF2F5_2010;
    const ZFS: u32 = 0x2FC1_2FC1;
    const BCACHEFS: u32 = 0xCA45_1A4E;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;
    let kind = rustix::fs::statfs(dir).map(|volume| volume.f_type as u32);
    matches!(kind, Ok(EXT | XFS | BTRFS | F2FS | ZFS | BCACHEFS | TMPFS | OVERLAY))
}

/// FSEvents orders events within one volume, and the cookies are in the temp folder.
#[cfg(all(unix, not(target_os = "linux")))]
pub fn reports_changes(dir: &Path) -> bool {
    let volume = |dir: &Path| crate::sys::identity(dir).ok().map(|identity| identity.volume);
    cfg!(target_os = "macos")
        && volume(dir).is_some_and(|own| Some(own) == volume(&base::paths::real(&std::env::temp_dir())))
}

/// A fixed disk with NTFS or ReFS. A watcher would keep a removable one from being ejected.
#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library tells neither a drive's type nor its file system")]
pub fn reports_changes(dir: &Path) -> bool {
    use std::os::windows::ffi::OsStrExt;
    use std::ptr::null_mut;

    use windows_sys::Win32::Storage::FileSystem::{GetDriveTypeW, GetVolumeInformationW};

    const DRIVE_FIXED: u32 = 3;
    let drive = dir.ancestors().last().unwrap_or(dir);
    let drive: Vec<u16> = drive.as_os_str().encode_wide().chain([0]).collect();
    let mut name = [0_u16; 64];
    let room = name.len() as u32;
    // SAFETY: `drive` ends in a zero, `room` is the length of `name`, and the other results may be declined.
    let is_fixed = unsafe {
        let none = null_mut();
        GetDriveTypeW(drive.as_ptr()) == DRIVE_FIXED
            && GetVolumeInformationW(drive.as_ptr(), null_mut(), 0, none, none, none, name.as_mut_ptr(), room) != 0
    };
    is_fixed && matches!(String::from_utf16_lossy(&name).trim_end_matches('\0'), "NTFS" | "ReFS")
}
