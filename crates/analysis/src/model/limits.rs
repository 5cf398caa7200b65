//! The limits on what is read. A command past one of them gets a doubt.
//!
//! The analysis runs on any thread. Our own recursion is counted, across all languages together, and a library that
//! recurses without a limit gets only text whose depth has an upper bound. Either borrows stack only if it runs short.

use std::cell::Cell;

pub const MAX_SCRIPT_BYTES: usize = 2 << 20;
/// How deep scripts may start other scripts.
pub const MAX_SCRIPT_DEPTH: usize = 12;
/// How deep the syntax of one script may nest, and how many folders deep a path is followed.
pub const MAX_NESTING: usize = 128;
/// Levels of all readers together. One level of the user's text can be several.
const MAX_LEVELS: usize = 8 * MAX_NESTING;
/// Enough for all that happens between two levels, such as walking a tree or compiling a regular expression.
const STACK_RESERVE: usize = 1 << 20;
const STACK_SEGMENT: usize = 4 << 20;

thread_local!(static LEVELS: Cell<usize> = const { Cell::new(0) });

/// Gives its level back, on a panic too.
struct Level;

impl Drop for Level {
    fn drop(&mut self) {
        LEVELS.set(LEVELS.get() - 1);
    }
}

/// Runs one level of a recursive reader. `None` past the limit.
pub fn deeper<T>(work: impl FnOnce() -> T) -> Option<T> {
    LEVELS.set(LEVELS.get() + 1);
    let _level = Level;
    (LEVELS.get() <= MAX_LEVELS).then(|| with_stack(0, work))
}

/// Runs `work` with `bytes` of stack on top of the reserve.
pub fn with_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_RESERVE + bytes, STACK_SEGMENT + bytes, work)
}
