//! Python's string literals.

use super::super::syntax::unescape;

/// The text of a string literal's content.
pub fn decode(content: &str, raw: bool, formatted: bool) -> String {
    let content = content.replace("\r\n", "\n");
    let content = if formatted { content.replace("{{", "{").replace("}}", "}") } else { content };
    let mut text = String::new();
    let mut rest = content.as_str();
    while let Some(at) = rest.find('\\').filter(|_| !raw) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let length = match rest.as_bytes().get(1) {
            Some(b'x') => 4,
            Some(b'u') => 6,
            Some(b'U') => 10,
            Some(b'0'..=b'7') => 1 + rest[1..].bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count(),
            _ => 2,
        };
        let (meaning, length) =
            rest.get(..length).and_then(unescape).map_or(("\\".into(), 1), |meaning| (meaning, length));
        text.push_str(&meaning);
        rest = &rest[length..];
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn any_text_survives_being_escaped_and_any_escape_is_read_without_a_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        let letters: Vec<char> = "\\xuU07an{}'\"\n文".chars().collect();
        for _ in 0..2000 {
            let text: String = (0..random.usize(..12)).map(|_| letters[random.usize(..letters.len())]).collect();
            assert!(decode(&text, false, true).chars().count() <= text.chars().count());
            assert_eq!(decode(&text.replace('\\', "\\\\").replace('文', "\\u6587"), false, false), text);
        }
    }
}
