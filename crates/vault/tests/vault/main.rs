//! The vault, on throwaway trees. The tests in modules named `git`, `rewind_git` and `rewind_property` need the `git` program.

mod authorship;
mod damage;
mod databases;
mod faults;
mod fixture;
mod git;
mod kills;
mod losses;
mod model;
#[cfg(target_os = "linux")]
mod power;
mod property;
mod receipts;
mod restore;
mod retention;
mod rewind;
mod rewind_git;
mod rewind_property;
mod space;
mod store;
mod undo;
mod versions;
mod watched;
