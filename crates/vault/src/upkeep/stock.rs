//! What the stores hold, and what each part weighs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::index::{self, Index, Place};
use crate::node::{Digest, Part};
use crate::store::{Area, Store};
use crate::{Error, Reason, Result, pack, space, sys};

pub struct Stock {
    /// Those that can be swept. One on an unplugged drive is left as it is.
    pub stores: Vec<Store>,
    pub packs: Vec<Pack>,
    pub files: Vec<LooseFile>,
    /// The digests of their records.
    pub packed: HashSet<Digest>,
    pub weights: HashMap<Part, u64>,
    /// What was knowingly given up earlier.
    pub gone: HashMap<Part, Reason>,
}

pub struct Pack {
    pub id: i64,
    pub name: pack::Name,
    pub store: Store,
    pub bytes: u64,
    pub is_loan: bool,
    /// In order. Of a record that a store has twice, only the better is listed.
    pub records: Vec<Place>,
}

pub struct LooseFile {
    pub store: Store,
    pub path: PathBuf,
    pub part: Part,
    /// Nothing for a hard link to a file that has another name too.
    pub bytes: u64,
}

impl Stock {
    /// With their weights.
    pub fn parts_in(&self, store: &Store) -> impl Iterator<Item = (Part, u64)> {
        let records = self.packs.iter().filter(move |pack| pack.store == *store).flat_map(|pack| &pack.records);
        let files = self.files.iter().filter(move |file| file.store == *store);
        records.map(|place| (Part::Bytes(place.digest), place.length)).chain(files.map(|file| (file.part, file.bytes)))
    }

    pub fn take(index: &Index) -> Result<Self> {
        if !index.is_sound()? {
            return Err(Error::DamagedIndex);
        }
        let stores = index.sweepable_stores()?;
        let mut packs = Vec::new();
        for store in &stores {
            packs.extend(packs_of(index, store)?);
        }
        let files: Vec<LooseFile> = stores.iter().flat_map(loose_files).collect();
        let mut weights = HashMap::new();
        let records =
            packs.iter().flat_map(|pack| &pack.records).map(|place| (Part::Bytes(place.digest), place.length));
        for (part, bytes) in records.chain(files.iter().map(|file| (file.part, file.bytes))) {
            *weights.entry(part).or_default() += bytes;
        }
        let gone = index.rows("SELECT part, reason FROM gone", [], |row| {
            Ok(Part::from_bytes(row.get_ref("part")?.as_blob()?)
                .zip(Reason::from_code(index::get_count(row, "reason")?)))
        })?;
        let packed = packs.iter().flat_map(|pack| &pack.records).map(|place| place.digest).collect();
        Ok(Self { stores, packs, files, packed, weights, gone: gone.into_iter().flatten().collect() })
    }
}

fn packs_of(index: &Index, store: &Store) -> Result<Vec<Pack>> {
    let query = "SELECT id, name, bytes, loan IS NOT NULL AS is_loan FROM packs WHERE store IS ? ORDER BY id";
    let mut packs = index.rows(query, [store.column(index)], |row| {
        Ok(Pack {
            id: row.get("id")?,
            name: row.get("name")?,
            store: store.clone(),
            bytes: index::get_count(row, "bytes")?,
            is_loan: row.get("is_loan")?,
            records: Vec::new(),
        })
    })?;
    let places =
        index.rows("SELECT * FROM places WHERE store IS ? ORDER BY digest", [store.column(index)], Place::read)?;
    for twins in places.chunk_by(|one, other| one.digest == other.digest) {
        let best = match twins {
            [only] => Some(only),
            _ => twins
                .iter()
                .max_by_key(|place| (!place.damaged && index.record_at(place).is_ok(), place.loan.is_none())),
        };
        if let Some(best) = best
            && let Ok(place) = packs.binary_search_by_key(&best.pack, |pack| pack.id)
        {
            packs[place].records.push(best.clone());
        }
    }
    packs.iter_mut().for_each(|pack| pack.records.sort_by_key(|place| place.offset));
    Ok(packs)
}

fn loose_files(store: &Store) -> impl Iterator<Item = LooseFile> {
    Area::ALL.into_iter().flat_map(|area| store.files(area).map(move |file| (area, file))).map(
        |(area, (path, part))| {
            let has_other_name = area == Area::Links && sys::identity(&path).is_ok_and(|identity| identity.links > 1);
            let bytes =
                sys::look(&path).ok().filter(|_| !has_other_name).map_or(0, |found| space::on_disk(found.stat.size));
            LooseFile { store: store.clone(), path, part, bytes }
        },
    )
}
