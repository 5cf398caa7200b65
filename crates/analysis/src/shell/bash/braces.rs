//! Brace expansion: `{a,b}` and `{1..9}`.

use super::lexer::Piece;

const MAX_PADDED_WIDTH: usize = 32;

/// How many pieces all the resulting words may have together.
const MAX_PIECES: usize = 200_000;

type Pieces<'a> = Vec<Piece<'a>>;

/// `None` if the result would be past the limit.
pub fn expand(word: Pieces<'_>) -> Option<Vec<Pieces<'_>>> {
    if !word.contains(&Piece::Bare('{')) {
        return Some(vec![word]);
    }
    let mut budget = MAX_PIECES * 8;
    let mut done = Vec::new();
    let mut pending = vec![word];
    let mut size = 0;
    while let Some(word) = pending.pop() {
        let Some((open, close, choices)) = first_group(&word, &mut budget)? else {
            size += word.len() + 1;
            done.push((size <= MAX_PIECES).then_some(word)?);
            continue;
        };
        for choice in choices.iter().rev() {
            budget = budget.checked_sub(word.len())?;
            pending.push([&word[..open], choice, &word[close + 1..]].concat());
        }
    }
    Some(done)
}

/// The leftmost braces that expand, with their choices. The outer `None` means the budget ran out.
fn first_group<'a>(word: &[Piece<'a>], budget: &mut usize) -> Option<Option<(usize, usize, Vec<Pieces<'a>>)>> {
    for open in (0..word.len()).filter(|&at| word[at] == Piece::Bare('{')) {
        let mut depth = 0;
        let mut cuts = vec![open];
        for (at, piece) in word.iter().enumerate().skip(open + 1) {
            *budget = budget.checked_sub(1)?;
            match piece {
                Piece::Bare('{') => depth += 1,
                Piece::Bare('}') if depth > 0 => depth -= 1,
                Piece::Bare(',') if depth == 0 => cuts.push(at),
                Piece::Bare('}') if cuts.len() > 1 => {
                    cuts.push(at);
                    return Some(Some((
                        open,
                        at,
                        cuts.windows(2).map(|cut| word[cut[0] + 1..cut[1]].to_vec()).collect(),
                    )));
                }
                Piece::Bare('}') => match sequence(&word[open + 1..at]) {
                    Some(items) => {
                        let items: Vec<Pieces> =
                            items.take(MAX_PIECES).map(|item| item.chars().map(Piece::Bare).collect()).collect();
                        return Some(Some((open, at, items)));
                    }
                    None => break,
                },
                _ => {}
            }
        }
    }
    Some(None)
}

fn sequence(inner: &[Piece]) -> Option<impl Iterator<Item = String> + use<>> {
    let text: String = inner
        .iter()
        .map(|piece| if let Piece::Bare(bare) = piece { Some(*bare) } else { None })
        .collect::<Option<_>>()?;
    let (from, to, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [from, to] => (from, to, 1),
        [from, to, step] => (from, to, step.parse::<i32>().ok()?.unsigned_abs().max(1)),
        _ => return None,
    };
    let letter = |end: &str| matches!(end.as_bytes(), [byte] if byte.is_ascii_alphabetic());
    let letters = letter(from) && letter(to);
    let value =
        |end: &str| if letters { Some(i64::from(end.as_bytes()[0])) } else { end.parse::<i32>().ok().map(i64::from) };
    let first = value(from)?;
    let last = value(to)?;
    let padded = [from, to]
        .iter()
        .map(|end| end.trim_start_matches('-'))
        .any(|digits| digits.len() > 1 && digits.starts_with('0'));
    let width = if padded { from.len().max(to.len()).min(MAX_PADDED_WIDTH) } else { 0 };
    let offsets = (0..=(last - first).abs()).step_by(step as usize);
    Some(
        offsets
            .map(move |offset| first + offset * (last - first).signum())
            .map(move |value| if letters { char::from(value as u8).to_string() } else { format!("{value:0width$}") }),
    )
}
