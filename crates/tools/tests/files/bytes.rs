use encoding_rs::{Encoding, GB18030};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::fixture::{Project, assert_has};

/// A BOM, a label, whether the label must be given, and some characters that the encoding has.
const FORMS: &[(&[u8], &str, bool, &str)] = &[
    (b"", "utf-8", false, "ab 中é😀"),
    (b"\xef\xbb\xbf", "utf-8", false, "ab 中é😀"),
    (b"\xff\xfe", "utf-16le", false, "ab 中\u{a0d}😀"),
    (b"\xfe\xff", "utf-16be", false, "ab 中\u{d0a}😀"),
    (b"", "utf-16le", true, "ab 中😀"),
    (b"", "gb18030", true, "a1@中丂ß😀"),
    (b"", "gbk", true, "a@中丂€"),
    (b"", "big5", true, "a\\許功"),
    (b"", "windows-1252", true, "abé€"),
];
const ENDINGS: &[&[&str]] = &[&["\n"], &["\r\n"], &["\n", "\r\n", "\r"]];

fn encoded(text: &str, label: &str) -> Vec<u8> {
    match label {
        "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => Encoding::for_label(label.as_bytes()).unwrap().encode(text).0.into_owned(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn bytes_outside_an_edit_never_change(
        (bom, label, must_name, alphabet) in select(FORMS),
        endings in select(ENDINGS),
        picks in prop::array::uniform2(prop::collection::vec(0..60_usize, 0..200)),
        inner in select(&["", "\n", "\r\n"][..]),
    ) {
        let tokens: Vec<String> = alphabet.chars().map(String::from).chain(endings.iter().map(|&e| e.into())).collect();
        let [before, after] = picks.map(|picks| picks.iter().map(|pick| &*tokens[pick % tokens.len()]).collect::<String>());
        let file = |middle: &str| [bom, &encoded(&before, label), &encoded(middle, label), &encoded(&after, label)].concat();
        let project = Project::with(&[]);
        project.put("f", file(&format!("<{inner}>")));
        let result = project.write(json!({
            "path": "f",
            "anchor": format!("<{}>", inner.replace('\r', "")),
            "replacement": format!("{alphabet}{}", inner.replace('\r', "")),
            "encoding": must_name.then_some(label),
        }));
        prop_assert_eq!(project.bytes("f"), file(&format!("{alphabet}{inner}")), "{}", result);
    }
}

#[test]
fn a_character_with_two_codes_keeps_the_one_it_had() {
    let project = Project::with(&[]);
    project.put("f", b"\x80 old \xa2\xe3");
    project.write(json!({ "path": "f", "anchor": "old", "replacement": "new", "encoding": "gb18030" }));
    assert_eq!(project.bytes("f"), b"\x80 new \xa2\xe3");
}

#[test]
fn an_encoding_with_shift_states_is_edited_correctly() {
    let project = Project::with(&[]);
    project.put("f", encoded("a日本語b", "iso-2022-jp"));
    project.write(json!({ "path": "f", "anchor": "本", "replacement": "x", "encoding": "iso-2022-jp" }));
    assert_eq!(project.bytes("f"), encoded("a日x語b", "iso-2022-jp"));
}

#[test]
fn overwriting_a_gb18030_file_is_refused_until_its_encoding_is_named() {
    let project = Project::with(&[]);
    let old = GB18030.encode("a\r\n旧的\r\n").0;
    project.put("f", &old);
    for (encoding, cause) in [(None, "第 2 行"), (Some("utf-8"), "UTF-8"), (Some("gbk"), "U+1F600")] {
        let result = project.write(json!({ "path": "f", "content": "新😀\n", "encoding": encoding }));
        assert_eq!(result["code"], "BAD_ENCODING");
        assert_has(result["message"].as_str().unwrap(), cause);
        assert_eq!(project.bytes("f"), *old);
    }
    project.write(json!({ "path": "f", "content": "新😀\n", "encoding": "GB18030" }));
    assert_eq!(project.bytes("f"), *GB18030.encode("新😀\r\n").0);
}

#[test]
fn utf16_without_a_bom_is_not_taken_for_utf8_and_a_new_file_gets_one() {
    let project = Project::with(&[("f", "a\0b\0")]);
    assert_eq!(project.edit("f", "a", "x")["code"], "BAD_ENCODING");
    project.write(json!({ "path": "new", "content": "a", "encoding": "utf-16le" }));
    assert_eq!(project.bytes("new"), b"\xff\xfea\0");
}
