//! A pack is a file of records, one after another. Each says what it is, so a pack can be read without the index.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

use zstd::bulk::{Compressor, Decompressor};

use super::node::Digest;

/// Anything larger is cut into pieces.
pub const MAX_PIECE_BYTES: usize = 128 << 10;
pub const FOLDER: &str = "packs";
const EXTENSION: &str = "pack";
const MAGIC: [u8; 2] = *b"SK";
/// The magic, the kind, the form, the payload's length and the digest.
const HEADER_BYTES: usize = 40;
const CHECKSUM_BYTES: usize = 4;
const COMPRESSION_LEVEL: i32 = 3;
/// Listings are read at every checkpoint, and are mostly hashes.
const MIN_COMPRESSED_LISTING_BYTES: usize = 16 << 10;

/// Chosen at random.
pub type Name = i64;

/// The numbers are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A chunk of something larger, or a list of such chunks.
    Piece = 0,
    File = 1,
    Listing = 2,
}

/// The numbers are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain = 0,
    Compressed = 1,
    /// The digests of lists, each of which holds the digests of chunks. A small change then adds a short list.
    Recipe = 2,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: Kind,
    pub form: Form,
    /// Of the bytes that it stands for.
    pub digest: Digest,
    pub payload: Vec<u8>,
}

pub fn path(store: &Path, name: Name) -> PathBuf {
    store.join(FOLDER).join(format!("{name:016x}.{EXTENSION}"))
}

pub fn name_of(path: &Path) -> Option<Name> {
    let stem = path.file_stem().filter(|_| path.extension() == Some(EXTENSION.as_ref()))?;
    Name::from_str_radix(stem.to_str()?, 16).ok()
}

pub fn digests(list: &[u8]) -> &[Digest] {
    list.as_chunks().0
}

impl Record {
    /// Compressed if that makes it smaller.
    pub fn of(kind: Kind, digest: Digest, bytes: &[u8]) -> io::Result<Self> {
        thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
        if kind != Kind::Listing || bytes.len() >= MIN_COMPRESSED_LISTING_BYTES {
            let payload = COMPRESSOR.with_borrow_mut(|slot| match slot {
                Some(compressor) => compressor.compress(bytes),
                None => slot.insert(Compressor::new(COMPRESSION_LEVEL)?).compress(bytes),
            })?;
            if payload.len() < bytes.len() {
                return Ok(Self { kind, form: Form::Compressed, digest, payload });
            }
        }
        Ok(Self { kind, form: Form::Plain, digest, payload: bytes.to_vec() })
    }

    /// The payload, decompressed.
    pub fn into_bytes(self) -> io::Result<Vec<u8>> {
        thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
        if self.form != Form::Compressed {
            return Ok(self.payload);
        }
        let bytes = DECOMPRESSOR.with_borrow_mut(|context| context.decompress(&self.payload, MAX_PIECE_BYTES));
        bytes.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
    }

    /// The bytes that it takes in a pack.
    pub fn length(&self) -> usize {
        HEADER_BYTES + self.payload.len() + CHECKSUM_BYTES
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.length());
        bytes.extend(MAGIC);
        bytes.extend([self.kind as u8, self.form as u8]);
        bytes.extend((self.payload.len() as u32).to_le_bytes());
        bytes.extend(self.digest);
        bytes.extend(&self.payload);
        bytes.extend(checksum(&bytes));
        bytes
    }

    /// The record at the start of `bytes`, if it is whole and sound.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (&[kind, form], rest) = bytes.strip_prefix(&MAGIC)?.split_first_chunk()?;
        let kind = [Kind::Piece, Kind::File, Kind::Listing].into_iter().find(|known| *known as u8 == kind)?;
        let form = [Form::Plain, Form::Compressed, Form::Recipe].into_iter().find(|known| *known as u8 == form)?;
        let (length, rest) = rest.split_first_chunk()?;
        let (digest, rest) = rest.split_first_chunk()?;
        let (payload, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let is_sound = *rest.first_chunk()? == checksum(&bytes[..HEADER_BYTES + payload.len()]);
        is_sound.then(|| Self { kind, form, digest: *digest, payload: payload.to_vec() })
    }
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

/// Every sound record of a pack, with its offset. Damage costs only the records that it touches.
pub fn scan(pack: &[u8]) -> impl Iterator<Item = (usize, Record)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (offset, record) =
            (next..pack.len()).find_map(|offset| Some((offset, Record::decode(&pack[offset..])?)))?;
        next = offset + record.length();
        Some((offset, record))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flipped_bit_costs_only_its_own_record() {
        let texts = ["first", &"second ".repeat(40), "third"];
        let records = texts.map(|text| Record::of(Kind::File, [7; 32], text.as_bytes()).unwrap());
        assert_eq!(records[1].form, Form::Compressed);
        assert_eq!(records[1].clone().into_bytes().unwrap(), texts[1].as_bytes());
        let pack: Vec<u8> = records.iter().flat_map(Record::encode).collect();
        for place in records[0].length()..records[0].length() + records[1].length() {
            let mut damaged = pack.clone();
            damaged[place] ^= 1;
            let found: Vec<Record> = scan(&damaged).map(|(_, record)| record).collect();
            assert_eq!(found, [records[0].clone(), records[2].clone()]);
        }
    }
}
