//! What counts as a loss, whose doing a change is, and when a loss is mended.

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use vault::*;

use crate::fixture::{Fixture, noise, prose, session, turn};

fn with_note() -> Fixture {
    let f = Fixture::new(&[]);
    f.write("note.md", prose(1));
    f
}

fn is_own(f: &Fixture, number: u32, name: &str) -> bool {
    !f.vault.own_versions(&turn(number), &[f.path(name)]).unwrap().is_empty()
}

#[test]
fn a_version_is_lost_only_if_most_of_its_content_went() {
    let text = prose(1);
    let mut sorted: Vec<&str> = text.lines().collect();
    sorted.sort();
    for (later, is_lost) in [
        (format!("{}\n… rest unchanged …", &text[..200]).into_bytes(), true),
        (prose(2).into_bytes(), true),
        (noise(1, 5000), true),
        (text[..900].into(), false),
        (text.replace('\n', ";\r\n    ").to_uppercase().into_bytes(), false),
        (sorted.join("\n").into_bytes(), false),
        ((prose(2) + &text + &prose(3)).into_bytes(), false),
    ] {
        let f = with_note();
        assert_eq!(f.call(|| f.write("note.md", &later)).has_loss(), is_lost, "{}", later.escape_ascii());
    }
}

#[test]
fn a_tiny_file_is_edited_by_a_call_that_names_it_and_overwritten_by_one_that_does_not() {
    let f = Fixture::new(&["version 1", "precious"]);
    let checkpoint = f.declared(turn(1), &["version 1"], false, false);
    ["version 1", "precious"].into_iter().for_each(|name| f.write(name, "something else"));
    assert_eq!(f.vault.finish(checkpoint).unwrap().lost_examples, ["precious"]);
}

#[test]
fn what_the_agent_wrote_in_this_turn_is_no_loss_until_the_turn_has_ended() {
    let f = Fixture::new(&[]);
    f.call(|| ["scratch", "result", "extended"].iter().zip(1..).for_each(|(name, seed)| f.write(name, prose(seed))));
    f.call_as(Call { root_session: Some("a".into()), ..session("child") }, || f.rename("scratch", "renamed"));
    assert!(!f.call(|| f.remove("renamed")).has_loss());
    f.call_as(turn(2), || f.append("extended", "more"));
    assert_eq!(f.call_as(turn(2), || (f.remove("result"), f.remove("extended")).0).lost, 2);
}

#[test]
fn a_copy_becomes_the_persons_once_its_original_has_gone() {
    let f = with_note();
    f.call(|| f.write("docs/note.md", prose(1)));
    assert!(is_own(&f, 1, "docs/note.md"));
    assert!(!f.call(|| f.remove("note.md")).has_loss());
    assert!(!is_own(&f, 1, "docs/note.md"));
    assert!(f.call(|| f.remove("docs")).has_loss());
}

#[test]
fn a_move_with_an_edit_and_a_pruned_backup_are_no_loss_but_a_backup_of_other_content_is() {
    let f = with_note();
    ["note.md.bak-1", "note.old.md"].into_iter().for_each(|name| f.write(name, &prose(1)[..1000]));
    f.write("note.md.orig", prose(2));
    let pruned =
        f.call(|| ["note.md.bak-1", "note.old.md", "note.md.orig"].into_iter().for_each(|name| f.remove(name)));
    assert_eq!(pruned.lost_examples, ["note.md.orig"]);
    assert!(!f.call(|| (f.rename("note.md", "README.md"), f.append("README.md", "more")).0).has_loss());
    assert!(f.call(|| f.remove("README.md")).has_loss());
}

#[test]
fn a_database_loses_by_its_rows_wherever_they_are_written() {
    let f = Fixture::new(&[]);
    let run = |statements: &str, leaves_log: bool| {
        let database = Connection::open(f.path("app.db")).unwrap();
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, leaves_log).unwrap();
        database.execute_batch(&format!("PRAGMA synchronous = OFF; {statements}")).unwrap();
    };
    let rows = "WITH RECURSIVE n(x) AS (SELECT 1 UNION SELECT x + 1 FROM n WHERE x < 500) SELECT x FROM n";
    run(&format!("PRAGMA journal_mode = WAL; CREATE TABLE t AS {rows}"), false);
    assert!(!f.call(|| run("DELETE FROM t WHERE x > 400", true)).has_loss());
    assert!(!f.call(|| run("ALTER TABLE t RENAME TO u; VACUUM", false)).has_loss());
    let emptied = f.call(|| run("DELETE FROM u", true));
    assert_eq!(emptied.lost_examples, ["app.db"]);

    // Merely reading it folds the log in, which is neither a loss nor a conflict.
    assert!(!f.call(|| run("CREATE TEMP TABLE seen AS SELECT * FROM u", false)).has_loss());
    assert_eq!(f.latest_loss(), Some(emptied.id));
    assert_eq!(f.try_undo(emptied.id, Selection { only_lost: true, ..Selection::default() }).skipped, []);
    let count = Connection::open(f.path("app.db")).unwrap().query_row("SELECT count(*) FROM u", [], |row| row.get(0));
    assert_eq!((count, f.latest_loss()), (Ok(400), None));
}

#[test]
fn where_all_that_a_call_writes_is_known_the_rest_is_the_persons() {
    let f = Fixture::new(&["old", "saved", "tidied"]);
    let checkpoint = f.declared(turn(1), &["old"], true, false);
    f.remove("old");
    f.append("saved", " by hand");
    f.remove("tidied");
    let receipt = f.vault.finish(checkpoint).unwrap();
    assert_eq!(receipt.lost_examples, ["old"]);
    let left = ["saved", "tidied"].map(|name| f.skipped(name, Obstacle::Foreign(Author::Person)));
    assert_eq!(f.try_undo(receipt.id, Selection::default()).skipped, left);
    assert_eq!([f.read("old"), f.read("saved")], ["old", "saved by hand"]);
}

#[test]
fn what_another_session_changed_meanwhile_is_not_taken_back() {
    let f = Fixture::new(&["ours", "theirs"]);
    let ours = f.declared(turn(1), &["ours"], false, false);
    let theirs = f.declared(session("b"), &["theirs"], true, false);
    ["ours", "theirs"].into_iter().for_each(|name| f.append(name, " 2"));
    [ours, theirs].into_iter().for_each(|checkpoint| drop(f.vault.finish(checkpoint).unwrap()));
    f.rewind(1);
    assert_eq!([f.read("ours"), f.read("theirs")], ["ours", "theirs 2"]);
}

#[test]
fn a_call_whose_process_died_gets_its_receipt_and_leaves_what_came_after() {
    let f = Fixture::new(&["thesis/one", "edited later", "../outside"]);
    let checkpoint = f.begin(turn(1), &f.removal("../outside"));
    f.vault.declare(&checkpoint, &Intent::default()).unwrap();
    let id = checkpoint.id;
    f.remove("thesis");
    f.remove("../outside");
    f.vault.finish_interrupted(None).unwrap();
    assert_eq!(f.latest_loss(), None, "it is still running");
    drop(checkpoint);
    f.append("edited later", " by hand");
    f.vault.finish_interrupted(Some(&f.workspace)).unwrap();
    assert_eq!(f.latest_loss(), Some(id));
    f.try_undo(id, Selection::default());
    assert_eq!(
        ["thesis/one", "../outside", "edited later"].map(|name| f.read(name)),
        ["thesis/one", "../outside", "edited later by hand"]
    );
}

#[test]
fn a_loss_is_open_or_mended_as_the_disk_says() {
    let f = with_note();
    f.write("other.md", prose(2));
    let id = f.call(|| (f.remove("note.md"), f.remove("other.md")).0).id;
    let open = || f.vault.losses(&[f.vault.record(id).unwrap()]).unwrap().open.len();
    f.write("note.md", "a stub of the same name");
    assert_eq!(open(), 2);
    f.write("note.md", prose(1) + "put back by hand, and edited");
    let taken_back = f.vault.taken_back(&f.vault.record(id).unwrap()).unwrap();
    assert_eq!((open(), taken_back.back, taken_back.remaining), (1, 1, vec!["other.md".to_owned()]));
    f.try_undo(id, Selection::default());
    assert_eq!(f.latest_loss(), None);
    f.remove("other.md");
    assert_eq!(f.latest_loss(), Some(id));
}

#[test]
fn a_loss_that_is_not_held_comes_first_and_does_not_hide_one_that_is() {
    let f = Fixture::new(&["a", "b", "z.pem"]).with(serde_json::json!({ "vaultExclude": "*.pem" }));
    let first = f.call(|| f.remove("a")).id;
    let second = f.call(|| (f.remove("b"), f.remove("z.pem")).0);
    assert_eq!(second.lost_examples, ["z.pem", "b"]);
    f.try_undo(second.id, Selection::default());
    assert_eq!(f.latest_loss(), Some(first));
    let losses = f.vault.losses(&f.vault.turn("a", Some(1)).unwrap().unwrap().calls).unwrap();
    assert_eq!(losses.open.iter().map(|loss| loss.uncovered).collect::<Vec<_>>(), [Some(Reason::Excluded), None]);
}

#[test]
fn a_server_neither_owns_the_files_that_its_command_names_nor_hides_an_earlier_loss() {
    let f = with_note();
    f.write("old", "old");
    let removal = f.call(|| f.remove("old")).id;
    let job = f.declared(turn(2), &[".env"], false, true);
    f.write(".env", "copied, then filled in by hand");
    f.write("note.md", prose(2));
    assert_eq!(f.vault.finish(job).unwrap().lost_examples, ["note.md"]);
    assert_eq!(f.latest_loss(), Some(removal));
    assert!(f.rewind(1).done.is_empty() && f.exists(".env"));
}

#[test]
fn an_edit_by_way_of_a_draft_does_not_make_the_persons_file_the_agents() {
    let f = with_note();
    f.call(|| f.write("draft", prose(1) + "one more line"));
    f.call(|| f.rename("draft", "note.md"));
    assert!(!is_own(&f, 1, "note.md"));
    assert_eq!(f.call(|| f.remove("note.md")).lost, 1);
}

#[test]
fn a_large_file_is_not_mended_by_its_start() {
    let f = Fixture::new(&[]);
    let data = noise(1, 6 << 20);
    f.write("data", &data);
    let id = f.call(|| f.remove("data")).id;
    f.write("data", &data[..2 << 20]);
    assert_eq!(f.latest_loss(), Some(id));
}

#[test]
fn a_folder_that_was_never_held_is_not_mended_by_an_empty_one() {
    let f = Fixture::new(&["raw/data"]).with(serde_json::json!({ "vaultExclude": ["raw"] }));
    let record = [f.vault.record(f.call(|| f.remove("raw")).id).unwrap()];
    std::fs::create_dir(f.path("raw")).unwrap();
    assert!(!f.vault.losses(&record).unwrap().is_mended());
    f.write("raw/data", "from a backup");
    assert!(f.vault.losses(&record).unwrap().is_mended());
}

#[test]
fn other_rows_of_the_same_number_neither_hide_nor_mend_a_lost_database() {
    let f = Fixture::new(&[]);
    let run = |statements: &str| Connection::open(f.path("app.db")).unwrap().execute_batch(statements).unwrap();
    let seed = |name: &str| {
        run("CREATE TABLE users (id INTEGER PRIMARY KEY, name)");
        run(&format!("INSERT INTO users (name) VALUES ('{name} 1'), ('{name} 2'), ('{name} 3')"));
    };
    seed("customer");
    let checkpoint = f.begin(turn(1), &f.removal("app.db"));
    f.remove("app.db");
    seed("sample");
    let id = f.vault.finish(checkpoint).unwrap().id;
    assert_eq!(f.latest_loss(), Some(id));
    f.undo(id);
    run("ALTER TABLE users ADD COLUMN city; UPDATE users SET city = 'elsewhere'");
    assert_eq!(f.latest_loss(), None);

    let id = f.call_as(turn(2), || f.remove("app.db")).id;
    seed("sample");
    assert_eq!(f.latest_loss(), Some(id));
}

#[test]
fn a_later_call_answers_only_for_the_version_that_it_found() {
    let f = with_note();
    let job = f.declared(turn(1), &["note.md"], true, true);
    f.write("note.md", "");
    f.call(|| f.write("note.md", prose(2)));
    assert_eq!(f.vault.finish(job).unwrap().lost_examples, ["note.md"]);
}

mod git {
    use super::*;

    #[test]
    fn a_version_is_own_only_if_it_carries_nothing_of_the_persons_that_is_nowhere_else() {
        let f = Fixture::new(&["clean", "dirty"]);
        f.gits("init; add -A; commit -m first");
        f.append("dirty", &prose(1));
        f.write("model", noise(1, 1000));
        f.call(|| (f.append("clean", "x"), f.append("dirty", "x"), f.write("model", noise(2, 1000))).0);
        assert_eq!(["clean", "dirty", "model"].map(|name| is_own(&f, 1, name)), [true, false, true]);
        assert_eq!(["clean", "model"].map(|name| is_own(&f, 2, name)), [false, false]);
        let rerun = f.call(|| (f.git("checkout -- ."), f.write("model", noise(3, 1000))).1);
        assert_eq!(rerun.lost_examples, ["dirty"]);
    }

    #[test]
    fn undoing_a_job_brings_back_what_vanished_and_leaves_all_else() {
        let f = Fixture::new(&["a", "b", "gone", "removed by a call"]);
        f.gits("init; add a b; commit -m first");
        let job = f.declared(turn(1), &[], false, true);
        f.call(|| (f.append("a", "x"), f.remove("removed by a call"), f.gits("commit -am feature")).0);
        f.append("b", " mine");
        f.write("mine", "new");
        f.remove("gone");
        f.gits("commit -am mine");
        let receipt = f.vault.finish(job).unwrap();
        assert_eq!(receipt.lost_examples, ["gone"]);
        let applied = f.try_undo(receipt.id, Selection::default());
        assert_eq!(applied.done.iter().map(|step| &step.path).collect::<Vec<_>>(), [&f.path("gone")]);
        assert!(applied.skipped.contains(&f.skipped(".git/refs/heads/main", Obstacle::Foreign(Author::Unknown))));
    }
}
