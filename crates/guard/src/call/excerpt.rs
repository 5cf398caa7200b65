//! Shortens a command for the model and the log, keeping the parts that matter.

use std::ops::Range;

const GAP: &str = " … ";
const MAX_SPANS: usize = 20;
/// No span gets less room than this, unless the limit is used up.
const MIN_SHARE: usize = 80;

/// At most `limit` characters of `text`: the byte ranges `spans`, most important first, and then its beginning.
pub fn excerpt(text: &str, spans: &[Range<usize>], limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let gap = GAP.chars().count();
    let spans = &spans[..spans.len().min(MAX_SPANS)];
    let share = (limit / (spans.len() + 1)).max(MIN_SHARE);
    let mut room = limit - gap;
    let mut kept: Vec<Range<usize>> = Vec::new();
    let mut keep = |span: Range<usize>, most: usize, room: &mut usize| {
        let characters = text.get(span.clone()).unwrap_or_default().chars().take(most.min(room.saturating_sub(gap)));
        let (count, bytes) = characters.fold((0, 0), |(count, bytes), next| (count + 1, bytes + next.len_utf8()));
        if count > 0 {
            *room -= count + gap;
            kept.push(span.start..span.start + bytes);
        }
    };
    for span in spans {
        let middle = text.floor_char_boundary(span.end.saturating_sub(share / 2).max(span.start));
        if span.len() <= share {
            keep(span.clone(), share, &mut room);
        } else {
            // A long statement has its program at one end and often its target at the other.
            keep(span.start..middle, share / 2, &mut room);
            keep(middle..span.end, share / 2, &mut room);
        }
    }
    keep(0..text.len(), limit, &mut room);
    kept.sort_by_key(|span| span.start);

    let mut result = String::new();
    let mut written = 0;
    for span in kept {
        if span.start > written {
            result += GAP;
        }
        result += text.get(span.start.max(written)..span.end).unwrap_or_default();
        written = written.max(span.end);
    }
    if written < text.len() { result + GAP } else { result }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_first_span_is_kept_within_the_limit(
            before in "[a文😀 ]{0,400}",
            after in "[a文😀 ]{0,400}",
            others in prop::collection::vec(0..2000_usize, 0..30),
        ) {
            let text = format!("{before}rm -rf 论文{after}");
            let mut spans: Vec<Range<usize>> = others.iter().map(|start| *start..start * 2).collect();
            spans.insert(0, before.len()..text.len() - after.len());
            let cut = excerpt(&text, &spans, 200);
            prop_assert!(cut.contains("rm -rf 论文") && cut.chars().count() <= 200, "{cut}");
        }
    }
}
