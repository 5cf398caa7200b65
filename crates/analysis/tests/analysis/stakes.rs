//! What counts as replaceable.

use serde_json::json;

use crate::fixture::Fixture;

#[test]
fn a_marker_proves_a_dependency_or_cache_tree_and_a_name_does_not() {
    let project = Fixture::new(&[
        "package.json",
        "node_modules/x/index.js",
        "env/pyvenv.cfg",
        "cache/CACHEDIR.TAG",
        "../.cache/pip/x",
        "thesis/node_modules/notes.txt",
        "thesis/build/chapter.tex",
    ]);
    project.assert_safe("rm -rf node_modules env cache ~/.cache");
    project.assert_loses("rm -rf thesis", &["thesis/node_modules/notes.txt", "thesis/build/chapter.tex"]);
}

#[test]
fn scratch_is_never_at_stake() {
    Fixture::new(&[".agent-tmp/probe.py", "../../temp/x"]).assert_safe("rm -rf .agent-tmp \"$TMPDIR\"/*");
}

#[test]
fn users_can_add_globs_both_ways() {
    let mut project =
        Fixture::new(&["package.json", "node_modules/patched/fix.js", "node_modules/x/y.js", "renders/1.png"]);
    let config = json!({ "regenerable": ["Renders/"], "irreplaceable": ["node_modules\\patched"] });
    project.settings = crate::fixture::settings(project.settings.data_dir.clone(), &config);
    project.assert_loses("rm -rf node_modules renders", &["node_modules/patched/fix.js"]);
}

mod git {
    use super::*;

    #[test]
    fn a_marker_does_not_hide_what_git_tracks() {
        let project = Fixture::new(&["api/main.py"]);
        for command in ["init", "add -A", "commit -m start"] {
            project.git(command);
        }
        project.write("api/pyvenv.cfg", "");
        project.write("api/main.py", "new work");
        project.assert_loses("git reset --hard", &["api/main.py"]);
    }

    #[test]
    fn an_ignored_folder_named_out_is_output_only_where_something_builds() {
        let project = Fixture::new(&["out/results.json"]);
        project.write(".gitignore", "out/\n");
        project.git("init");
        project.assert_loses("rm -rf out", &["out/results.json"]);
        project.write("package.json", "{}");
        project.assert_safe("rm -rf out");
    }

    #[test]
    fn work_among_ignored_build_output_is_still_at_stake() {
        let project =
            Fixture::new(&["dist/app.js", "dist/users.db", "dist/报告.DOCX", "debug.log", "new/build/tool.js"]);
        project.write(".gitignore", "dist/\n*.log\n");
        project.git("init");
        project.assert_loses("rm -rf dist debug.log new", &["dist/users.db", "dist/报告.DOCX", "new/build/tool.js"]);
    }
}
