//! The limits on what is read. A command past one of them gets a doubt.

pub const MAX_SCRIPT_BYTES: usize = 2 << 20;
/// How deep scripts may start other scripts.
pub const MAX_SCRIPT_DEPTH: usize = 12;
/// How deep the syntax of one script may nest.
pub const MAX_NESTING: usize = 128;
