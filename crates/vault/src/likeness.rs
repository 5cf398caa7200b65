//! How much of one version's content another still has, whatever was done to its layout or order.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use super::index::Index;
use super::node::{Digest, Node};
use super::store::Content;

/// How much of a file stands for all of it.
const SAMPLE_BYTES: usize = 1 << 20;
/// The later version is searched further, since its content may have moved down.
const SEARCHED_BYTES: usize = 4 * SAMPLE_BYTES;
const PIECES_WANTED: usize = 8192;
const PIECE_BYTES: usize = size_of::<u64>();
/// Spreads the bits of a piece, so that its highest ones choose it at random.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A sample of a version's content: runs of eight letters or digits, each with how often it occurs.
pub struct Pieces {
    counts: HashMap<u64, u32>,
    /// One piece in this many is counted.
    stride: u64,
}

impl Pieces {
    pub fn of(bytes: &[u8]) -> Self {
        let stride = (bytes.len() / PIECES_WANTED + 1) as u64;
        let mut counts = HashMap::new();
        for piece in pieces(bytes, stride) {
            *counts.entry(piece).or_default() += 1;
        }
        Self { counts, stride }
    }

    pub fn of_version(content: &Content, path: &Path, node: &Node) -> Option<Self> {
        sample(content, path, node, SAMPLE_BYTES).map(|bytes| Self::of(&bytes))
    }

    /// The pieces that `bytes` does not have.
    pub fn without(&self, bytes: &[u8]) -> Self {
        let mut counts = self.counts.clone();
        for piece in pieces(bytes, self.stride) {
            counts.entry(piece).and_modify(|count| *count = count.saturating_sub(1));
        }
        Self { counts, stride: self.stride }
    }

    /// The share of these that is in `bytes`, from 0 to 1. `None` if there are none to look for.
    pub fn share_in(&self, bytes: &[u8]) -> Option<f32> {
        let total = self.total();
        (total > 0).then(|| 1.0 - self.without(bytes).total() as f32 / total as f32)
    }

    pub fn total(&self) -> u32 {
        self.counts.values().sum()
    }
}

/// The share of a large version's chunks that another has too, which takes no reading of either.
pub fn shared_chunks(index: &Index, earlier: &Node, later: &Node) -> Option<f32> {
    let chunks = |node: &Node| index.pieces(&node.digest().filter(|_| is_sampled(node))?).ok();
    let mut unmatched: HashMap<Digest, u32> = HashMap::new();
    for chunk in chunks(later)? {
        *unmatched.entry(chunk).or_default() += 1;
    }
    let wanted = chunks(earlier)?;
    let mut found = 0_u32;
    for chunk in &wanted {
        if let Some(left @ 1..) = unmatched.get_mut(chunk) {
            *left -= 1;
            found += 1;
        }
    }
    Some(found as f32 / wanted.len() as f32)
}

/// For a version with too few letters to have pieces: whether `bytes` begins or ends with all of it.
pub fn contains(content: &Content, path: &Path, node: &Node, bytes: &[u8]) -> bool {
    let is_kept = |whole: &[u8]| bytes.trim_ascii().starts_with(whole) || bytes.trim_ascii().ends_with(whole);
    searched(content, path, node).is_some_and(|whole| is_kept(whole.trim_ascii()))
}

/// Whether only the start of a version is looked at.
pub fn is_sampled(node: &Node) -> bool {
    node.stat.size > SAMPLE_BYTES as u64
}

/// As much of a held version as is searched for pieces.
pub fn searched(content: &Content, path: &Path, node: &Node) -> Option<Vec<u8>> {
    sample(content, path, node, SEARCHED_BYTES)
}

/// The same of the file that is at `path` now.
pub fn searched_on_disk(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    path.is_file().then_some(())?;
    base::reading::open(path).ok()?.take(SEARCHED_BYTES as u64).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn sample(content: &Content, path: &Path, node: &Node, limit: usize) -> Option<Vec<u8>> {
    let is_held = !node.is_folder() && !node.is_link() && content.lacks(path, node).is_none();
    is_held.then(|| content.head(path, node, limit))?
}

/// Spacing, punctuation, letter case and the zeros of UTF-16 are left out: formatters change those and lose nothing.
fn pieces(bytes: &[u8], stride: u64) -> impl Iterator<Item = u64> {
    let telling = bytes.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    let windows = telling.scan(0_u64, |window, byte| {
        *window = *window << u8::BITS | u64::from(byte.to_ascii_lowercase());
        Some(*window)
    });
    windows.skip(PIECE_BYTES - 1).filter(move |piece| (piece.wrapping_mul(MIXER) >> u32::BITS).is_multiple_of(stride))
}
