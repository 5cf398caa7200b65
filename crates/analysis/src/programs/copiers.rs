//! Whether a program that copies, moves or packs files will do so as it is written.

use std::path::Path;

use crate::model::pattern::Pattern;
use crate::model::{Invocation, PROGRAMS, Word};
use crate::world::{Caveat, Kind, Links, World};

pub(super) fn caveat(world: &mut World, program: &str, call: &Invocation) -> Option<Caveat> {
    let copier = (!world.screening()).then(|| PROGRAMS.copier(program)).flatten()?;
    let selects = |word: &Word| {
        let matches = |option: &String| Pattern::new(option).ignoring_case(option.starts_with('/')).matches(word);
        word.starts_with(['-', '/', ':']) && copier.selects.iter().any(matches)
    };
    if call.args().iter().any(selects) {
        return Some(Caveat::Partial);
    }
    // A wrapper such as `sudo` may have more rights, and an unread program may have installed this one.
    let is_refused = matches!(program, "cp" | "mv" | "rsync") && world.call_depth == 1 && is_read_only(world, call);
    let is_missing = copier.optional && !world.ran_unknown && !is_installed(call);
    (is_refused || is_missing).then_some(Caveat::MayFail)
}

/// True where the search path is not known.
fn is_installed(call: &Invocation) -> bool {
    let name = call.words[0].as_str();
    let Some(folders) = call.process.env.get("PATH").filter(|path| path.is_known() && !name.contains(['/', '\\']))
    else {
        return true;
    };
    let has_it = |folder: &Path| ["", ".exe", ".cmd"].iter().any(|end| folder.join(format!("{name}{end}")).is_file());
    std::env::split_paths(folders.as_str()).any(|folder| has_it(&folder))
}

/// Whether the last argument is a place where nothing can be written.
fn is_read_only(world: &mut World, call: &Invocation) -> bool {
    let Some(target) = call.args().last().filter(|word| word.is_known()) else { return false };
    let target = world.find(&call.process, target, Links::Follow);
    let folder = target.path.ancestors().find(|path| world.disk.kind(path) == Kind::Dir);
    folder.is_some_and(|folder| !is_writable(folder))
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library cannot ask what a folder permits")]
fn is_writable(folder: &Path) -> bool {
    let Ok(path) = std::ffi::CString::new(folder.as_os_str().as_encoded_bytes()) else { return false };
    // SAFETY: the path ends in a zero and outlives the call.
    unsafe { libc::access(path.as_ptr(), libc::W_OK) == 0 }
}

/// Windows tells only by letting us try.
#[cfg(not(unix))]
fn is_writable(_folder: &Path) -> bool {
    true
}
