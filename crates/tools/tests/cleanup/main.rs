//! Turn cleanup on real folders, without DSH.

mod backups;
mod config;
mod fixture;
mod ledger;
mod temps;
mod vault;
