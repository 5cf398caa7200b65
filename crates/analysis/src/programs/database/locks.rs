//! Has SQLite open and close files as `base::reading` does, so that counting rows drops no lock of DSH's process.

// SQLite's system calls can be replaced only through its C interface.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint};
use std::fs::File;
use std::mem::transmute;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::sync::Once;

use base::reading::descriptors;
use rusqlite::ffi;

type SystemCall = unsafe extern "C" fn();
type Open = unsafe extern "C" fn(*const c_char, c_int, c_int) -> c_int;
type Close = unsafe extern "C" fn(c_int) -> c_int;

pub fn preserve() {
    static REPLACED: Once = Once::new();
    // SAFETY: all of SQLite's Unix file systems share one table of calls, and both have the signatures that it lists.
    REPLACED.call_once(|| unsafe {
        let system = ffi::sqlite3_vfs_find(c"unix".as_ptr());
        if let Some(replace) = system.as_ref().and_then(|system| system.xSetSystemCall) {
            replace(system, c"open".as_ptr(), Some(transmute::<Open, SystemCall>(open)));
            replace(system, c"close".as_ptr(), Some(transmute::<Close, SystemCall>(close)));
        }
    });
}

unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: SQLite passes a string that ends in a zero.
    let name = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
    let only_reads = flags & libc::O_ACCMODE == libc::O_RDONLY;
    match only_reads.then(|| descriptors::reuse(name.as_ref())).flatten() {
        Some(file) => file.into_raw_fd(),
        // SAFETY: these are the arguments that SQLite would have passed.
        None => unsafe { libc::open(path, flags, mode as c_uint) },
    }
}

unsafe extern "C" fn close(descriptor: c_int) -> c_int {
    // SAFETY: SQLite gives up a descriptor that it owns.
    descriptors::close(unsafe { File::from_raw_fd(descriptor) });
    0
}
