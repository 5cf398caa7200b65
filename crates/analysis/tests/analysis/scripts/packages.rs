use serde_json::{Value, json};

use super::{DATA, project};
use crate::fixture::Fixture;

fn with_scripts(scripts: Value) -> Fixture {
    let project = project();
    project.write("package.json", format!("\u{feff}{}", json!({ "scripts": scripts, "workspaces": ["packages/*"] })));
    project
}

#[test]
fn a_script_runs_with_its_hooks_and_arguments_from_the_package_folder() {
    let project = with_scripts(
        json!({ "pretest": "rimraf notes.md", "test": "jest", "wipe": "rimraf", "all": "run-s wipe:*", "wipe:data": "npm run wipe -- data" }),
    );
    for command in ["npm test", "cd data && npm t", "yarn test", "pnpm run test", "cd .. && npm --prefix project test"]
    {
        project.assert_loses(command, &["notes.md"]);
    }
    for command in [
        "npm run wipe -- data",
        "pnpm wipe data",
        "bun run all",
        "npx -y rimraf@5 data",
        "npx cross-env A=b shx rm -rf data",
    ] {
        project.assert_loses(command, &DATA);
    }
    for command in
        ["npm test --ignore-scripts", "npm run missing", "npm wipe data", "npm uninstall data", "yarn remove data"]
    {
        project.assert_safe(command);
    }
}

#[test]
fn installing_the_project_runs_its_own_hooks() {
    let project = with_scripts(json!({ "postinstall": "del-cli \"data/*\" \"!data/raw\"" }));
    project.assert_loses("npm ci", &["data/a.csv", "data/b.txt"]);
    project.assert_safe("npm install left-pad");
}

#[test]
fn workspaces_are_chosen_by_name_or_all_at_once() {
    let project = with_scripts(json!({}));
    for name in ["a", "b"] {
        project.write(&format!("packages/{name}/work.md"), "work");
        project.write(
            &format!("packages/{name}/package.json"),
            json!({ "name": name, "scripts": { "clean": "rimraf work.md" } }).to_string(),
        );
    }
    for command in ["npm run clean -w a", "pnpm --filter a clean", "yarn workspace a run clean"] {
        project.assert_loses(command, &["packages/a/work.md"]);
    }
    project.assert_loses("npm run clean --workspaces", &["packages/a/work.md", "packages/b/work.md"]);
}

#[cfg(unix)]
#[test]
fn a_script_that_calls_itself_is_doubted() {
    with_scripts(json!({ "again": "npm run again" })).assert_unsure("npm run again", analysis::DoubtKind::Limit);
}

#[test]
fn a_manifest_that_the_command_changes_is_still_read() {
    let project = with_scripts(json!({ "build": "tsc", "wipe": "rm -rf data" }));
    project.assert_loses("npm pkg set scripts.prebuild='rm -rf data' && npm run build", &DATA);
    project.assert_loses("sed -i s/tsc/swc/ package.json && npm run wipe", &DATA);
    project.assert_safe("npm pkg set scripts.wipe=true version=2.0.0 && npm run wipe");
}
