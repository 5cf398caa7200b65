//! A folder's listing as it is stored. Format 2 only added to it, so a listing of format 1 keeps its id.

use std::ffi::OsString;
use std::num::NonZeroU64;

use super::node::{Blob, Body, Digest, LinkKind, Listing, Node, Stat};
use super::{Reason, sys};

pub fn encode(listing: &[(OsString, Node)]) -> Vec<u8> {
    let mut out = Writer(Vec::with_capacity(listing.len() * 112));
    out.number(listing.len() as u64);
    for (name, node) in listing {
        out.bytes(&sys::encode(name));
        out.flags([node.git, node.regenerable, node.racy, node.sparse, node.sample.is_some()]);
        out.number(node.stat.mode.into());
        out.number(node.stat.size);
        out.number(node.stat.file_id);
        out.number(node.copied_at.into());
        out.0.extend(node.stat.modified.to_le_bytes());
        out.0.extend(node.stat.changed.to_le_bytes());
        out.0.extend(node.sample.iter().flat_map(|sample| sample.get().to_le_bytes()));
        out.body(&node.body);
    }
    out.0
}

/// `None` for damaged data.
pub fn decode(data: &[u8]) -> Option<Listing> {
    let mut input = Reader(data);
    let count = input.number()? as usize;
    let mut listing = Vec::with_capacity(count.min(data.len()));
    for _ in 0..count {
        let name = sys::decode(input.bytes()?);
        let [git, regenerable, racy, sparse, is_sampled] = input.flags()?;
        let mode = input.number()? as u32;
        let size = input.number()?;
        let file_id = input.number()?;
        let copied_at = input.number()? as u32;
        let modified = i64::from_le_bytes(input.array()?);
        let changed = i64::from_le_bytes(input.array()?);
        let stat = Stat { size, modified, changed, file_id, mode };
        let sample = if is_sampled { NonZeroU64::new(u64::from_le_bytes(input.array()?)) } else { None };
        listing.push((name, Node { stat, body: input.body()?, git, regenerable, racy, sparse, copied_at, sample }));
    }
    Some(listing)
}

/// Packs the first flag into the lowest bit.
pub fn pack<const N: usize>(flags: [bool; N]) -> u8 {
    flags.iter().rev().fold(0, |bits, flag| bits << 1 | u8::from(*flag))
}

pub fn unpack<const N: usize>(bits: u8) -> [bool; N] {
    std::array::from_fn(|index| bits >> index & 1 == 1)
}

struct Writer(Vec<u8>);

impl Writer {
    fn body(&mut self, body: &Body) {
        match body {
            Body::Folder { listing, partial } => {
                self.tagged(0, listing);
                self.flags([*partial]);
            }
            Body::SkippedFolder(reason) => self.tagged(1, &[*reason as u8]),
            Body::Link { kind, target } => {
                self.tagged(2, &[*kind as u8]);
                self.bytes(&sys::encode(target.as_os_str()));
            }
            Body::Stored(digest) => self.tagged(3, digest),
            Body::InGit(digest, blob) => {
                self.tagged(4, digest);
                self.bytes(blob.id.as_bytes());
                self.0.extend(blob.pin.to_le_bytes());
                self.flags([blob.packed, blob.crlf]);
            }
            Body::Pinned(key) => self.tagged(5, &key.to_le_bytes()),
            Body::Linked(key, reason) => {
                self.tagged(6, &key.to_le_bytes());
                self.0.push(*reason as u8);
            }
            Body::Skipped(reason) => self.tagged(7, &[*reason as u8]),
            Body::Literal(_) => unreachable!("only plans hold literal files"),
        }
    }

    fn tagged(&mut self, tag: u8, data: &[u8]) {
        self.0.push(tag);
        self.0.extend_from_slice(data);
    }

    fn flags<const N: usize>(&mut self, flags: [bool; N]) {
        self.0.push(pack(flags));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    /// LEB128.
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn body(&mut self) -> Option<Body> {
        Some(match self.number()? {
            0 => Body::Folder { listing: self.array()?, partial: self.flags::<1>()?[0] },
            1 => Body::SkippedFolder(self.reason()?),
            2 => {
                let kinds = [LinkKind::Symbolic, LinkKind::SymbolicFolder, LinkKind::Junction];
                Body::Link { kind: *kinds.get(self.number()? as usize)?, target: sys::decode(self.bytes()?).into() }
            }
            3 => Body::Stored(self.array()?),
            4 => {
                let digest: Digest = self.array()?;
                let id = gix::oid::try_from_bytes(self.bytes()?).ok()?.to_owned();
                let (pin, [packed, crlf]) = (u64::from_le_bytes(self.array()?), self.flags()?);
                Body::InGit(digest, Blob { id, pin, packed, crlf })
            }
            5 => Body::Pinned(u64::from_le_bytes(self.array()?)),
            6 => Body::Linked(u64::from_le_bytes(self.array()?), self.reason()?),
            7 => Body::Skipped(self.reason()?),
            _ => return None,
        })
    }

    fn reason(&mut self) -> Option<Reason> {
        Reason::from_code(self.number()?)
    }

    fn flags<const N: usize>(&mut self) -> Option<[bool; N]> {
        Some(unpack(*self.0.split_off_first()?))
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Listing {
        let stat = Stat { size: 300, modified: -1, changed: 2, file_id: u64::MAX, mode: 0o644 };
        let blob = Blob { id: gix::ObjectId::from_bytes_or_panic(&[9; 20]), pin: 7, packed: true, crlf: false };
        let bodies = [
            Body::Folder { listing: [1; 32], partial: true },
            Body::SkippedFolder(Reason::Regenerable),
            Body::Link { kind: LinkKind::Junction, target: "目标".into() },
            Body::Stored([2; 32]),
            Body::InGit([3; 32], blob),
            Body::Pinned(4),
            Body::Linked(5, Reason::TooLarge),
            Body::Skipped(Reason::Damaged),
        ];
        let node =
            |body| Node { git: true, racy: true, copied_at: 6, sample: NonZeroU64::new(8), ..Node::new(stat, body) };
        bodies.into_iter().enumerate().map(|(index, body)| (format!("名{index}").into(), node(body))).collect()
    }

    #[test]
    fn every_kind_of_entry_survives_a_round_trip() {
        assert_eq!(decode(&encode(&sample())), Some(sample()));
    }

    #[test]
    fn a_listing_that_is_cut_short_is_refused() {
        let data = encode(&sample());
        assert!((0..data.len()).all(|length| decode(&data[..length]).is_none()));
    }
}
