//! The vault, on throwaway trees. The tests in `git` need the `git` program.

mod authorship;
mod databases;
mod faults;
mod fixture;
mod git;
mod kills;
mod property;
mod receipts;
mod restore;
mod retention;
mod undo;
