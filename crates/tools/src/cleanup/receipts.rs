//! Adds what the vault saw to a turn: the files that commands and scripts wrote.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use vault::{Change, EntryQuery, Origin, Query, Record, Vault};

use super::activity::Turn;
use super::{Config, TurnEnd};

const PAGE: u32 = 50;

pub fn add_to(turn: &mut Turn, vault: &Vault, config: &Config, end: &TurnEnd) -> vault::Result<()> {
    // Each new throwaway file, with the session or subagent that made it.
    let mut made: BTreeMap<PathBuf, &str> = BTreeMap::new();
    let records = calls_since(vault, end)?;
    for record in records.iter().rev() {
        let maker = record.call.session.as_deref().unwrap_or_default();
        let entries = vault.entries(record.id, &EntryQuery::default())?;
        for entry in entries.into_iter().filter(|entry| !entry.folder && !entry.git) {
            if entry.change == Change::Vanished {
                if made.remove(&entry.path).is_some() {
                    turn.deleted.entry(entry.path).or_insert(entry.bytes);
                }
                continue;
            }
            if entry.change == Change::Appeared && config.is_temporary(&end.caller.workspace, &entry.path) {
                made.insert(entry.path.clone(), maker);
            }
            turn.written.insert(entry.path);
        }
    }

    let mut by_maker: HashMap<&str, Vec<PathBuf>> = HashMap::new();
    for (path, maker) in made.into_iter().filter(|(path, _)| !turn.own.contains_key(path)) {
        by_maker.entry(maker).or_default().push(path);
    }
    for (maker, paths) in by_maker {
        turn.own.extend(vault.own_files(maker, &paths)?.into_iter().map(|path| (path, None)));
    }
    Ok(())
}

/// The calls of the session and its subagents that changed something, with no other session's call overlapping.
/// Newest first.
fn calls_since(vault: &Vault, end: &TurnEnd) -> vault::Result<Vec<Record>> {
    let mut query = Query { session: Some(&end.caller.session), changed: true, limit: Some(PAGE), ..Query::default() };
    let mut records = Vec::new();
    loop {
        let page = vault.list(&query)?;
        query.before = page.last().filter(|oldest| oldest.time >= end.since).map(|oldest| oldest.id);
        records.extend(page.into_iter().filter(|record| {
            record.time >= end.since
                && matches!(record.origin, Origin::Workspace | Origin::Paths)
                && record.receipt.as_ref().is_some_and(|receipt| !receipt.overlapped_other_session)
        }));
        if query.before.is_none() {
            return Ok(records);
        }
    }
}
