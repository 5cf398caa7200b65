use std::fs;

use serde_json::{Value, json};

use crate::fixture::{Fixture, SESSION};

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
    let diff = fixture.ask(json!({ "method": "diff", "id": id, "entry": 0 })).unwrap();
    assert_eq!(diff["hunks"], json!([]));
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
    let steps = &fixture.ask(json!({ "method": "plan-undo", "id": first })).unwrap()["steps"];
    assert_eq!((steps["lines"].as_array().unwrap().len(), &steps["total"]), (100, &json!(120)));
}

#[test]
fn a_plan_runs_once_not_while_the_agent_works_and_spares_what_was_written_since() {
    let mut fixture = Fixture::new(json!({}));
    let id = fixture.call(&[("a", Some(b"a"), None), ("b", Some(b"b"), None)]);
    let plan = fixture.ask(json!({ "method": "plan-undo", "id": id })).unwrap();
    let confirm = json!({ "method": "confirm-undo", "token": plan["token"], "session": SESSION });
    fixture.host.agent_is_busy = true;
    assert!(fixture.ask(confirm.clone()).unwrap_err().contains("at work"));

    fixture.host.agent_is_busy = false;
    fs::write(fixture.workspace.join("b"), "newer").unwrap();
    assert_eq!(fixture.ask(confirm.clone()).unwrap()["skipped"]["lines"][0]["path"], "b");
    assert_eq!(["a", "b"].map(|name| fs::read_to_string(fixture.workspace.join(name)).unwrap()), ["a", "newer"]);
    assert!(fixture.ask(confirm).unwrap_err().contains("already"));
}

#[test]
fn a_receipt_counts_as_undone_only_when_all_its_files_are() {
    let fixture = Fixture::new(json!({}));
    let id = fixture.call(&[("a", Some(b"a"), None), ("b", Some(b"b"), None)]);
    for (entry, state) in [(0, "partly"), (1, "wholly")] {
        let plan = fixture.ask(json!({ "method": "plan-undo", "id": id, "entries": [entry] })).unwrap();
        fixture.ask(json!({ "method": "confirm-undo", "token": plan["token"], "session": SESSION })).unwrap();
        let timeline = fixture.ask(json!({ "method": "timeline", "session": SESSION })).unwrap();
        assert_eq!(timeline["items"].as_array().unwrap().last().unwrap()["undone"], state);
    }
}
