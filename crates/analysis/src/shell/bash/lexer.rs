//! Splits one word into text and expansions.

use super::program::parser_stack;
use crate::model::{HOLE, MAX_NESTING, escapes, with_stack};

/// How many `)` are tried as the end of a substitution that only the parser can delimit.
const MAX_CANDIDATE_ENDS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// An unquoted character, which may be special to brace, tilde or wildcard expansion.
    Bare(char),
    Quoted(String),
    Expansion {
        expansion: Expansion<'a>,
        quoted: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expansion<'a> {
    /// What follows `$`, without its braces.
    Parameter(&'a str),
    Command(std::borrow::Cow<'a, str>),
    Arithmetic(&'a str),
    /// `<(…)` or `>(…)`.
    Process {
        text: &'a str,
        reads: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Double,
    /// As within double quotes, except that those are ordinary characters.
    Heredoc,
}

pub fn lex(raw: &str, mut quoting: Quoting) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = raw;
    let mut opened_at = 0;
    while let Some(first) = rest.chars().next() {
        let tail = &rest[first.len_utf8()..];
        let quoted = quoting != Quoting::None;
        if let Some((expansion, after)) = expansion(first, tail, quoted) {
            pieces.push(Piece::Expansion { expansion, quoted });
            rest = after;
            continue;
        }
        rest = tail;
        match first {
            '\\' => match tail.chars().next() {
                Some('\n') => rest = &tail[1..],
                Some(next) if !quoted || "$`\\".contains(next) || (next == '"' && quoting == Quoting::Double) => {
                    push_quoted(&mut pieces, next);
                    rest = &tail[next.len_utf8()..];
                }
                _ => push_quoted(&mut pieces, '\\'),
            },
            '"' if quoting == Quoting::None => {
                quoting = Quoting::Double;
                opened_at = pieces.len();
            }
            '"' if quoting == Quoting::Double => {
                quoting = Quoting::None;
                // `""` is a word, but `"$@"` may be none.
                pieces.extend((pieces.len() == opened_at).then(|| Piece::Quoted(String::new())));
            }
            '\'' if !quoted => {
                let text;
                (text, rest) = tail.split_once('\'').unwrap_or((tail, ""));
                pieces.push(Piece::Quoted(text.to_owned()));
            }
            '$' if !quoted && tail.starts_with('\'') => {
                let end = unescaped(&tail[1..], '\'').map_or(tail.len(), |at| at + 1);
                pieces.push(Piece::Quoted(escapes::decode(&tail[1..end])));
                rest = tail.get(end + 1..).unwrap_or("");
            }
            '$' if !quoted && tail.starts_with('"') => {}
            // An expansion that never closes swallows the rest, which also keeps this loop linear.
            '$' if tail.starts_with(['(', '{']) => {
                push_quoted(&mut pieces, HOLE);
                break;
            }
            _ if quoted => push_quoted(&mut pieces, first),
            _ => pieces.push(Piece::Bare(first)),
        }
    }
    pieces
}

fn push_quoted(pieces: &mut Vec<Piece>, character: char) {
    match pieces.last_mut() {
        Some(Piece::Quoted(text)) => text.push(character),
        _ => pieces.push(Piece::Quoted(character.into())),
    }
}

/// The expansion that starts with `first`, and the text after it.
fn expansion(first: char, tail: &str, quoted: bool) -> Option<(Expansion<'_>, &str)> {
    let enclosed = |end: usize| (&tail[1..=end], &tail[end + 2..]);
    match (first, tail.chars().next()?) {
        ('$', '(') => {
            let (inner, after) = enclosed(substitution_end(&tail[1..])?);
            let arithmetic =
                inner.strip_prefix('(').filter(|body| closing(body, '(', ')').map(|at| at + 1) == Some(body.len()));
            Some((
                arithmetic
                    .map_or(Expansion::Command(inner.into()), |body| Expansion::Arithmetic(&body[..body.len() - 1])),
                after,
            ))
        }
        ('$', '{') => {
            closing(&tail[1..], '{', '}').map(enclosed).map(|(inner, after)| (Expansion::Parameter(inner), after))
        }
        ('$', '0'..='9' | '@' | '*' | '#' | '?' | '$' | '!' | '-') => {
            Some((Expansion::Parameter(&tail[..1]), &tail[1..]))
        }
        ('$', _) => {
            let (name, after) = tail.split_at(name_length(tail));
            (!name.is_empty()).then_some((Expansion::Parameter(name), after))
        }
        ('`', _) => {
            let end = unescaped(tail, '`')?;
            let text = tail[..end].replace("\\\\", "\0").replace("\\`", "`").replace("\\$", "$").replace('\0', "\\");
            let text = if quoted { text.replace("\\\"", "\"") } else { text };
            Some((Expansion::Command(text.into()), &tail[end + 1..]))
        }
        ('<' | '>', '(') if !quoted => {
            let (text, after) = enclosed(substitution_end(&tail[1..])?);
            Some((Expansion::Process { text, reads: first == '<' }, after))
        }
        _ => None,
    }
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    if text.starts_with(|first: char| first.is_ascii_digit()) { 0 } else { length }
}

pub fn unescaped(text: &str, wanted: char) -> Option<usize> {
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if character == wanted {
            return Some(at);
        } else if character == '\\' {
            characters.next();
        }
    }
    None
}

fn substitution_end(text: &str) -> Option<usize> {
    let balanced = closing(text, '(', ')');
    // Heredocs, comments and `case` hold brackets and quotes that do not pair up.
    let plain = |end: &usize| !["<<", "case ", " #", "\n#"].iter().any(|mark| text[..*end].contains(mark));
    let parses = |end: &usize| {
        let assignment = format!("x=$({})", &text[..*end]);
        with_stack(parser_stack(&assignment), || rable::parse(&assignment, true).is_ok())
    };
    let candidates = || text.match_indices(')').map(|(at, _)| at).take(MAX_CANDIDATE_ENDS).find(parses);
    balanced.filter(plain).or_else(candidates).or(balanced)
}

/// Where the bracket that was opened just before `text` closes, passing over quoted text.
pub fn closing(text: &str, open: char, close: char) -> Option<usize> {
    let mut expected = vec![close];
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let innermost = *expected.last()?;
        match character {
            _ if character == innermost => drop(expected.pop()),
            _ if innermost == '\'' => {}
            '\\' => drop(characters.next()),
            '$' => expected.extend(
                characters
                    .next_if(|(_, next)| "({".contains(*next))
                    .map(|(_, next)| if next == '(' { ')' } else { '}' }),
            ),
            _ if innermost == '"' => {}
            '\'' | '"' => expected.push(character),
            '(' if innermost == ')' => expected.push(')'),
            _ if character == open && open == '[' => expected.push(close),
            _ => {}
        }
        if expected.is_empty() {
            return Some(at);
        } else if expected.len() > 4 * MAX_NESTING {
            return None;
        }
    }
    None
}
