use std::fs;

use jiff::tz::{self, TimeZone};
use serde_json::{Value, json};
use tools::cleanup::ledger::{Event, FILE_NAME, Ledger, Verify, answers};
use tools::cleanup::{Claim, TurnEnd};

use crate::fixture::{Project, assert_fields};

fn old_ledger(version: u32) -> String {
    let pruned = if version == 1 { json!("a.bak") } else { json!({ "rel": "a.bak", "size": 9 }) };
    let event = json!({
        "at": "2025-03-01T20:00:00.000Z", "sid": "old", "turn": 1, "verifyAtTurn": 2, "cwd": "C:\\p",
        "temps": ["tmp-a", "tmp-b"], "backups": [], "keep": 3, "mode": "prune", "steerMode": "followup",
        "pruned": [pruned], "verify": { "at": 1_740_859_300_000_u64, "cleaned": 2, "remaining": 1 },
    });
    format!("\u{feff}{:#}", json!({ "version": version, "events": [event, "junk"] })).replace('\n', "\r\n")
}

fn claim(project: &Project, entry: Value) -> Option<u64> {
    project.activity.lock().claim_deleted(&project.caller, &Claim::read(&entry)?)
}

#[test]
fn compliance_is_checked_once_when_the_cleanup_turn_ends() {
    let project = Project::new(json!({}));
    project.write(&["tmp-a", "tmp-b"]);
    project.listed();
    assert_fields(&project.summary(), json!({ "gates": 1, "unverifiedEvents": 1, "compliance": null }));

    project.shell(|| project.remove("tmp-a"));
    claim(&project, json!({ "path": "tmp-a", "bytes": 12 }));
    project.finish_followup();
    project.remove("tmp-b");
    project.listed();
    let expected = json!({
        "events": 1, "reported": 2, "reportedBytes": 24, "cleaned": 1, "remaining": 1, "compliance": 0.5,
        "preCleaned": 0, "freedBytes": 12, "remainingBytes": 12,
    });
    assert_fields(&project.summary(), expected);

    let record = |turn| answers::turn_record(&project.events(), "one", turn);
    assert_fields(&record(1), json!({ "own": true, "carried": false, "temps": 2, "verified": true }));
    assert_fields(&record(2), json!({ "own": false, "carried": true, "turn": 1, "cleaned": 1 }));
    assert_eq!(record(3), Value::Null);
}

#[test]
fn leftovers_that_the_agent_removes_in_a_later_turn_count_as_cleaned_once() {
    let project = Project::new(json!({}));
    project.write(&["tmp-a", "tmp-b"]);
    project.listed();
    project.finish_followup();
    for (name, cleaned) in [("tmp-a", 1), ("tmp-b", 2)] {
        project.shell(|| project.remove(name));
        claim(&project, json!({ "path": name, "bytes": 12 }));
        project.listed();
        let expected = json!({ "removed": cleaned, "remaining": 2 - cleaned, "freedBytes": 12 * cleaned });
        assert_fields(&project.summary(), expected);
    }
    assert_eq!(project.events()[0].verify.as_ref().unwrap().cleaned_temps, ["tmp-a", "tmp-b"]);
}

#[test]
fn pruned_backups_are_cleaned_but_are_no_compliance() {
    let project = Project::new(json!({ "backupRetention": { "keep": 1, "mode": "prune" } }));
    project.put_in_order(&["a.bak-1", "a.bak-2", "a.bak-3", "a.bak-4"]);
    project.write(&["a"]);
    project.listed();
    assert_fields(&project.summary(), json!({ "removed": 3, "compliance": null }));
    project.write(&["tmp-a"]);
    project.listed();
    project.finish_followup();
    assert_fields(&project.summary(), json!({ "removed": 3, "remaining": 1, "compliance": 0.0 }));
}

#[test]
fn a_notice_that_waits_behind_the_users_message_is_checked_after_it() {
    let project = Project::new(json!({}));
    project.write(&["tmp-a"]);
    project.listed();
    project.finish(&TurnEnd { notice_queued: true, ..project.next_turn() });
    project.remove("tmp-a");
    project.finish_followup();
    assert_fields(&project.summary()["recent"][0], json!({ "verifyAtTurn": 3, "cleanedBytes": 12 }));
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_looked_at_is_left_out_of_compliance() {
    let project = Project::new(json!({}));
    project.write(&["sub/tmp-a"]);
    project.listed();
    fs::remove_dir_all(project.path("sub")).unwrap();
    std::os::unix::fs::symlink("sub", project.path("sub")).unwrap();
    project.finish_followup();
    assert_fields(&project.summary(), json!({ "unknown": 1, "cleaned": 0, "compliance": null }));
}

#[test]
fn files_deleted_unasked_count_as_freed_if_they_are_really_gone() {
    let project = Project::new(json!({}));
    project.put("still-here", "abc");
    project.write(&["tmp-a"]);
    project.shell(|| project.remove("tmp-a"));
    assert_eq!(claim(&project, json!({ "path": "tmp-a", "bytes": 999 })), Some(12));
    assert_eq!(claim(&project, json!({ "path": "still-here" })), Some(3));
    assert_eq!(claim(&project, json!({ "path": " " })), None);
    for index in 0..120 {
        claim(&project, json!({ "path": format!("gone{index}"), "bytes": 1 }));
    }
    assert_eq!(project.finish(&project.next_turn()), "");
    let expected = json!({ "gates": 0, "autoRounds": 1, "preCleaned": 121, "freedBytes": 132, "compliance": null });
    assert_fields(&project.summary(), expected);
    assert_eq!(project.events()[0].pre_cleaned.len(), 100);
}

#[test]
fn a_clean_turn_or_stats_off_writes_nothing() {
    for (stats, file) in [(true, "main.rs"), (false, "tmp-a")] {
        let project = Project::new(json!({ "stats": stats }));
        project.write(&[file]);
        project.listed();
        assert!(!project.root.path().join("dsh").exists());
    }
}

#[test]
fn an_old_ledger_is_imported_once_and_left_in_place() {
    let places = [
        (json!({}), format!("dsh/logs/{FILE_NAME}")),
        (json!({ "logFile": "log/a.log" }), format!("log/{FILE_NAME}")),
        (json!({ "statsFile": "my/stats.json" }), "my/stats.json".to_owned()),
        (json!({ "statsFile": "my/stats", "logFile": "a.log" }), "my/stats".to_owned()),
    ];
    for ((config, place), version) in places.into_iter().zip(1..) {
        let project = Project::new(config);
        let old = project.root.path().join(place);
        fs::create_dir_all(old.parent().unwrap()).unwrap();
        fs::write(&old, old_ledger(version)).unwrap();
        for file in ["tmp-a", "tmp-b"] {
            project.write(&[file]);
            project.listed();
        }
        assert_eq!(fs::read_to_string(&old).unwrap(), old_ledger(version));
        fs::remove_file(old).unwrap();
        assert_fields(&project.summary(), json!({ "gates": 3, "pruned": 1, "cleaned": 2, "sessionCount": 2 }));
        assert_eq!(project.events()[0].pruned[0].rel, "a.bak");
    }
}

#[test]
fn a_corrupt_ledger_is_kept_aside() {
    for content in ["{\"version\":5,\"eve", "", "[]", "{\"version\":5,\"events\":[7]}"] {
        let project = Project::new(json!({ "statsFile": "stats.json" }));
        fs::write(project.root.path().join("stats.json"), content).unwrap();
        project.write(&["tmp-a"]);
        assert_eq!(project.listed(), ["tmp-a"]);
        assert_eq!(project.events().len(), 1);
        let mut files = fs::read_dir(project.root.path()).unwrap().map(|entry| entry.unwrap().path());
        let aside = files.find(|path| path.to_string_lossy().contains("stats.json.corrupt-")).unwrap();
        assert_eq!(fs::read_to_string(aside).unwrap(), content);
    }
}

#[test]
fn a_ledger_from_a_newer_release_is_left_alone_and_the_notice_still_comes() {
    let project = Project::new(json!({ "statsFile": "stats.json", "logFile": "a.log" }));
    let file = project.root.path().join("stats.json");
    fs::write(&file, "{\"version\":6}").unwrap();
    project.write(&["tmp-a"]);
    assert_eq!(project.listed(), ["tmp-a"]);
    assert_eq!(fs::read_to_string(file).unwrap(), "{\"version\":6}");
    assert!(fs::read_to_string(project.path("a.log")).unwrap().contains(" ledger-failed "));
}

#[test]
fn a_full_ledger_drops_checked_events_first() {
    let root = tempfile::tempdir().unwrap();
    let ledger = Ledger::new(None, root.path());
    let event = |turn| Event { turn, verify: (turn > 0).then(Verify::default), ..Event::default() };
    ledger.update(|events| events.extend((0..1002).map(event))).unwrap();
    let events = ledger.events().unwrap();
    assert_eq!((events.len(), events[0].turn, events[1].turn, events[999].seq), (1000, 0, 3, 1001));
}

#[test]
fn figures_are_split_by_session_by_turn_and_by_local_day() {
    let event = |sid, turn, kind, at, cleaned| {
        let verify = json!({ "cleaned": cleaned, "remaining": 1 });
        serde_json::from_value(json!({ "sid": sid, "turn": turn, "kind": kind, "at": at, "verify": verify })).unwrap()
    };
    let events: [Event; 3] = [
        event("b", 1, "gate", "2025-03-01T10:00:00Z", 0),
        event("a", 1, "gate", "2025-03-01T20:00:00Z", 1),
        event("a", 1, "auto", "2025-03-01T20:01:00Z", 5),
    ];
    let summary = answers::summary(&events, Some("a"));
    assert_fields(&summary, json!({ "scope": "session", "sid": "a", "events": 2, "gates": 1, "sessions": 2 }));
    assert_fields(&summary["bySession"][0], json!({ "sid": "a", "lastAt": "2025-03-01T20:01:00Z" }));
    assert_eq!(summary["recent"].as_array().unwrap().len(), 1);
    assert_eq!(summary["recent"][0]["kind"], "gate");

    let days = answers::by_day(&events, None, &TimeZone::fixed(tz::offset(8)));
    assert_fields(&days[0], json!({ "day": "2025-03-01", "compliance": 0.0 }));
    assert_fields(&days[1], json!({ "day": "2025-03-02", "compliance": 0.75 }));
}
