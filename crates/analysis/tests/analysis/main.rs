//! The analysis through its public entry point, on real throwaway trees. No command is ever run.

mod bash;
mod cmd;
mod copies;
mod coverage;
mod database;
mod encodings;
#[cfg(unix)]
mod expansion;
mod fixture;
mod git;
mod limits;
mod powershell;
mod programs;
mod renames;
mod rules;
mod scripts;
mod servers;
mod stakes;
mod tables;
mod tools;
