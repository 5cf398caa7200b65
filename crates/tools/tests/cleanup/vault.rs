use std::fs;

use analysis::Process;
use guard::Settings;
use serde_json::{Value, json};
use vault::{Call, Query, Request, SILENT, Vault};

use crate::fixture::{NOTHING, Project, assert_fields};

fn with_vault(config: Value, settings: Value) -> Project {
    let mut project = Project::new(config);
    project.settings = Settings::read_in(project.settings.data_dir.clone(), &settings).config;
    project
}

fn pruning(settings: Value) -> Project {
    with_vault(json!({ "backupRetention": { "keep": 1, "mode": "prune" }, "logFile": "cleanup.log" }), settings)
}

/// A shell call by `session`, under a checkpoint.
fn command(project: &Project, session: &str, work: impl FnOnce()) {
    let vault = Vault::open(&project.settings.vault).unwrap();
    let workspace = &project.caller.workspace;
    let root_session = session.starts_with("subagent").then(|| project.caller.session.clone());
    let call = Call { session: Some(session.into()), root_session, ..Call::default() };
    let process = &Process::inherited(workspace.clone());
    let checkpoint = vault
        .checkpoint(Request {
            workspace,
            user_dirs: &process.user_dirs(),
            forecast: &Default::default(),
            call,
            progress: SILENT,
        })
        .unwrap();
    project.shell(work);
    vault.finish(checkpoint).unwrap();
}

#[test]
fn receipts_show_the_new_files_of_commands_and_of_subagents() {
    let project = with_vault(json!({}), json!({}));
    project.put("check-links.sh", "old");
    project.put("notes.md", "the user's");
    command(&project, "one", || {
        ["probe-a", "tmp-taken", "check-links.sh", "main.rs"].iter().for_each(|name| project.put(name, name));
        fs::rename(project.path("notes.md"), project.path("tmp-notes.md")).unwrap();
    });
    command(&project, "subagent", || project.put("sub/probe-b", "b"));
    command(&project, "two", || project.put("probe-theirs", "theirs"));
    project.put("tmp-taken", "now the user's");
    assert_eq!(project.listed(), ["probe-a", "sub/probe-b"]);
    command(&project, "one", || project.put("probe-a", "edited in a later turn"));
    assert_eq!(project.listed(), NOTHING);
}

#[test]
fn a_file_that_one_command_made_and_another_deleted_counts_as_freed() {
    let project = with_vault(json!({}), json!({}));
    command(&project, "one", || project.put("probe-a", "12345"));
    command(&project, "one", || project.remove("probe-a"));
    assert_eq!(project.listed(), NOTHING);
    assert_fields(&project.summary(), json!({ "preCleaned": 1, "freedBytes": 5 }));
}

#[test]
fn a_pruned_backup_is_in_the_vault() {
    let project = pruning(json!({}));
    project.put_in_order(&["a.bak-1", "a.bak-2"]);
    command(&project, "one", || project.put("a", "new"));
    assert_eq!(project.listed(), NOTHING);
    assert!(!project.path("a.bak-1").exists());

    let vault = Vault::open(&project.settings.vault).unwrap();
    assert_eq!(vault.latest_loss(&Query::default()).unwrap(), None);
    let id = vault.list(&Query::default()).unwrap()[0].id;
    let held = vault.contents(id.into(), &project.path("a.bak-1"), 100).unwrap();
    assert_eq!(held, vault::Contents::File { bytes: b"a.bak-1".into(), size: 7 });
    assert!(fs::read_to_string(project.path("cleanup.log")).unwrap().contains(&format!(" undo={id}\n")));
}

#[test]
fn a_backup_that_the_vault_does_not_take_is_listed_instead_of_pruned() {
    let excluding = pruning(json!({ "vaultExclude": ["*.bak-1"] }));
    let broken = pruning(json!({}));
    fs::create_dir_all(&broken.settings.data_dir).unwrap();
    fs::write(broken.settings.data_dir.join("vault"), "not a folder").unwrap();
    for project in [excluding, broken] {
        project.put_in_order(&["a.bak-1", "a.bak-2"]);
        project.write(&["a"]);
        assert_eq!(project.listed(), ["a.bak-1"]);
        assert!(project.path("a.bak-1").exists());
        assert!(fs::read_to_string(project.path("cleanup.log")).unwrap().contains("[a.bak-1 (not-in-vault)]"));
    }
}
