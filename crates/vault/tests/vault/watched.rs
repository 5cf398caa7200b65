//! Checkpoints that skip the folders in which the watcher has seen no change.

use serde_json::json;

use crate::fixture::*;

/// After two quiet calls, every folder is known to be as its stored listing says.
fn settle(fixture: &Fixture) {
    let_files_settle();
    for _ in 0..2 {
        assert_eq!(fixture.call(|| ()).entries, 0);
    }
}

#[test]
fn with_random_changes_between_and_during_calls_each_undo_restores_the_tree() {
    let mut random = fastrand::Rng::with_seed(1);
    let names = ["a/a/one", "a/b/two", "b/a/three", "b/four", "目录/a/five"];
    let fixture = Fixture::new(&names);
    let mut change = |step: usize| {
        let file = random.choice(names).unwrap();
        let folder = file.rsplit_once('/').unwrap().0;
        match random.u8(..4) {
            0 if fixture.exists(file) => fixture.remove(file),
            1 if fixture.exists(folder) => fixture.rename(folder, &format!("moved {step}")),
            _ => fixture.write(file, format!("version {step}")),
        }
    };
    for round in 0..12 {
        settle(&fixture);
        change(2 * round);
        let before = fixture.tree();
        let receipt = fixture.call(|| change(2 * round + 1));
        fixture.undo(receipt.id);
        assert_eq!(fixture.tree(), before, "round {round}");
    }
}

#[test]
fn a_skipped_folder_is_still_counted_in_the_checkpoint() {
    let fixture = Fixture::new(&["a/deep/one", "a/two", "b/three"]);
    settle(&fixture);
    fixture.write("b/three", "3");
    let record = fixture.vault.record(fixture.call(|| ()).id).unwrap();
    assert_eq!((record.files, record.bytes), (3, "a/deep/onea/two3".len() as u64));
}

#[test]
fn a_dependency_tree_that_loses_its_marker_is_kept_from_then_on() {
    let fixture = Fixture::new(&["tools/env/CACHEDIR.TAG", "tools/env/mine.py"]);
    settle(&fixture);
    fixture.remove("tools/env/CACHEDIR.TAG");
    fixture.undo(fixture.call(|| fixture.remove("tools/env/mine.py")).id);
    assert_eq!(fixture.read("tools/env/mine.py"), "tools/env/mine.py");
}

#[test]
fn a_change_of_settings_applies_to_folders_that_have_not_changed() {
    let fixture = Fixture::new(&["art/scene.blend"]).with(json!({ "regenerable": ["*.blend"] }));
    settle(&fixture);
    let fixture = fixture.with(json!({}));
    fixture.undo(fixture.call(|| fixture.remove("art/scene.blend")).id);
    assert_eq!(fixture.read("art/scene.blend"), "art/scene.blend");
}

#[test]
fn a_target_is_read_from_the_disk_even_if_no_event_told_of_its_change() {
    let fixture = Fixture::new(&["notes/old.md"]);
    let other_name = fixture.home.join("linked.md");
    std::fs::hard_link(fixture.path("notes/old.md"), &other_name).unwrap();
    // These are newer, and so are looked at in its place.
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(3600);
    for name in (0..300).map(|number| format!("crowd/{number}")) {
        fixture.write(&name, "");
        std::fs::File::options().write(true).open(fixture.path(&name)).unwrap().set_modified(later).unwrap();
    }
    settle(&fixture);
    std::fs::write(other_name, "written through a link outside").unwrap();

    let checkpoint = fixture.begin(session("a"), &fixture.removal("notes/old.md"));
    fixture.remove("notes/old.md");
    fixture.undo(fixture.vault.finish(checkpoint).unwrap().id);
    assert_eq!(fixture.read("notes/old.md"), "written through a link outside");
}
