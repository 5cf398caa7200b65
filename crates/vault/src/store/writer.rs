//! Appends content to the packs of a store. It is durable before the index names it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};

use fastcdc::v2020::FastCDC;
use parking_lot::Mutex;
use rayon::prelude::*;
use rusqlite::Connection;
use sha2::{Digest as _, Sha256};

use super::folder::Store;
use crate::error::At;
use crate::index::{self, Index, Loan, Place};
use crate::node::{self, Digest};
use crate::pack::{self, Form, Kind, MAX_PIECE_BYTES, Record};
use crate::{Result, sys};

/// A pack takes no more records once it is this large.
const PACK_BYTES: u64 = 4 << 20;
const MIN_CHUNK_BYTES: usize = 8 << 10;
const AVERAGE_CHUNK_BYTES: usize = 32 << 10;
/// How much of a stream is in memory at once.
const WINDOW_BYTES: usize = 4 << 20;
/// A list of chunks ends after a digest that is a multiple of this, so that the lists too are defined by content.
const AVERAGE_LIST_LENGTH: u8 = 64;
const MAX_LIST_LENGTH: usize = 1024;
/// What a record takes in the index, roughly.
const ROW_BYTES: u64 = 64;
const MAX_UNFILLED: usize = 8;

/// The packs that this process has begun and not filled. No other process appends to them.
static UNFILLED: Mutex<Vec<(Store, Growing)>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// Asked before so many bytes are added.
    pub admit: &'a (dyn Fn(u64) -> io::Result<()> + Sync),
    /// Read a record that the store already has, instead of believing the index.
    pub verify: bool,
}

impl Terms<'static> {
    pub const UNLIMITED: Self = Self { admit: &|_| Ok(()), verify: true };
}

/// Its user holds the lock on content. What it has not committed when it is dropped is left to retention.
pub struct Writer<'a> {
    index: &'a Index,
    store: Store,
    loan: Option<Loan>,
    continues_packs: bool,
    batch: Mutex<Batch>,
}

#[derive(Default)]
struct Batch {
    /// The last is the one being written.
    packs: Vec<Growing>,
    file: Option<File>,
    /// Sorted, since the index takes them fastest so.
    records: BTreeMap<Digest, Extent>,
}

#[derive(Clone, Copy)]
struct Growing {
    name: pack::Name,
    bytes: u64,
    /// How much of it is known to be durable.
    synced: u64,
}

struct Extent {
    /// Its place among the batch's packs.
    pack: u32,
    offset: u32,
    length: u32,
}

impl<'a> Writer<'a> {
    pub fn new(index: &'a Index, store: Store) -> Self {
        Self { index, store, loan: None, continues_packs: true, batch: Mutex::default() }
    }

    /// Writes only to packs that it begins itself. With a loan, no other writer relies on them.
    pub fn apart(index: &'a Index, store: Store, loan: Option<Loan>) -> Self {
        Self { loan, continues_packs: false, ..Self::new(index, store) }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn has_written(&self) -> bool {
        !self.batch.lock().records.is_empty()
    }

    pub fn put(&self, kind: Kind, bytes: &[u8], terms: Terms) -> io::Result<Digest> {
        let digest = node::digest(bytes);
        self.put_hashed(kind, digest, bytes, terms).map(|()| digest)
    }

    pub fn put_hashed(&self, kind: Kind, digest: Digest, bytes: &[u8], terms: Terms) -> io::Result<()> {
        if bytes.len() > MAX_PIECE_BYTES {
            let chunks = self.put_chunks(bytes, &cut(bytes, true), terms)?;
            self.put_recipe(kind, digest, &chunks, terms)
        } else if self.holds(&digest, terms.verify)? {
            Ok(())
        } else {
            self.append(&Record::of(kind, digest, bytes)?, terms)
        }
    }

    /// Stores a file of any size in bounded memory.
    pub fn put_stream(&self, mut source: impl Read, terms: Terms) -> io::Result<Digest> {
        let mut hasher = Sha256::new();
        let mut chunks = Vec::new();
        let mut window = Vec::with_capacity(WINDOW_BYTES);
        loop {
            source.by_ref().take((WINDOW_BYTES - window.len()) as u64).read_to_end(&mut window)?;
            let is_last = window.len() < WINDOW_BYTES;
            if is_last && chunks.is_empty() {
                return self.put(Kind::File, &window, terms);
            }
            let cuts = cut(&window, is_last);
            let taken = cuts.last().map_or(0, |last| last.end);
            let (stored, ()) =
                rayon::join(|| self.put_chunks(&window, &cuts, terms), || hasher.update(&window[..taken]));
            chunks.extend(stored?);
            if is_last {
                let digest = hasher.finalize().into();
                return self.put_recipe(Kind::File, digest, &chunks, terms).map(|()| digest);
            }
            window.drain(..taken);
        }
    }

    /// Whether the index names every record of a file in a pack that this writer may rely on.
    pub fn holds_file(&self, digest: &Digest, size: u64) -> bool {
        let holds = |piece: &Digest| self.holds(piece, false).unwrap_or(false);
        holds(digest) && self.index.pieces_of_file(digest, size).is_ok_and(|pieces| pieces.iter().all(holds))
    }

    /// Copies in the records of a file that it may not rely on where they are.
    pub fn adopt(&self, digest: &Digest) -> io::Result<()> {
        for piece in self.index.pieces(digest)? {
            if !self.holds(&piece, true)? {
                self.append(&self.index.load(&piece)?, Terms::UNLIMITED)?;
            }
        }
        Ok(())
    }

    /// Adds a record even if the store has it.
    pub fn append(&self, record: &Record, terms: Terms) -> io::Result<()> {
        let bytes = record.encode();
        let mut batch = self.batch.lock();
        if batch.records.contains_key(&record.digest) {
            return Ok(());
        }
        (terms.admit)(bytes.len() as u64 + ROW_BYTES)?;
        let mut file = match batch.file.take() {
            Some(file) => file,
            None => self.open_pack(&mut batch)?,
        };
        let place = batch.packs.len() - 1;
        let pack = &mut batch.packs[place];
        let offset = pack.bytes;
        if let Err(error) = file.write_all(&bytes) {
            // Unless half a record can be taken off again, nothing is to follow it.
            let is_whole = file.set_len(offset).and_then(|()| file.seek(SeekFrom::Start(offset))).is_ok();
            batch.file = (is_whole && error.kind() != io::ErrorKind::FileTooLarge).then_some(file);
            return Err(error);
        }
        pack.bytes += bytes.len() as u64;
        batch.file = (pack.bytes < PACK_BYTES).then_some(file);
        let extent = Extent { pack: place as u32, offset: offset as u32, length: bytes.len() as u32 };
        batch.records.insert(record.digest, extent);
        Ok(())
    }

    /// Names what was written in the index, together with what `work` writes there. All is durable on return.
    pub fn commit<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.sync()?;
        self.index.commit_durably(|sql| self.register(sql).and_then(|()| work(sql)))
    }

    pub fn sync(&self) -> Result<()> {
        let batch = self.batch.lock();
        for pack in batch.packs.iter().filter(|pack| pack.bytes > pack.synced) {
            let path = pack::path(&self.store.0, pack.name);
            File::options().write(true).open(&path).and_then(|file| file.sync_data()).at(&path)?;
        }
        if batch.packs.iter().any(|pack| pack.synced == 0) {
            sys::sync_folder(&self.store.0.join(pack::FOLDER)).at(&self.store.0)?;
        }
        Ok(())
    }

    /// After [`Self::sync`], in the caller's transaction.
    pub fn register(&self, sql: &Connection) -> Result<()> {
        let mut batch = self.batch.lock();
        let Batch { packs, file, records } = std::mem::take(&mut *batch);
        let add_pack = "INSERT INTO packs (name, store, bytes, loan) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (name) DO UPDATE SET bytes = ?3 RETURNING id";
        let mut ids: Vec<i64> = Vec::new();
        for pack in &packs {
            let row = (pack.name, self.store.column(self.index), pack.bytes as i64, self.loan);
            ids.push(sql.prepare_cached(add_pack)?.query_row(row, |row| row.get("id"))?);
        }
        let add_record = "INSERT OR REPLACE INTO records (digest, pack, offset, length) VALUES (?, ?, ?, ?)";
        for (digest, extent) in records {
            sql.prepare_cached(add_record)?.execute((
                digest,
                ids[extent.pack as usize],
                extent.offset,
                extent.length,
            ))?;
        }
        if let Some(last) = packs.last().filter(|_| file.is_some()) {
            let unfilled = Growing { synced: last.bytes, ..*last };
            if self.continues_packs {
                let mut all = UNFILLED.lock();
                all.insert(0, (self.store.clone(), unfilled));
                all.truncate(MAX_UNFILLED);
            } else {
                *batch = Batch { packs: vec![unfilled], file, records: BTreeMap::new() };
            }
        }
        Ok(())
    }

    fn holds(&self, digest: &Digest, verify: bool) -> io::Result<bool> {
        if self.batch.lock().records.contains_key(digest) {
            return Ok(true);
        }
        let is_ours = |place: &&Place| {
            self.index.store_of(place) == self.store.0 && (place.loan.is_none() || place.loan == self.loan)
        };
        let is_sound = |place: &Place| !verify || self.index.record_at(place).is_ok();
        Ok(self
            .index
            .places(digest)?
            .iter()
            .filter(is_ours)
            .any(|place| self.index.is_present(place) && is_sound(place)))
    }

    fn put_chunks(&self, bytes: &[u8], cuts: &[std::ops::Range<usize>], terms: Terms) -> io::Result<Vec<Digest>> {
        cuts.par_iter().map(|cut| self.put(Kind::Piece, &bytes[cut.clone()], terms)).collect()
    }

    fn put_recipe(&self, kind: Kind, digest: Digest, chunks: &[Digest], terms: Terms) -> io::Result<()> {
        let lists = chunks.split_inclusive(|chunk| chunk[0].is_multiple_of(AVERAGE_LIST_LENGTH));
        // A run of equal chunks, such as zeros, would otherwise make as many lists.
        let mut merged: Vec<Vec<Digest>> = Vec::new();
        for list in lists.flat_map(|list| list.chunks(MAX_LIST_LENGTH)) {
            match merged.last_mut() {
                Some(last) if list.len() == 1 && last.len() < MAX_LIST_LENGTH => last.extend(list),
                _ => merged.push(list.to_vec()),
            }
        }
        let mut payload = Vec::new();
        for list in merged {
            payload.extend(self.put(Kind::Piece, list.as_flattened(), terms)?);
        }
        let recipe = Record { kind, form: Form::Recipe, digest, payload };
        // Another recipe for the same bytes could name other pieces than those that were just made sure of.
        let is_held =
            self.holds(&digest, true)? && self.index.load(&digest).is_ok_and(|held| held.payload == recipe.payload);
        if is_held { Ok(()) } else { self.append(&recipe, terms) }
    }

    fn open_pack(&self, batch: &mut Batch) -> io::Result<File> {
        let (pack, file) = match self.continue_pack() {
            Some(continued) => continued,
            None => {
                let name = fastrand::i64(0..);
                let path = pack::path(&self.store.0, name);
                fs::create_dir_all(self.store.0.join(pack::FOLDER))?;
                (Growing { name, bytes: 0, synced: 0 }, File::create_new(path)?)
            }
        };
        batch.packs.push(pack);
        Ok(file)
    }

    /// An unfilled pack, unless retention has changed it since.
    fn continue_pack(&self) -> Option<(Growing, File)> {
        let mut all = UNFILLED.lock();
        let place = all.iter().position(|(store, _)| self.continues_packs && *store == self.store)?;
        let (_, pack) = all.remove(place);
        drop(all);
        let query = "SELECT bytes FROM packs WHERE name = ?";
        let indexed = self.index.rows(query, [pack.name], |row| index::get_count(row, "bytes")).ok()?.pop()?;
        let mut file = File::options().write(true).open(pack::path(&self.store.0, pack.name)).ok()?;
        (indexed == pack.bytes && file.seek(SeekFrom::End(0)).ok()? == pack.bytes).then_some((pack, file))
    }
}

/// Unless `is_last`, the final chunk is left out, since more bytes may move its end.
fn cut(bytes: &[u8], is_last: bool) -> Vec<std::ops::Range<usize>> {
    let chunks = FastCDC::new(bytes, MIN_CHUNK_BYTES, AVERAGE_CHUNK_BYTES, MAX_PIECE_BYTES);
    let cuts = chunks.map(|chunk| chunk.offset..chunk.offset + chunk.length);
    cuts.filter(|cut| is_last || cut.start + MAX_PIECE_BYTES <= bytes.len()).collect()
}
