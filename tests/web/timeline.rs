use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, PLANNING, SESSION};

/// The lines of the diff of one changed file, and its note.
fn diff(name: &str, before: &[u8], after: &[u8]) -> (Vec<String>, String) {
    let fixture = Fixture::new(json!({}));
    let id = fixture.call(&[(name, Some(before), Some(after))]);
    let diff = fixture.ask(json!({ "method": "diff", "id": id, "entry": 0 })).unwrap();
    let lines = diff["hunks"].as_array().unwrap().iter().flat_map(|hunk| hunk.as_array().unwrap());
    let spelt = |line: &Value| [&line["sign"], &line["text"]].map(|part| part.as_str().unwrap()).concat();
    (lines.map(spelt).collect(), diff["note"].as_str().unwrap_or_default().to_owned())
}

#[test]
fn a_diff_is_the_same_whatever_the_line_endings_or_byte_order_mark() {
    let utf16: Vec<u8> = "\u{feff}一\r\n二\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for before in ["一\n二\n".as_bytes(), "\u{feff}一\r\n二".as_bytes(), &utf16] {
        assert_eq!(diff("草稿 1.md", before, "一\n三\n".as_bytes()).0, [" 一", "-二", "+三"]);
    }
}

#[test]
fn secret_files_are_withheld_and_secrets_in_other_files_are_masked() {
    for name in [".env", "api/.ENV.local", "prod.env", ".ssh/config", "id_rsa.bak", "tls.key~", "credentials.json"] {
        let (lines, note) = diff(name, b"hunter2\n", b"other\n");
        assert!(lines.is_empty() && note.contains("secrets"), "{name}");
    }
    for name in ["environment.yml", "talk.keynote"] {
        assert_eq!(diff(name, b"password: hunter2\n", b"a\n").0, ["-password: ***", "+a"]);
    }
}

#[test]
fn a_diff_that_cannot_be_shown_whole_says_why() {
    assert!(diff("a", b"\xb2\xdd\xb8\xe5\n", b"a").1.contains("GBK"));
    assert!(diff("a", &vec![b'a'; (1 << 20) + 1], b"a").1.contains("1.0 MiB"));
    assert!(diff("a", b"a\r\n", b"a\n").1.contains("line endings"));
    let (lines, note) = diff("a", "line\n".repeat(1500).as_bytes(), b"");
    assert_eq!((lines.len(), note.as_str()), (1000, "Only the first 1000 lines are shown."));
}

#[cfg(unix)]
#[test]
fn a_diff_does_not_follow_a_link_that_took_the_place_of_the_file() {
    let fixture = Fixture::new(json!({}));
    let id = fixture.call(&[("a", Some(b"a"), None)]);
    fs::write(fixture.workspace.join("other"), "private").unwrap();
    std::os::unix::fs::symlink("other", fixture.workspace.join("a")).unwrap();
    let diff = fixture.ask(json!({ "method": "diff", "id": id, "entry": 0, "againstNow": true })).unwrap();
    assert_eq!(diff, json!({ "hunks": [], "note": "Before: a file of 1 B. After: a link to other." }));
}

#[test]
fn receipts_and_their_files_come_a_page_at_a_time() {
    let fixture = Fixture::new(json!({}));
    let files: Vec<_> = (0..120).map(|number| (number.to_string(), Some(&b"a"[..]), None)).collect();
    let first = fixture.call(&files);
    for number in 0..31 {
        fixture.call(&[(format!("new-{number}"), None, Some(b"b"))]);
    }
    let extent = |request| {
        let page = fixture.ask(request).unwrap();
        json!([page["offset"], page["items"].as_array().unwrap().len(), page["total"]])
    };
    assert_eq!(extent(json!({ "method": "timeline", "session": SESSION })), json!([0, 30, 32]));
    assert_eq!(extent(json!({ "method": "timeline", "session": SESSION, "around": first })), json!([30, 2, 32]));
    assert_eq!(extent(json!({ "method": "timeline", "session": "other" })), json!([0, 0, 0]));
    assert_eq!(extent(json!({ "method": "entries", "id": first, "offset": 100 })), json!([100, 20, 120]));
    let _alone = PLANNING.lock();
    let steps = &fixture.ask(json!({ "method": "plan-undo", "id": first })).unwrap()["losses"];
    assert_eq!((steps["lines"].as_array().unwrap().len(), &steps["total"]), (100, &json!(120)));
}

#[test]
fn a_plan_runs_once_not_while_the_agent_works_and_spares_what_was_written_since() {
    let mut fixture = Fixture::new(json!({}));
    let id = fixture.call(&[("a", Some(b"a"), None), ("b", Some(b"b"), None)]);
    let _alone = PLANNING.lock();
    let plan = fixture.ask(json!({ "method": "plan-undo", "id": id })).unwrap();
    let confirm = json!({ "method": "confirm-undo", "token": plan["token"], "session": SESSION });
    fixture.host.agent_is_busy = true;
    assert!(fixture.ask(confirm.clone()).unwrap_err().contains("at work"));

    fixture.host.agent_is_busy = false;
    fs::write(fixture.workspace.join("b"), "newer").unwrap();
    assert_eq!(fixture.ask(confirm.clone()).unwrap()["conflicts"]["lines"][0]["path"], "b");
    assert_eq!(["a", "b"].map(|name| fs::read_to_string(fixture.workspace.join(name)).unwrap()), ["a", "newer"]);
    assert!(fixture.ask(confirm).unwrap_err().contains("already"));
}

/// Undoes those entries of a receipt, or all, and returns the id of the undo.
fn undo(fixture: &Fixture, id: &Value, entries: &[u32]) -> Value {
    fixture.carry_out(json!({ "id": id, "entries": entries })).unwrap();
    receipts(fixture)[0]["id"].take()
}

/// Newest first.
fn receipts(fixture: &Fixture) -> Value {
    fixture.ask(json!({ "method": "timeline", "session": SESSION })).unwrap()["items"].take()
}

/// Oldest first: how far each receipt is undone, and which files are not.
fn states(fixture: &Fixture) -> Value {
    let state = |receipt: &Value| json!([receipt["undone"], receipt["left"]["examples"]]);
    receipts(fixture).as_array().unwrap().iter().rev().map(state).collect()
}

#[test]
fn undoing_part_of_an_undo_leaves_both_partly_undone() {
    let fixture = Fixture::new(json!({}));
    let id = fixture.call(&[("a", Some(b"a"), None), ("b", Some(b"b"), None)]);
    let whole = undo(&fixture, &json!(id), &[]);
    assert_eq!(states(&fixture), json!([["wholly", []], ["no", []]]));
    undo(&fixture, &whole, &[1]);
    assert_eq!(states(&fixture), json!([["partly", ["b"]], ["partly", ["a"]], ["no", []]]));
}

#[test]
fn in_a_chain_of_undos_every_other_one_is_undone() {
    let fixture = Fixture::new(json!({}));
    let mut last = json!(fixture.call(&[("a", Some(b"a"), None), ("new", None, Some(b"new"))]));
    for undos in 1..=5 {
        last = undo(&fixture, &last, &[]);
        let state = |place: u32| json!([if (undos - place) % 2 == 1 { "wholly" } else { "no" }, []]);
        assert_eq!(states(&fixture), (0..=undos).map(state).collect::<Value>());
        assert_eq!(fixture.workspace.join("a").exists(), undos % 2 == 1);
    }
}

#[test]
fn a_file_that_later_work_removed_does_not_make_its_call_undone() {
    let fixture = Fixture::new(json!({}));
    let id = fixture.call(&[("a", None, Some(b"a")), ("b", None, Some(b"b"))]);
    fixture.call(&[("a", Some(b"a"), None)]);
    assert_eq!(states(&fixture), json!([["no", []], ["no", []]]));
    assert_eq!(fixture.ask(json!({ "method": "entries", "id": id })).unwrap()["items"][0]["back"], false);
}

#[test]
fn a_diff_tells_an_empty_file_from_none_and_does_not_send_a_huge_or_secret_picture() {
    let fixture = Fixture::new(json!({}));
    let picture = |bytes: usize| [b"GIF89a", &vec![0; bytes][..]].concat();
    let (small, huge) = (picture(10), picture(8 << 20));
    let diff = |name, before: &[u8], after| {
        let id = fixture.call(&[(name, Some(before), after)]);
        fixture.ask(json!({ "method": "diff", "id": id, "entry": 0 })).unwrap()
    };
    assert_eq!(diff("empty", b"", None)["note"], "Before: an empty file. After: not there.");
    assert_eq!(diff("secrets/a.gif", &small, None)["images"], Value::Null);
    let grown = diff("a.gif", &small, Some(&huge));
    assert_eq!([0, 1].map(|side| grown["images"][side]["url"].is_string()), [true, false]);
    assert!(grown["note"].as_str().unwrap().contains("8.0 MiB"));
}
