use std::fs;

use base::config::FormValues;
use base::journal::audit;
use guard::Settings;
use serde_json::{Value, json};

use crate::fixture::Fixture;

fn set(fixture: &Fixture, row: &str, key: &str, value: Value) -> Result<Value, String> {
    fixture.ask(json!({ "method": "change-setting", "row": row, "key": key, "value": value }))
}

/// A field's value, and the one that it overrides.
fn shown(fixture: &Fixture, key: &str) -> Value {
    let rows = fixture.ask(json!({ "method": "settings" })).unwrap();
    let mut fields = rows.as_array().unwrap().iter().flat_map(|row| row["fields"].as_array().unwrap());
    let field = fields.find(|field| field["key"] == key).unwrap();
    json!([field["value"], field["overrides"]])
}

#[test]
fn a_nested_value_wins_over_the_yaml_keeps_its_neighbours_and_can_be_reset() {
    const KEY: &str = "backupRetention.keep";
    let written = json!({ "backupRetention": { "keep": "5", "mode": "prune" } });
    let fixture = Fixture::new(json!({ "turn-cleanup": written }));
    set(&fixture, "turn-cleanup", KEY, json!(2)).unwrap();
    assert_eq!(shown(&fixture, KEY), json!([2, 5]));
    let in_force = FormValues::load(&fixture.host.settings.data_dir).unwrap().over("turn-cleanup", written);
    assert_eq!(in_force, json!({ "backupRetention": { "keep": 2, "mode": "prune" } }));
    set(&fixture, "turn-cleanup", KEY, Value::Null).unwrap();
    assert_eq!(shown(&fixture, KEY), json!([5, null]));
}

#[test]
fn a_wrong_value_and_a_key_that_the_form_does_not_offer_are_refused() {
    let fixture = Fixture::new(json!({ "safekeep": {} }));
    for (key, value, error) in [
        ("vaultKeepDays", json!(0), "from 1 to 3650"),
        ("vaultKeepDays", json!(1.5), "from 1 to 3650"),
        ("vaultQuotaMb", json!(0), "at least 1."),
        ("vaultQuotaMb", json!(1e12), "too large"),
        ("vault", json!("no"), "cannot take this value"),
        ("vaultDir", json!("/elsewhere"), "cannot be set"),
    ] {
        assert!(set(&fixture, "safekeep", key, value).unwrap_err().contains(error), "{key}");
    }
    assert_eq!(Settings::saved_config(&fixture.host.settings.data_dir), Value::Null);
}

#[test]
fn a_file_saved_with_a_bom_is_read_and_a_broken_one_is_named_and_kept() {
    let fixture = Fixture::new(json!({ "safekeep": {} }));
    let file = fixture.host.settings.data_dir.join("overrides.json");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, "\u{feff}{\"version\": 1,\r\n\"rows\": {\"safekeep\": {\"vault\": false}}}").unwrap();
    assert_eq!(shown(&fixture, "vault"), json!([false, true]));
    for content in ["{broken", "{\"version\": 2}"] {
        fs::write(&file, content).unwrap();
        assert!(set(&fixture, "safekeep", "vault", json!(true)).unwrap_err().contains("overrides.json"));
        assert_eq!(fs::read_to_string(&file).unwrap(), content);
    }
}

#[test]
fn the_status_names_each_part_that_is_off() {
    const REVIEW: &str = "destructive-command-review";
    for (rows, protection, reasons) in [
        (json!({ "safekeep": {}, REVIEW: {} }), "on", 0),
        (json!({ "safekeep": {}, REVIEW: { "guardDeletions": false, "presets": ["a"] } }), "partial", 2),
        (json!({ REVIEW: { "enabled": false } }), "off", 2),
    ] {
        let status = Fixture::new(rows).ask(json!({ "method": "status" })).unwrap();
        assert_eq!((&status["protection"], status["reasons"].as_array().unwrap().len()), (&json!(protection), reasons));
    }
}

#[test]
fn the_audit_log_is_filtered_by_what_became_of_each_call() {
    let fixture = Fixture::new(json!({}));
    let entries = [
        ("refused", json!({ "action": "ask", "answer": "rejected" })),
        ("unasked", json!({ "action": "ask", "answer": "unavailable" })),
        ("repeated", json!({ "action": "deny-cached", "answer": "allowed-once" })),
        ("cached", json!({ "action": "deny-cached" })),
        ("failed", json!({ "action": "deny-on-error" })),
        ("fault", json!({ "action": "ask", "error": "ours" })),
        ("old-trip", json!({ "action": "abort" })),
        ("aborted", json!({ "action": "abort", "answer": "unavailable", "stopped": true })),
        ("old-job", json!({ "action": "allow", "stopped": false })),
    ];
    for (command, mut entry) in entries.into_iter().rev() {
        let common = json!({ "at": "", "session": "", "tool": "bash", "ms": 0, "command": command });
        entry.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        audit::append(&fixture.host.settings.data_dir, &serde_json::from_value(entry).unwrap()).unwrap();
    }
    for (group, expected) in [
        ("denied", "refused unasked cached failed aborted"),
        ("allowed", "repeated old-job"),
        ("asked", "refused repeated fault"),
        ("breaker", "old-trip aborted old-job"),
        ("failed", "failed fault"),
    ] {
        let page = fixture.ask(json!({ "method": "audit", "group": group })).unwrap();
        let commands = page["items"].as_array().unwrap().iter().map(|entry| entry["command"].as_str().unwrap());
        assert_eq!(commands.collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn the_cleanup_page_names_the_switch_that_is_off() {
    for (rows, switch) in [
        (json!({}), "is not running"),
        (json!({ "turn-cleanup": { "enabled": false } }), "Report leftovers"),
        (json!({ "turn-cleanup": { "stats": false } }), "stats: false"),
    ] {
        let page = Fixture::new(rows).ask(json!({ "method": "cleanup-page" })).unwrap();
        assert!(page["off"].as_str().unwrap().contains(switch), "{page}");
    }
}

#[test]
fn a_malformed_request_is_answered_with_its_cause() {
    let fixture = Fixture::new(json!({}));
    for (request, error) in [
        (json!({ "method": "read" }), "unknown variant `read`"),
        (json!({ "method": "diff", "id": 1, "entry": "../a" }), "expected u32"),
        (json!({ "method": "explain", "command": "ls" }), "Open a session"),
    ] {
        assert!(fixture.ask(request).unwrap_err().contains(error), "{error}");
    }
}
