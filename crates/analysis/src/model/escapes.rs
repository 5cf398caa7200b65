//! Backslash escapes, as `$'…'`, `printf` and `echo -e` read them.

pub fn decode(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let digits = |text: &str, radix: u32, most: usize| {
            let length = text.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            Some((u32::from_str_radix(&text[..length], radix).ok()?, length))
        };
        let first = after.chars().next().unwrap_or('\\');
        let tail = after.get(first.len_utf8()..).unwrap_or("");
        let simple = "n\nt\tr\ra\x07b\x08f\x0cv\x0be\x1b\\\\''\"\""
            .as_bytes()
            .chunks(2)
            .find(|pair| char::from(pair[0]) == first);
        rest = match (first, simple) {
            (_, Some(pair)) => {
                bytes.push(pair[1]);
                tail
            }
            ('0'..='7', _) if let Some((value, length)) = digits(after, 8, 3) => {
                bytes.push(value as u8);
                &after[length..]
            }
            ('x', _) if let Some((value, length)) = digits(tail, 16, 2) => {
                bytes.push(value as u8);
                &tail[length..]
            }
            ('u' | 'U', _) if let Some((value, length)) = digits(tail, 16, if first == 'u' { 4 } else { 8 }) => {
                bytes.extend(char::from_u32(value).unwrap_or_default().to_string().bytes());
                &tail[length..]
            }
            _ => {
                bytes.push(b'\\');
                after
            }
        };
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
