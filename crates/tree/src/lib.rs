//! The file system as it is now: what is at a path, and the few operations that differ between systems.

pub mod sys;
