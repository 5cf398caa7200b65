//! Finds damage, and names the files that it costs. `doctor` takes a sample.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use base::messages::Text;
use bytesize::ByteSize;
use serde::Serialize;

use super::Usage;
use crate::index::{Index, Place};
use crate::node::{Body, Digest, Node, Part};
use crate::store::{Content, Store};
use crate::{Error, Id, Progress, Reason, Result, SILENT, Vault, setup, space};

/// How much content a sample reads, chosen at random.
const SAMPLE_BYTES: u64 = 64 << 20;
const SAMPLE_ITEMS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Sample,
    Full,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// The versions of files that the vault should hold, and their size.
    pub versions: u64,
    pub bytes: u64,
    /// The files and folders that cannot be brought back.
    pub damaged: Vec<Damage>,
    /// Damage that belongs to no file.
    pub problems: Vec<Text>,
    /// The checkpoints that a repair has put back, or has made of what it found.
    pub recovered: Vec<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Damage {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    /// The latest checkpoint that has this version.
    pub id: Id,
    /// `None` for a folder whose listing is unreadable.
    #[serde(skip)]
    pub(super) file: Option<Node>,
}

impl Findings {
    pub fn is_sound(&self) -> bool {
        self.damaged.is_empty() && self.problems.is_empty()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Health {
    pub format: u32,
    pub usage: Usage,
    /// Empty when all is well.
    pub problems: Vec<Text>,
}

impl Vault {
    /// What it finds damaged is no longer relied on, so the next checkpoint stores it again if the original exists.
    pub fn verify(&self, depth: Depth, progress: Progress) -> Result<Findings> {
        let index = self.index()?;
        let _in_use = self.use_content()?;
        if !index.is_sound()? {
            return Ok(Findings { problems: vec![Error::DamagedIndex.text()], ..Findings::default() });
        }
        let bad_records = check_records(&index, depth)?;
        let mut findings = check_files(&index, depth, progress)?;
        if findings.damaged.is_empty() && bad_records > 0 {
            findings.problems.push(text!(vault::verify_bad_records, count = bad_records));
        }
        findings.problems.extend(setup::is_lost(&self.dir).then(|| Error::LostIndex.text()));
        Ok(findings)
    }

    /// Checks each store's presence and free space, the index, and a sample of the content.
    pub fn health(&self) -> Result<Health> {
        let usage = self.usage()?;
        let findings = self.verify(Depth::Sample, SILENT)?;
        let mut problems = findings.problems;
        if let Some(first) = findings.damaged.first() {
            problems.push(text!(vault::health_corrupt, path = first.path, count = findings.damaged.len()));
        }
        let is_full = usage.bytes >= space::Levels::of(usage.quota).bulk;
        problems.extend(is_full.then(|| text!(vault::health_full, quota = ByteSize(usage.quota))));
        for store in self.index()?.stores()? {
            let free = space::free(&store.0);
            if let Err(cause) = store.stage().and_then(|probe| File::create(&probe).map(drop)) {
                problems.push(text!(vault::health_store_unusable, path = store.0, cause = cause));
            } else if free < self.settings.min_free {
                problems.push(text!(vault::health_low_space, path = store.0, free = ByteSize(free)));
            }
        }
        Ok(Health { format: setup::FORMAT, usage, problems })
    }
}

/// Those of `items` that are to be read.
fn choose<T>(items: &[T], depth: Depth, size: impl Fn(&T) -> u64) -> Vec<usize> {
    if depth == Depth::Full {
        return (0..items.len()).collect();
    }
    let mut room = SAMPLE_BYTES;
    let mut chosen = fastrand::choose_multiple(0..items.len(), SAMPLE_ITEMS);
    chosen.retain(|place| room.checked_sub(size(&items[*place])).map(|left| room = left).is_some());
    chosen.sort_unstable();
    chosen
}

/// Marks the damaged records, and counts those that were not known to be.
fn check_records(index: &Index, depth: Depth) -> Result<usize> {
    let places = index.rows("SELECT * FROM places WHERE NOT damaged ORDER BY pack, offset", [], Place::read)?;
    let chosen = choose(&places, depth, |place| place.length).into_iter().map(|chosen| &places[chosen]);
    let is_damaged = |place: &&Place| {
        index.store_of(place).exists()
            && index.record_at(place).is_err_and(|error| error.kind() == io::ErrorKind::InvalidData)
    };
    Ok(chosen.filter(is_damaged).inspect(|place| index.distrust(place)).count())
}

pub(super) fn check_files(index: &Index, depth: Depth, progress: Progress) -> Result<Findings> {
    let content = Content::new(index)?;
    let mut survey =
        Survey { index, listings: HashSet::new(), versions: HashSet::new(), files: Vec::new(), damaged: Vec::new() };
    let query = "SELECT id, workspace FROM checkpoints ORDER BY id DESC";
    for (id, workspace) in
        index.rows(query, [], |row| Ok((row.get("id")?, crate::index::get_path(row, "workspace")?)))?
    {
        // A call may be refused meanwhile, and its checkpoint removed.
        let Ok((before, after)) = index.snapshots(id) else { continue };
        for top in [before].into_iter().chain(after) {
            if !survey.add_folder(id, Path::new(""), &top)? {
                survey.damaged.push(Damage { path: workspace.clone(), id, file: None });
            }
        }
    }
    let Survey { files, mut damaged, .. } = survey;
    let to_read = choose(&files, depth, |(_, _, node)| node.stat.size);
    let mut findings = Findings::default();
    let absent: Vec<Store> = index.stores()?.into_iter().filter(|store| !store.0.exists()).collect();
    let is_within_reach = |node: &Node| match node.part() {
        _ if absent.is_empty() => true,
        Some(Part::Bytes(digest)) => {
            index.places(&digest).is_ok_and(|places| places.iter().any(|place| index.store_of(place).exists()))
        }
        _ => false,
    };
    for (place, (id, path, node)) in files.iter().enumerate() {
        let is_damaged = match content.lacks(path, node) {
            None => to_read.binary_search(&place).is_ok() && content.copy(path, node, io::sink()).is_err(),
            // It may come back with its drive.
            Some(Reason::Damaged) if !is_within_reach(node) => {
                if findings.problems.is_empty() {
                    findings.problems.extend(absent.iter().map(|store| text!(vault::store_absent, path = store.0)));
                }
                continue;
            }
            Some(Reason::Damaged) if content.given_up(node).is_none() => true,
            // It was given up, or was a link that its call did not need.
            Some(_) => continue,
        };
        findings.versions += 1;
        findings.bytes += node.stat.size;
        damaged.extend(is_damaged.then(|| Damage { path: path.clone(), id: *id, file: Some(node.clone()) }));
        progress(place as u64 + 1, files.len() as u64);
    }
    if !damaged.is_empty() {
        index.sql().execute("DELETE FROM caches", [])?;
    }
    Ok(Findings { damaged, ..findings })
}

struct Survey<'a> {
    index: &'a Index,
    listings: HashSet<Digest>,
    /// A git pack is one part with many files in it, and a part may be under several names.
    versions: HashSet<(Part, Option<Digest>, PathBuf)>,
    files: Vec<(Id, PathBuf, Node)>,
    damaged: Vec<Damage>,
}

impl Survey<'_> {
    /// Whether its listing is readable, or has been reported.
    fn add_folder(&mut self, id: Id, dir: &Path, listing: &Digest) -> Result<bool> {
        if !self.listings.insert(*listing) {
            return Ok(true);
        }
        let entries = match self.index.listing(listing) {
            Err(Error::DamagedIndex) => return Ok(false),
            entries => entries?,
        };
        for (name, node) in entries {
            let path = dir.join(name);
            if let Body::Folder { listing, .. } = &node.body {
                if !self.add_folder(id, &path, listing)? {
                    self.damaged.push(Damage { path, id, file: None });
                }
            } else if node.part().is_some_and(|part| self.versions.insert((part, node.digest(), path.clone()))) {
                self.files.push((id, path, node));
            }
        }
        Ok(true)
    }
}
