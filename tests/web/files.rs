use std::fs;
use std::sync::Arc;

use guard::Settings;
use serde_json::json;

use crate::fixture::{Fixture, SESSION};

#[test]
fn a_path_that_the_vault_never_recorded_is_neither_read_nor_written() {
    let fixture = Fixture::new(json!({}));
    let id = fixture.call(&[("notes/a", Some(b"a"), None)]).to_string();
    fs::write(fixture.workspace.join("private"), "private").unwrap();
    let inside = ["private", "notes", "notes/../private"].map(|name| fixture.workspace.join(name));
    for path in inside.into_iter().chain(["notes/a".into()]) {
        let refusals = [
            fixture.ask(json!({ "method": "versions", "path": path })),
            fixture.ask(json!({ "method": "compare-versions", "path": path, "from": id })),
            fixture.carry_out(json!({ "path": path, "version": id })),
        ];
        assert!(refusals.into_iter().all(|answer| answer.is_err_and(|error| error.contains("no version"))), "{path:?}");
    }
}

#[test]
fn a_version_is_not_restored_while_any_agent_works_in_its_project() {
    let mut fixture = Fixture::new(json!({}));
    fixture.call(&[("草稿 1.md", Some(b"draft"), None)]);
    let found = fixture.ask(json!({ "method": "find-files", "text": "草稿" })).unwrap()["files"][0].take();
    assert_eq!((&found["name"], &found["exists"]), (&json!("草稿 1.md"), &json!(false)));
    let versions = fixture.ask(json!({ "method": "versions", "path": found["path"] })).unwrap();
    let subject = json!({ "path": found["path"], "version": versions["versions"][0]["id"] });

    fixture.host.busy_in = vec![fixture.workspace.clone()];
    assert!(fixture.carry_out(subject.clone()).unwrap_err().contains("at work"));
    fixture.host.busy_in = vec![fixture.workspace.with_file_name("other")];
    fixture.carry_out(subject).unwrap();
    assert_eq!(fs::read_to_string(fixture.workspace.join("草稿 1.md")).unwrap(), "draft");
}

#[test]
fn with_the_vault_off_no_answer_creates_it() {
    let mut fixture = Fixture::new(json!({}));
    let data_dir = fixture.host.settings.data_dir.clone();
    fixture.host.settings = Arc::new(Settings::read_in(data_dir, &json!({ "vault": false })).config);
    fixture.host.workspace = Some(fixture.workspace.clone());
    let path = fixture.workspace.join("a");
    let ask = |method: &str| {
        fixture.ask(json!({
            "method": method, "session": SESSION, "turns": [1], "id": 1, "entry": 0, "path": path, "from": "1", "token": "",
        }))
    };
    for method in ["revision", "turns", "turn-summaries", "timeline", "find-files"] {
        ask(method).unwrap();
    }
    for method in ["entries", "diff", "versions", "compare-versions", "plan-undo", "confirm-undo"] {
        assert!(!ask(method).unwrap_err().contains("invalid"), "{method}");
    }
    assert!(!fixture.host.settings.vault.vault_dir().exists());
}
