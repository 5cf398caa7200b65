use std::path::Path;

use base::sandbox::{Mode, Rule};
use serde_json::json;

use crate::fixture::{Project, assert_has};

fn refusal(project: &Project, path: &str) -> Option<Rule> {
    project.caller.sandbox.may_write(Path::new(path)).err().map(|refusal| refusal.rule)
}

#[test]
fn each_mode_allows_what_it_should() {
    let outside = Some(Rule::OutsideWorkspace);
    for (mode, within, beyond) in [
        (Mode::ReadOnly, Some(Rule::ReadOnly), Some(Rule::ReadOnly)),
        (Mode::WorkspaceWrite, None, outside),
        (Mode::named("a-future-mode"), None, outside),
        (Mode::FullAccess, None, None),
    ] {
        let project = Project::new(mode);
        assert_eq!(refusal(&project, "new/深/a b.txt"), within);
        assert_eq!(refusal(&project, "../outside/a"), beyond);
        assert_eq!(refusal(&project, "../work-too/a"), beyond);
    }
}

#[test]
fn further_writable_roots_are_honoured() {
    let mut project = Project::new(Mode::WorkspaceWrite);
    project.caller.sandbox.extra_roots.push(project.path("../outside"));
    assert_eq!(refusal(&project, "../outside/a"), None);
    assert_eq!(refusal(&project, "../home/a"), Some(Rule::OutsideWorkspace));
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_workspace() {
    let project = Project::new(Mode::WorkspaceWrite);
    project.put("../outside/kept", "mine");
    project.link("door", "../outside");
    project.link("dangling", "../outside/new");
    project.link("loop", "loop");
    std::fs::hard_link(project.path("../outside/kept"), project.path("hard")).unwrap();
    for path in ["door/kept", "door/new/deep", "door/../home/a", "missing/../door/a", "dangling/a"] {
        assert_eq!(refusal(&project, path), Some(Rule::OutsideWorkspace), "{path}");
    }
    assert_eq!(refusal(&project, "loop/a"), Some(Rule::Unresolved));
    for path in ["door/kept", "dangling", "hard"] {
        assert_eq!(project.write(json!({ "path": path, "content": "x" }))["rule"], "outside-workspace", "{path}");
    }
    assert_has(project.delete("door/").unwrap(), "Deleted link");
    assert_eq!((project.tree("../outside"), project.text("../outside/kept")), (vec!["kept".into()], "mine".into()));
}

#[test]
fn a_sibling_in_another_letter_case_is_outside_if_the_disk_tells_them_apart() {
    let project = Project::new(Mode::WorkspaceWrite);
    let tells_apart = std::fs::create_dir(project.path("../WORK")).is_ok();
    assert_eq!(refusal(&project, "../WORK/a"), tells_apart.then_some(Rule::OutsideWorkspace));
}

#[cfg(unix)]
#[test]
fn a_workspace_reached_through_a_link_works() {
    let mut project = Project::new(Mode::WorkspaceWrite);
    project.link("../alias", "work");
    project.caller.sandbox = base::sandbox::Sandbox::new(Mode::WorkspaceWrite, project.path("../alias"));
    project.fsx("fsx_mkdir", json!({ "path": "made" })).unwrap();
    assert_eq!(project.write(json!({ "path": "made/a", "content": "x" }))["path"], json!(project.path("made/a")));
}

#[cfg(unix)]
#[test]
fn a_folder_swapped_for_a_link_during_writes_never_redirects_one() {
    use std::fs;

    let project = Project::new(Mode::WorkspaceWrite);
    project.link("door", "../outside");
    fs::create_dir(project.path("real")).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for index in 0..300 {
                project.write(json!({ "path": format!("spot/{index}"), "content": "x" }));
            }
        });
        while !writer.is_finished() {
            for name in ["real", "door"] {
                let _ = fs::remove_dir_all(project.path("spot"));
                if fs::rename(project.path(name), project.path("spot")).is_ok() {
                    std::thread::yield_now();
                    fs::rename(project.path("spot"), project.path(name)).unwrap();
                }
            }
        }
    });
    assert_eq!(project.tree("../outside"), [""; 0]);
}

#[test]
fn system_folders_and_drive_roots_are_refused_under_full_access() {
    let project = Project::new(Mode::FullAccess);
    let refused: &[&str] = match cfg!(windows) {
        true => &[r"C:\", r"c:\windows\a", "C:/Program Files (x86)/a", r"C:\$RECYCLE.BIN\a"],
        false => &["/", "/etc/a", "/usr", "/bin/a", "/var", "/proc/a", "/mnt/c", "/mnt/c/WINDOWS/a"],
    };
    for path in refused {
        assert_eq!(refusal(&project, path), Some(Rule::SystemDir), "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_project_below_a_system_folder_can_be_worked_on() {
    let allows = |workspace: &str, path: &str| {
        base::sandbox::Sandbox::new(Mode::FullAccess, workspace.into()).may_write(Path::new(path)).is_ok()
    };
    assert!(allows("/usr/src/app", "a"));
    assert!(!allows("/usr/src/app", "/usr/src/other"));
    assert!(!allows("/", "etc/a"));
    assert!(!allows("/etc", "a"));
}

#[test]
fn a_path_that_would_be_misread_is_refused_with_the_cause() {
    let project = Project::new(Mode::FullAccess);
    let verbatim = format!(r"\\?\{}", project.path("a").display());
    let long = "a/".repeat(20_000);
    for (path, cause) in [
        (" ", "blank"),
        ("a\0b", "NUL"),
        (&verbatim, "spellings"),
        ("~/a", "not expanded"),
        ("Q:", "drive letter"),
        (&long, "bytes long"),
    ] {
        assert_has(project.fsx("fsx_mkdir", json!({ "path": path })).unwrap_err(), cause);
    }
    assert_eq!(std::fs::read_dir(project.path(".")).unwrap().count(), 0);
}
