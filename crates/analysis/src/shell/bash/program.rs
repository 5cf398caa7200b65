//! A parsed script, and the limits on what is parsed.

use std::borrow::Cow;
use std::ops::Range;

use base::messages::Text;
use rable::{Node, Span};

use super::lexer;
use crate::model::{DoubtKind, MAX_NESTING, with_stack};

/// rable takes cubic time in the depth of `$(…)`, so deeper ones are hidden from it and parsed when they run.
const MAX_DEPTH_FOR_PARSER: usize = 8;
/// Text that could take rable more stack than this is refused. Only what is really used takes memory.
const MAX_PARSER_STACK: usize = 256 << 20;
/// rable stops at this many commands within each other. Each takes at most `COMMAND_FRAMES` bytes of stack.
const MAX_PARSER_COMMANDS: usize = 1000;
const COMMAND_FRAMES: usize = 48 << 10;
const MAX_REPARSED_BYTES: usize = 1024;
const MASK: char = '\u{FDD0}';

#[derive(Default)]
pub struct Program {
    pub text: String,
    pub nodes: Vec<Node>,
    /// Where `text` begins in the whole script.
    pub offset: usize,
    /// The byte at which each character starts, since rable counts characters. Empty for ASCII.
    char_starts: Vec<usize>,
    /// Each stand-in that the parser saw, with the substitution that it stands for.
    masked: Vec<(String, String)>,
    stack_bytes: usize,
}

impl Drop for Program {
    fn drop(&mut self) {
        with_stack(self.stack_bytes, || self.nodes.clear());
    }
}

/// An upper bound on the stack that rable takes to build and to free the tree of `text`. It recurses without a limit
/// on most operators. The figures are its frame sizes in a debug build, rounded up.
pub fn parser_stack(text: &str) -> usize {
    let operator_frames = |byte: u8| match byte {
        b'(' => 11 << 10,
        b'!' => 7 << 10,
        b'?' => 5 << 10,
        b'{' | b'[' | b'=' | b'-' | b'+' | b'~' | b'*' => 3 << 10,
        b'&' | b'|' => 3 << 9,
        b';' | b'\n' | b',' | b'/' | b'%' | b'<' | b'>' | b'^' => 640,
        _ => 0,
    };
    let may_open_command = text.bytes().filter(|byte| byte.is_ascii_whitespace() || matches!(byte, b'(' | b'`'));
    let operators = text.bytes().map(operator_frames).fold(0, usize::saturating_add);
    operators.saturating_add(may_open_command.take(MAX_PARSER_COMMANDS).count() * COMMAND_FRAMES)
}

impl Program {
    pub fn parse(text: &str, offset: usize) -> Result<Self, (DoubtKind, Text)> {
        let depth = substitution_depth(text);
        if depth > MAX_NESTING || expansion_depth(text) > MAX_NESTING {
            return Err((DoubtKind::Limit, text!(analysis::too_nested, limit = MAX_NESTING)));
        }
        let stack_bytes = parser_stack(text);
        if stack_bytes > MAX_PARSER_STACK {
            return Err((DoubtKind::Limit, text!(analysis::too_many_steps)));
        }
        // A script saved on Windows is meant as if it had plain line ends. A space keeps the offsets.
        let text = text.replace("\\\r\n", " \\\n").replace("\r\n", if text.contains("<<") { "\n" } else { " \n" });
        let mut masked = Vec::new();
        let shown =
            if depth > MAX_DEPTH_FOR_PARSER { Cow::Owned(mask(&text, &mut masked)) } else { Cow::Borrowed(&text) };
        let nodes = with_stack(stack_bytes, || rable::parse(&shown, true))
            .map_err(|_| (DoubtKind::Unparsed, text!(analysis::unparsed, language = "bash")))?;
        let char_starts = if text.is_ascii() { Vec::new() } else { text.char_indices().map(|(at, _)| at).collect() };
        Ok(Self { text, nodes, offset, char_starts, masked, stack_bytes })
    }

    pub fn bytes_of(&self, span: &Span) -> Range<usize> {
        let length = self.text.len();
        let byte = |at: usize| {
            if self.char_starts.is_empty() { at.min(length) } else { *self.char_starts.get(at).unwrap_or(&length) }
        };
        byte(span.start)..byte(span.end.max(span.start))
    }

    /// Whether the line around the byte `at` certainly parses only with `extglob`.
    pub fn line_needs_extglob(&self, at: usize) -> bool {
        let start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        let line = self.text[start..].lines().next().unwrap_or_default();
        // Within these, bash takes a pattern without the option, or reads it later.
        let is_plain = !["[[", "$(", "<(", ">(", "`"].iter().any(|opening| line.contains(opening));
        let parses = |extglob: bool| with_stack(self.stack_bytes, || rable::parse(line, extglob).is_ok());
        is_plain && line.len() <= MAX_REPARSED_BYTES && line.contains('(') && parses(true) && !parses(false)
    }

    /// A word's text as it was written.
    pub fn unmask<'a>(&self, raw: &'a str) -> Cow<'a, str> {
        if self.masked.is_empty() || !raw.contains(MASK) {
            return Cow::Borrowed(raw);
        }
        Cow::Owned(self.masked.iter().fold(raw.to_owned(), |raw, (stand_in, original)| raw.replace(stand_in, original)))
    }
}

/// An estimate that ignores quoting.
fn substitution_depth(text: &str) -> usize {
    let mut open = Vec::new();
    let mut depth = 0;
    let mut deepest = 0;
    let bytes = text.as_bytes();
    for at in memchr::memchr2_iter(b'(', b')', bytes) {
        if bytes[at] == b'(' {
            let substitutes = at > 0 && matches!(bytes[at - 1], b'$' | b'<' | b'>');
            open.push(substitutes);
            depth += usize::from(substitutes);
            deepest = deepest.max(depth);
        } else {
            depth -= usize::from(open.pop() == Some(true));
        }
    }
    deepest
}

/// How deep brackets nest within `${…}` and `$(…)`, again without regard to quoting.
fn expansion_depth(text: &str) -> usize {
    let mut depth: usize = 0;
    let mut deepest = 0;
    for pair in text.as_bytes().windows(2) {
        match pair {
            [b'$', b'(' | b'{'] => depth += 1,
            [_, b'('] if depth > 0 => depth += 1,
            [_, b')' | b'}'] => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Replaces each deep substitution by a flat one of as many characters.
fn mask(text: &str, masked: &mut Vec<(String, String)>) -> String {
    let mut shown = String::new();
    let mut rest = text;
    while let Some(start) = rest.find("$(").map(|at| at + 2) {
        let Some(length) = lexer::closing(&rest[start..], '(', ')') else { break };
        let inner = &rest[start..start + length];
        shown.push_str(&rest[..start]);
        if substitution_depth(inner) >= MAX_DEPTH_FOR_PARSER {
            let mut stand_in = format!("{MASK}{}", masked.len());
            stand_in.extend(std::iter::repeat_n('_', inner.chars().count() - stand_in.chars().count()));
            shown.push_str(&stand_in);
            masked.push((stand_in, inner.to_owned()));
        } else {
            shown.push_str(inner);
        }
        rest = &rest[start + length..];
    }
    shown + rest
}
