use std::fs;

use base::sandbox::Mode;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tools::files::brain::MAX_FILE_BYTES;

use crate::fixture::{Project, assert_has};

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[test]
fn a_write_reports_the_hash_of_the_bytes_and_leaves_only_a_dated_backup() {
    let project = Project::with(&[("a.md", "\u{feff}旧\r\n")]);
    let expected = format!(" {} ", sha256("\u{feff}旧\r\n").to_uppercase());
    let result =
        project.write(json!({ "path": " a.md ", "content": "新\n", "expectedSha256": expected, "reason": "why" }));
    let tree = project.tree(".");
    assert!(regex::Regex::new(r"^a\.md a\.md\.bak-\d{8}-\d{6}$").unwrap().is_match(&tree.join(" ")), "{tree:?}");
    let written = json!({
        "status": "written", "mode": "full", "path": project.path("a.md"), "level": 2, "levelName": "L2", "note": "why",
        "bytes": 8, "sha256": sha256("\u{feff}新\r\n"), "backup": project.path(&tree[1]),
    });
    assert_eq!(result, written);
    assert_eq!((project.text("a.md"), project.text(&tree[1])), ("\u{feff}新\r\n".into(), "\u{feff}旧\r\n".into()));
}

#[test]
fn backups_within_one_second_never_replace_each_other() {
    let project = Project::with(&[("a", "0")]);
    let backups: Vec<Value> =
        (1..=60).map(|n| project.write(json!({ "path": "a", "content": n.to_string() }))).collect();
    for (earlier, result) in backups.iter().enumerate() {
        assert_eq!(project.text(result["backup"].as_str().unwrap()), earlier.to_string());
    }
}

#[test]
fn a_stale_hash_is_a_conflict() {
    let project = Project::with(&[("a", "now")]);
    for (path, actual) in [("a", sha256("now")), ("new/b", "missing".into())] {
        let result = project.write(json!({ "path": path, "content": "x", "expectedSha256": sha256("then") }));
        assert_eq!((&result["status"], &result["actual"]), (&json!("conflict"), &json!(actual)));
    }
    assert_eq!((project.tree("."), project.text("a")), (vec!["a".into()], "now".into()));
    assert!(!project.path("new").exists());
}

#[test]
fn bad_arguments_name_their_cause_and_change_nothing() {
    let project = Project::with(&[("a", "old"), ("folder/b", "")]);
    fs::File::create(project.path("huge")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    for (arguments, code, cause) in [
        (json!([]), "BAD_ARGS", "JSON"),
        (json!({ "content": "x" }), "BAD_ARGS", "`path`"),
        (json!({ "path": " ", "content": "x" }), "BAD_ARGS", "不能为空"),
        (json!({ "path": "a", "content": 7 }), "BAD_ARGS", "`content`"),
        (json!({ "path": "a", "content": "x", "force": true }), "BAD_ARGS", "`force`"),
        (json!({ "path": "a\0", "content": "x" }), "BAD_ARGS", "NUL"),
        (json!({ "path": "a", "anchor": "old" }), "BAD_ARGS", "`replacement`"),
        (json!({ "path": "a", "anchor": "", "replacement": "x" }), "BAD_ARGS", "`content`"),
        (json!({ "path": "a", "content": "x", "encoding": "ansi" }), "BAD_ARGS", "`ansi`"),
        (json!({ "path": "new/", "content": "x" }), "BAD_ARGS", "是目录"),
        (json!({ "path": "folder", "content": "x" }), "other", "是目录"),
        (json!({ "path": "a/b", "content": "x" }), "other", "本应是目录"),
        (json!({ "path": "huge", "content": "x" }), "other", "256"),
        (json!({ "path": "new/a", "anchor": "x", "replacement": "" }), "NOT_FOUND", "`content`"),
    ] {
        let result = project.write(arguments);
        assert_eq!(result["code"], code, "{result}");
        assert_has(result["message"].as_str().unwrap(), cause);
    }
    assert_eq!(project.tree("."), ["a", "folder/b", "huge"]);
    assert_eq!(project.text("a"), "old");
}

#[test]
fn the_path_rules_refuse_what_they_name_and_nothing_else() {
    let project = Project::new(Mode::FullAccess);
    let outside = project.path("../outside/a");
    let rule_for = |path: &str| project.write(json!({ "path": path, "content": "x" }))["rule"].clone();
    for (rule, paths) in [
        ("registry", &[r"HKLM\Software\a", "hkcu:/a", r"Computer\HKEY_USERS\a", "Registry::HKU/S-1-5/a"][..]),
        ("traversal", &["../a", r"a\..\b"]),
        ("sensitive", &[".ssh/id", "a/.aws/b", ".azure/a", ".gnupg/a", ".env", ".env.local", ".git/HEAD", "a/.git"]),
        ("outside-workspace", &[outside.to_str().unwrap()]),
    ] {
        paths.iter().for_each(|path| assert_eq!(rule_for(path), rule, "{path}"));
    }
    assert_eq!(rule_for(&format!(r"\\?\{}", project.path("a").display())), "system-dir");
    assert_eq!(project.tree(".."), [""; 0]);
    let allowed = [".env.example", ".gitignore", "a..b", "courses/hku/a.md", "hku/a.md"];
    allowed.iter().for_each(|path| assert_eq!(rule_for(path), Value::Null, "{path}"));
    assert_eq!(project.tree("."), allowed);
}

#[test]
fn each_spelling_of_the_key_lifts_the_workspace_rule_but_not_the_sandbox() {
    for config in [
        json!({ "restrictToWorkspace": false }),
        json!({ "estrictToWorkspace": false }),
        json!({ "allowOutside": true }),
    ] {
        for (mode, status) in [(Mode::FullAccess, "written"), (Mode::WorkspaceWrite, "error")] {
            let mut project = Project::new(mode);
            project.configure(config.clone());
            assert_eq!(
                project.write(json!({ "path": project.path("../outside/a"), "content": "x" }))["status"],
                status
            );
            assert_eq!(project.path("../outside/a").exists(), mode == Mode::FullAccess);
        }
    }
}

#[test]
fn levels_come_from_probes_which_are_cached() {
    let mut project = Project::with(&[("a", "one ``` two\n\n")]);
    fs::remove_dir(project.root.join("home")).unwrap();
    let result = project.edit("a", "two", "~~~");
    assert_eq!((&result["status"], &result["levelName"]), (&json!("fallback"), &json!("L1")));
    assert_has(result["block"].as_str().unwrap(), "\n~~~~\none ``` ~~~\n~~~~\n");
    fs::create_dir(project.root.join("home")).unwrap();
    assert_eq!(project.edit("a", "two", "2")["status"], "fallback");
    assert_eq!(project.text("a"), "one ``` two\n\n");
    assert_has(project.text(".dsh-brain-state.json"), r#""lastLevel": 1"#);

    project.configure(json!({ "workspace": project.path("gone") }));
    assert_eq!(project.write(json!({ "path": "b", "content": "x" }))["code"], "EREADONLY");
    assert!(!project.path("gone").exists());
}

#[test]
fn every_spelling_of_a_forced_policy_replaces_the_probes() {
    for (policies, status) in [
        (["force-l0", "l0", " ReadOnly "], "error"),
        (["force-l1", "L1", "workspace"], "fallback"),
        (["force-l2", "l2", "full"], "written"),
    ] {
        for policy in policies {
            let mut project = Project::with(&[("a", "old")]);
            fs::remove_dir(project.root.join("home")).unwrap();
            project.configure(json!({ "policy": policy }));
            assert_eq!(project.edit("a", "old", "new")["status"], status, "{policy}");
            assert_eq!(project.text("a") == "new", status == "written");
        }
    }
}

#[test]
fn the_banner_is_shown_once_for_each_version_and_other_state_stays() {
    let mut project = Project::with(&[("state/s.json", "\u{feff}{\"lastWarnedVersion\":\"0.0.1\",\"theirs\":1}")]);
    for due in [true, false] {
        project.configure(json!({ "statePath": "state/s.json" }));
        assert_eq!(project.brain.enter(&project.caller.sandbox).unwrap().banner.is_some(), due);
    }
    let state: Value = serde_json::from_str(&project.text("state/s.json")).unwrap();
    assert_eq!((&state["lastWarnedVersion"], &state["theirs"]), (&json!(env!("CARGO_PKG_VERSION")), &json!(1)));
}

#[cfg(unix)]
#[test]
fn links_and_the_mode_survive_a_write() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::with(&[("real", "old"), ("one", "old and long")]);
    project.link("link", "real");
    fs::hard_link(project.path("one"), project.path("two")).unwrap();
    fs::set_permissions(project.path("real"), fs::Permissions::from_mode(0o751)).unwrap();

    assert_eq!(project.edit("link", "old", "new")["path"], json!(project.path("real")));
    assert!(project.path("link").is_symlink());
    assert_eq!(project.text("real"), "new");
    assert_eq!(fs::metadata(project.path("real")).unwrap().permissions().mode() & 0o777, 0o751);

    let result = project.edit("one", "old and long", "new");
    assert_eq!(project.text("two"), "new");
    assert_eq!(project.text(result["backup"].as_str().unwrap()), "old and long");
}

#[cfg(unix)]
#[test]
fn the_group_and_extended_attributes_survive_a_write() {
    use std::os::unix::fs::{MetadataExt, chown};

    use rustix::fs::{XattrFlags, getxattr, setxattr};

    let project = Project::with(&[("a", "old")]);
    let path = project.path("a");
    // Each needs a right or a file system that the test may not have; then there is less to keep.
    let _ = chown(&path, None, Some(12_345));
    let _ = setxattr(&path, "user.colour", b"red", XattrFlags::empty());
    let attributes = || {
        let mut colour = [0; 3];
        let _ = getxattr(&path, "user.colour", &mut colour[..]);
        (fs::metadata(&path).unwrap().gid(), colour)
    };
    let before = attributes();
    assert_eq!(project.edit("a", "old", "new")["status"], "written");
    assert_eq!(attributes(), before);
}

#[test]
#[cfg(unix)]
fn a_file_with_the_longest_name_is_edited_and_backed_up() {
    let name = format!("{}x.md", "长".repeat(83));
    let f = Project::with(&[(&name, "old text")]);
    let outcome = f.edit(&name, "old", "new");
    assert_eq!(f.text(&name), "new text", "{outcome}");
    let backups: Vec<String> = f.tree("").into_iter().filter(|entry| entry.contains(".bak-")).collect();
    assert_eq!(backups.iter().map(|backup| f.text(backup)).collect::<Vec<_>>(), ["old text"]);
}
