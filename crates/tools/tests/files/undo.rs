use std::sync::Arc;

use guard::Settings;
use serde_json::{Value, json};
use vault::{Call, SILENT, Selection, Vault};

use crate::fixture::{Project, assert_has};

type Change = fn(&Project) -> Result<String, String>;

fn with_vault(files: &[(&str, &str)], mut config: Value) -> (Project, Vault) {
    let mut project = Project::with(files);
    config["vaultMinFreeMb"] = json!(0);
    project.caller.settings = Arc::new(Settings::read_in(project.root.join("data"), &config).config);
    project.caller.vault_row_runs = true;
    let vault = Vault::open(&project.caller.settings.vault).unwrap();
    (project, vault)
}

fn undo(vault: &Vault, id: u32) {
    vault.apply(vault.plan_undo(id, &Selection::default()).unwrap(), Call::default(), SILENT).unwrap();
}

fn id_in(result: &str) -> u32 {
    result.lines().find_map(|line| line.strip_prefix("Undo id: ")).expect(result).parse().unwrap()
}

#[test]
fn every_kind_of_deletion_and_move_is_undone_exactly() {
    let files =
        [(".git/HEAD", "ref"), ("a/same", "new"), ("a/深/one", "1"), ("b/same", "old"), ("p/p/x", "2"), ("p/x", "3")];
    let changes: [Change; 7] = [
        |project| project.delete("a"),
        |project| project.delete(".git"),
        |project| project.delete("."),
        |project| project.rename("a/same", "b/same"),
        |project| project.rename("a", "b"),
        |project| project.rename("a", "new/name"),
        |project| project.rename("p/p", "p"),
    ];
    for change in changes {
        let (project, vault) = with_vault(&files, json!({}));
        let result = change(&project).unwrap();
        undo(&vault, id_in(&result));
        assert_eq!(project.tree("."), files.map(|(name, _)| name), "{result}");
        files.iter().for_each(|(name, content)| assert_eq!(project.text(name), *content));
    }
}

#[test]
fn only_guarded_places_and_what_the_vault_cannot_hold_are_asked_about() {
    let files = [("notes/a.md", "a"), ("keys/id.key", "k"), (".git/HEAD", "ref"), (".git/index.lock", "")];
    let (project, _vault) = with_vault(&files, json!({ "vaultExclude": ["*.key"] }));
    for (name, reason) in
        [(".", "workspace root"), (".git/HEAD", "git repository"), ("../data", "vault"), ("keys", "id.key")]
    {
        assert_has(project.question(name).unwrap(), reason);
    }
    assert!(!project.question("keys").unwrap().contains("can be brought back"));
    assert_eq!((project.question("notes"), project.question(".git/index.lock")), (None, None));
    assert_eq!(project.tree("."), [".git/HEAD", "keys/id.key"]);
}

#[test]
fn a_write_leaves_a_receipt_that_names_new_files_and_backups() {
    let (project, vault) = with_vault(&[("a", "old")], json!({}));
    let results = [project.edit("a", "old", "new"), project.write(json!({ "path": "sub/b", "content": "x" }))];
    let mut appeared: Vec<_> = vault.appeared("session", Some(1)).unwrap().into_iter().map(|file| file.path).collect();
    appeared.sort();
    assert_eq!(json!(appeared), json!([results[0]["backup"], results[1]["path"]]));
    results.iter().for_each(|result| undo(&vault, result["undoId"].as_u64().unwrap() as u32));
    assert_eq!((project.tree("."), project.text("a")), (vec!["a".into()], "old".into()));
}

#[test]
fn a_large_move_that_replaces_nothing_is_not_copied_into_the_vault() {
    let (project, _vault) = with_vault(&[], json!({}));
    std::fs::File::create(project.path("video")).unwrap().set_len(64 << 20).unwrap();
    assert!(!project.rename("video", "film").unwrap().contains("Undo id"));
    assert_eq!(project.tree("."), ["film"]);
}

#[test]
fn a_move_into_a_folder_that_is_never_kept_counts_as_a_loss() {
    let (project, vault) =
        with_vault(&[("note.md", "mine"), ("keys/id.key", "k")], json!({ "vaultExclude": ["*.key"] }));
    (0..1001).for_each(|number| project.put(&format!("photos/{number}"), format!("photo {number}")));
    for name in ["photos", "note.md"] {
        let result = project.rename(name, &format!(".agent-tmp/{name}")).unwrap();
        assert_has(&result, "Lost");
        std::fs::remove_dir_all(project.path(".agent-tmp")).unwrap();
        undo(&vault, id_in(&result));
    }
    assert_eq!([project.text("photos/7"), project.text("note.md")], ["photo 7", "mine"]);
    let unheld = project.reply("fsx_move", &json!({ "from": "keys", "to": ".agent-tmp/keys" }), None);
    assert!(matches!(unheld, tools::files::fsx::Reply::Ask(_)));
}

#[test]
fn a_deletion_that_is_larger_than_the_vault_is_asked_about() {
    let (project, _vault) = with_vault(&[], json!({ "vaultQuotaMb": 4, "vaultMaxFileMb": 1 }));
    project.put("clip.mov", "c".repeat(2 << 20));
    project.put("film.mov", "f".repeat(5 << 20));
    assert_eq!(project.question("clip.mov"), None);
    assert_has(project.question("film.mov").unwrap(), "only an hour");
}
