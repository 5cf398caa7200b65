//! The analysis through its public entry point, on real throwaway trees. No command is ever run.

mod bash;
mod cmd;
mod coverage;
mod database;
#[cfg(unix)]
mod expansion;
mod fixture;
mod git;
mod limits;
mod powershell;
mod programs;
mod rules;
mod scripts;
mod stakes;
mod tables;
