//! Finds an anchor, or says what the next try needs.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::iter;
use std::ops::Range;

use base::messages::Text;
use memchr::memmem::{self, Finder};

use super::outcome::{Code, Failure, fenced};
use crate::files::tool::clipped;

const MAX_LISTED: usize = 50;
/// How far a near match is widened towards the ends of its lines.
const CONTEXT_BYTES: usize = 200;
const MAX_SHOWN_BYTES: usize = 8000;
/// The share of the anchor's trigrams that a near match must have.
const NEAR_PERCENT: usize = 35;

/// The one place where `anchor` occurs. CRLF and LF match each other, and matches that overlap count separately.
pub fn find(text: &str, anchor: &str) -> Result<Range<usize>, Failure> {
    let anchor = anchor.replace("\r\n", "\n");
    let region = region_for(text, &anchor);
    let searched = &text[region.clone()];
    let spans_lines = anchor.contains('\n');
    let unified = if spans_lines { with_lf(searched) } else { Cow::Borrowed(searched) };
    let in_text = |offset| region.start + if spans_lines { before_unifying(searched, offset) } else { offset };
    let finder = Finder::new(&anchor);
    let next_from = |from: usize| finder.find(&unified.as_bytes()[from..]).map(|at| from + at);
    let starts: Vec<usize> = iter::successors(next_from(0), |at| next_from(at + 1)).take(MAX_LISTED + 1).collect();
    match starts[..] {
        [] => Err(missing(text, &anchor)),
        [start] => Ok(in_text(start)..in_text(start + anchor.len())),
        _ => Err(ambiguous(text, &starts.into_iter().map(in_text).collect::<Vec<_>>())),
    }
}

/// The part of `text` that any match lies in. It is usually tiny, so unifying its line endings costs nothing.
fn region_for(text: &str, anchor: &str) -> Range<usize> {
    let longest_line = anchor.split('\n').max_by_key(|line| line.len()).unwrap_or_default();
    if longest_line.is_empty() {
        return 0..text.len();
    }
    let mut found = memmem::find_iter(text.as_bytes(), longest_line);
    let Some(first) = found.next() else { return 0..0 };
    // A match is at most twice as long as the anchor, and its line may overlap the last one found.
    let margin = 3 * anchor.len();
    text.floor_char_boundary(first.saturating_sub(margin))
        ..text.ceil_char_boundary(found.last().unwrap_or(first) + margin)
}

/// Counting from 1.
pub fn line_of(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset]).count() + 1
}

/// Several times faster than `str::replace`.
fn with_lf(text: &str) -> Cow<'_, str> {
    let mut unified = String::with_capacity(text.len());
    let mut copied = 0;
    for at in crlfs(text) {
        unified.push_str(&text[copied..at]);
        copied = at + 1;
    }
    Cow::Owned(unified + &text[copied..])
}

fn crlfs(text: &str) -> impl Iterator<Item = usize> {
    memmem::find_iter(text.as_bytes(), b"\r\n")
}

fn before_unifying(text: &str, offset: usize) -> usize {
    offset + crlfs(text).enumerate().take_while(|(earlier, at)| at - earlier < offset).count()
}

fn ambiguous(text: &str, starts: &[usize]) -> Failure {
    let listed = &starts[..starts.len().min(MAX_LISTED)];
    let lines: Vec<usize> = listed.iter().map(|start| line_of(text.as_bytes(), *start)).collect();
    let places = listed.iter().zip(&lines).map(|(start, line)| {
        text!(brain::anchor_place, line = line, text = clipped(text[whole_lines(text, *start..*start)].trim()))
    });
    let count = if starts.len() > MAX_LISTED { format!("{MAX_LISTED}+") } else { starts.len().to_string() };
    let message = text!(brain::anchor_ambiguous, count = count, places = Text::join(places, "\n"));
    Failure { lines, ..Failure::new(Code::AnchorAmbiguous, message) }
}

fn missing(text: &str, anchor: &str) -> Failure {
    let Some(near) = nearest(text, anchor) else {
        return Failure::new(Code::AnchorNotFound, text!(brain::anchor_nowhere));
    };
    let near = whole_lines(text, near);
    let line = line_of(text.as_bytes(), near.start);
    let shown = &text[near.start..text.floor_char_boundary(near.end.min(near.start + MAX_SHOWN_BYTES))];
    let message = text!(brain::anchor_near, line = line, block = fenced(&shown.replace("\r\n", "\n")));
    Failure { lines: vec![line], ..Failure::new(Code::AnchorNotFound, message) }
}

fn whole_lines(text: &str, range: Range<usize>) -> Range<usize> {
    let start = text.floor_char_boundary(range.start);
    let end = text.ceil_char_boundary(range.end);
    let earliest = text.ceil_char_boundary(start.saturating_sub(CONTEXT_BYTES));
    let latest = text.floor_char_boundary(end + CONTEXT_BYTES);
    let start = text[earliest..start].rfind('\n').map_or(earliest, |at| earliest + at + 1);
    start..text[end..latest].find(['\r', '\n']).map_or(latest, |at| end + at)
}

struct Trigram {
    hash: usize,
    bytes: Range<usize>,
}

/// Letter case and white space are left out, since they are what a model most often gets wrong.
fn trigrams(text: &str) -> impl Iterator<Item = Trigram> {
    let significant = text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
    let rolling = significant.scan((0_u32, [0; 3]), |(last, offsets), (at, byte)| {
        (*last, *offsets) = (*last << 8 | u32::from(byte.to_ascii_lowercase()), [offsets[1], offsets[2], at]);
        let hash = (*last & 0xff_ffff).wrapping_mul(0x9e37_79b1) >> 16;
        Some(Trigram { hash: hash as usize, bytes: offsets[0]..at + 1 })
    });
    rolling.skip(2)
}

/// The stretch of the anchor's length that shares most trigrams with it, in one pass over the text.
fn nearest(text: &str, anchor: &str) -> Option<Range<usize>> {
    let mut wanted = vec![0_i32; 1 << 16];
    let length = trigrams(anchor).map(|trigram| wanted[trigram.hash] += 1).count();
    let mut lacking = wanted.clone();
    let mut window = VecDeque::new();
    let mut shared = 0;
    let mut best = (0, 0..0);
    for trigram in trigrams(text) {
        let end = trigram.bytes.end;
        shared += usize::from(lacking[trigram.hash] > 0);
        lacking[trigram.hash] -= 1;
        window.push_back(trigram);
        if window.len() > length {
            let left: Trigram = window.pop_front()?;
            lacking[left.hash] += 1;
            shared -= usize::from(lacking[left.hash] > 0);
        }
        if shared > best.0 {
            best = (shared, window.front()?.bytes.start..end);
        }
    }
    let (shared, stretch) = best;
    if shared * 100 < length * NEAR_PERCENT {
        return None;
    }
    // The window ends on a shared trigram, but may start with text that has nothing to do with the anchor.
    let start = text.floor_char_boundary(stretch.start);
    let first = trigrams(&text[start..]).find(|trigram| wanted[trigram.hash] > 0)?;
    Some((start + first.bytes.start).min(stretch.end)..stretch.end)
}
