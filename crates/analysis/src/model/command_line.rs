//! On Windows a program gets one line of text and splits it itself. Quoting accidents happen in that gap.

use super::Word;

/// Splits a line as the C runtime does: backslashes are literal unless a quote follows them.
pub fn split(line: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut backslashes = 0;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        if character.is_ascii_whitespace() && !quoted {
            words.extend(word.take().map(Word));
        } else if character == '"' {
            let word = word.get_or_insert_default();
            word.truncate(word.len() - usize::div_ceil(backslashes, 2));
            if backslashes % 2 == 1 || (quoted && characters.next_if_eq(&'"').is_some()) {
                word.push('"');
            } else {
                quoted = !quoted;
            }
        } else {
            word.get_or_insert_default().push(character);
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word.map(Word));
    words
}

/// The line that [`split`] turns back into `words`.
pub fn join(words: &[Word]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

fn quote(word: &str) -> String {
    if !word.is_empty() && !word.contains(|character: char| character == '"' || character.is_ascii_whitespace()) {
        return word.to_owned();
    }
    format!("\"{}\"", word.split('"').map(double_trailing_backslashes).collect::<Vec<_>>().join("\\\""))
}

fn double_trailing_backslashes(text: &str) -> String {
    format!("{text}{}", &text[text.trim_end_matches('\\').len()..])
}

/// PowerShell's legacy way: quotes go around a word with a space outside quotes, and nothing inside is escaped.
/// Only version 7 keeps a trailing backslash from swallowing the closing quote.
pub fn quote_legacy(word: &str, guards_backslash: bool) -> String {
    let has_bare_space = word.split('"').step_by(2).any(|part| part.contains(char::is_whitespace));
    match (has_bare_space, guards_backslash) {
        (false, _) => word.to_owned(),
        (true, false) => format!("\"{word}\""),
        (true, true) => format!("\"{}\"", double_trailing_backslashes(word)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn backslashes_escape_only_before_a_quote() {
        assert_eq!(split(r#"a\\b "c d" e\"f "g\\" "h\" i"#), [r"a\\b", "c d", "e\"f", r"g\", "h\" i"].map(Word::from));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn splitting_undoes_joining(words in prop::collection::vec(r#"[a文 \t"\\]{0,8}"#, 0..5)) {
            let words: Vec<Word> = words.into_iter().map(Word).collect();
            prop_assert_eq!(split(&join(&words)), words);
        }
    }
}
