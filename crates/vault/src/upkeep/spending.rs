//! What the vault's space is spent on.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde::Serialize;

use super::holders::{self, State, visit};
use super::stock::Stock;
use crate::index::Index;
use crate::node::{Body, Digest, Node, Part};
use crate::{Result, Vault};

const LARGEST: usize = 5;

/// In stored bytes. Content that serves several purposes counts for the first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Spending {
    /// Files as they were last seen.
    pub present: u64,
    pub lost: u64,
    /// Other earlier versions.
    pub earlier: u64,
    /// The index, the listings, and what retention has yet to sweep.
    pub bookkeeping: u64,
    /// The files that take the most, with all their versions.
    #[serde(skip)]
    pub largest: Vec<(PathBuf, u64)>,
}

struct Count<'a> {
    index: &'a Index,
    /// Its weights are those that are not counted yet.
    stock: Stock,
    listings: HashSet<Digest>,
    by_path: HashMap<PathBuf, u64>,
}

impl Vault {
    /// It reads every listing but no file. It takes no lock, so that it never keeps a call from making room.
    pub fn spending(&self) -> Result<Spending> {
        let index = self.index()?;
        let holders = holders::all(&index)?;
        let mut count =
            Count { index: &index, stock: Stock::take(&index)?, listings: HashSet::new(), by_path: HashMap::new() };
        let mut spending = Spending::default();
        for cache in holders.iter().filter(|holder| holder.state == State::Cache) {
            spending.present += count.snapshot(cache.before)?;
        }
        let mut seen = HashSet::new();
        for holder in holders.iter().filter(|holder| holder.has_loss && holder.state != State::Running) {
            for (path, node) in holder.losses(&index, &mut seen)? {
                spending.lost += count.file(path, &node);
            }
        }
        for top in holders.iter().flat_map(|holder| holder.snapshots()) {
            spending.earlier += count.snapshot(top)?;
        }
        spending.bookkeeping = self.usage()?.bytes.saturating_sub(spending.present + spending.lost + spending.earlier);
        spending.largest = count.by_path.into_iter().collect();
        spending.largest.sort_by(|one, other| (Reverse(one.1), &one.0).cmp(&(Reverse(other.1), &other.0)));
        spending.largest.truncate(LARGEST);
        Ok(spending)
    }
}

impl Count<'_> {
    fn snapshot(&mut self, top: Digest) -> Result<u64> {
        let mut listings = std::mem::take(&mut self.listings);
        let mut bytes = 0;
        visit(self.index, top, &mut listings, &mut |dir, listing| {
            bytes += listing.iter().map(|(name, node)| self.file(dir.join(name), node)).sum::<u64>();
        })?;
        self.listings = listings;
        Ok(bytes)
    }

    /// What the file adds to all that was counted before it.
    fn file(&mut self, path: PathBuf, node: &Node) -> u64 {
        let Some(part) = node.part().filter(|part| self.stock.weights.contains_key(part)) else { return 0 };
        let pieces = match part {
            Part::Bytes(digest) if self.stock.packed.contains(&digest) => {
                self.index.pieces_of_file(&digest, node.stat.size).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        let parts = pieces.into_iter().map(Part::Bytes).chain([part]);
        let bytes = parts.filter_map(|part| self.stock.weights.remove(&part)).sum();
        // One of git's packs holds many files.
        if bytes > 0 && !node.git && !matches!(node.body, Body::InGit(..)) {
            *self.by_path.entry(path).or_default() += bytes;
        }
        bytes
    }
}
