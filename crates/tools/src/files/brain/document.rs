//! A file's bytes as text, and changes to the text as changes to the bytes.

use std::borrow::Cow;
use std::ops::Range;

use base::messages::Text;
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use super::anchor::line_of;

const BOM: char = '\u{feff}';

pub struct Document<'a> {
    bytes: &'a [u8],
    bom_length: usize,
    encoding: &'static Encoding,
    /// Without the BOM.
    pub text: Cow<'a, str>,
}

/// New content as the old bytes around a replacement, so that they can neither change nor take memory twice.
pub struct Splice<'a> {
    before: &'a [u8],
    middle: Vec<u8>,
    after: &'a [u8],
}

impl Splice<'_> {
    pub fn pieces(&self) -> [&[u8]; 3] {
        [self.before, &self.middle, self.after]
    }
}

impl<'a> Document<'a> {
    /// A BOM decides, then `named`, then UTF-8. Nothing is guessed.
    pub fn read(bytes: &'a [u8], named: Option<&'static Encoding>) -> Result<Self, Text> {
        let (encoding, bom_length) = Encoding::for_bom(bytes).unwrap_or((named.unwrap_or(UTF_8), 0));
        let body = &bytes[bom_length..];
        let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(body) else {
            return Err(match named.is_none() && bom_length == 0 {
                true => text!(brain::not_utf8, line = line_of(body, Encoding::utf8_valid_up_to(body))),
                false => text!(brain::not_in_encoding, encoding = encoding.name()),
            });
        };
        if named.is_none() && memchr::memchr(0, text.as_bytes()).is_some() {
            return Err(text!(brain::binary));
        }
        Ok(Self { bytes, bom_length, encoding, text })
    }

    /// A file that does not exist yet. UTF-16 gets a BOM, or hardly any program could read it.
    pub fn blank(named: Option<&'static Encoding>) -> Result<Self, Text> {
        let bom: &[u8] = match named {
            Some(encoding) if encoding == UTF_16LE => b"\xff\xfe",
            Some(encoding) if encoding == UTF_16BE => b"\xfe\xff",
            _ => b"",
        };
        Self::read(bom, named)
    }

    /// `new` as it should stand in place of `range`: with the line endings found there, and no BOM of its own.
    pub fn fit(&self, range: &Range<usize>, new: &str) -> String {
        let new = if range.start == 0 && !self.bytes.is_empty() { without_bom(new) } else { new };
        let text = self.text.as_bytes();
        let ending_at = |at: usize| if at > 0 && text[at - 1] == b'\r' { "\r\n" } else { "\n" };
        let mut replaced = memchr::memchr_iter(b'\n', &text[range.clone()]).map(|at| ending_at(range.start + at));
        let following = memchr::memchr(b'\n', &text[range.start..]).map(|at| range.start + at);
        let Some(mut ending) = following.or_else(|| memchr::memrchr(b'\n', text)).map(ending_at) else {
            return new.to_owned();
        };
        // Where lines come or go in a whole new text, they no longer pair up with the old ones.
        if range.len() == text.len() && self.text.matches('\n').count() != new.matches('\n').count() {
            let crlf = replaced.by_ref().map(|ending| if ending == "\n" { -1 } else { 1 }).sum::<i64>() > 0;
            ending = if crlf { "\r\n" } else { "\n" };
        }
        let mut fitted = String::with_capacity(new.len());
        for line in new.split_inclusive('\n') {
            let Some(line) = line.strip_suffix('\n') else { return fitted + line };
            ending = replaced.next().unwrap_or(ending);
            fitted.extend([line.strip_suffix('\r').unwrap_or(line), ending]);
        }
        fitted
    }

    /// The whole text, with `new` in place of `range`.
    pub fn text_with(&self, range: &Range<usize>, new: &str) -> String {
        [&self.text[..range.start], new, &self.text[range.end..]].concat()
    }

    /// The bytes, with `new` in place of `range` of the text.
    pub fn splice(&self, range: &Range<usize>, new: &str) -> Result<Splice<'a>, Text> {
        let (bom, body) = self.bytes.split_at(self.bom_length);
        let inexact = || text!(brain::inexact_edit, encoding = self.encoding.name());
        let is_whole = range.len() == self.text.len();
        // ISO-2022-JP carries a state from one character to the next, so it can only be encoded as a whole.
        if is_whole || self.encoding == ISO_2022_JP {
            if !is_whole && self.encode(&self.text)? != body {
                return Err(inexact());
            }
            return Ok(Splice { before: bom, middle: self.encode(&self.text_with(range, new))?, after: &[] });
        }
        let [start, end] = self.byte_offsets(body, [range.start, range.end]).ok_or_else(inexact)?;
        Ok(Splice { before: &self.bytes[..self.bom_length + start], middle: self.encode(new)?, after: &body[end..] })
    }

    /// Where ascending offsets of the text lie in `body`. Re-encoding would not tell: some characters have two codes.
    fn byte_offsets(&self, body: &[u8], offsets: [usize; 2]) -> Option<[usize; 2]> {
        // One more byte completes at most this much text.
        const MAX_GROWTH: usize = 4;
        const STEP: usize = 8 << 10;
        if self.encoding == UTF_8 {
            return Some(offsets);
        }
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut scratch = vec![0; 2 * MAX_GROWTH * STEP];
        let mut read = 0;
        let mut decoded = 0;
        let [start, end] = offsets.map(|offset| {
            while decoded < offset && read < body.len() {
                let step = ((offset - decoded) / (2 * MAX_GROWTH)).clamp(1, STEP).min(body.len() - read);
                let (_, taken, made, _) = decoder.decode_to_utf8(&body[read..read + step], &mut scratch, false);
                (read, decoded) = (read + taken, decoded + made);
            }
            (decoded == offset).then_some(read)
        });
        Some([start?, end?])
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>, Text> {
        // The Encoding Standard has no encoder for UTF-16.
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let bytes_of = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(bytes_of).collect());
        }
        let (bytes, _, unmappable) = self.encoding.encode(text);
        if !unmappable {
            return Ok(bytes.into_owned());
        }
        let character = text.chars().find(|character| self.encoding.encode(character.encode_utf8(&mut [0; 4])).2);
        let character = character.unwrap_or_default();
        let shown = format!("{} (U+{:04X})", character.escape_debug(), u32::from(character));
        Err(text!(brain::unmappable, character = shown, encoding = self.encoding.name()))
    }
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}
