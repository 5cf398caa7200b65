//! The analysis through its public entry point, on real throwaway trees. No command is ever run.

mod bash;
mod cmd;
mod database;
mod fixture;
mod git;
mod powershell;
mod rules;
mod scripts;
