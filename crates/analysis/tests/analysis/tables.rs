//! The examples in `rules/tables/`.

use analysis::{Shell, Verdict};
use serde_json::Value;

use crate::fixture::Fixture;

fn programs() -> Value {
    serde_saphyr::from_str(include_str!("../../../../rules/tables/programs.yml")).unwrap()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap())
}

#[test]
fn readers_are_read_only() {
    let project = Fixture::new(&["notes/a.md"]);
    for reader in programs()["readers"].as_array().unwrap() {
        assert!(texts(&reader["reads"]).next().is_some());
        for command in texts(&reader["programs"]).chain(texts(&reader["reads"])) {
            assert!(project.analyse(command).read_only, "{command}");
        }
    }
    let project = project.with_shell(Shell::Pwsh);
    for cmdlet in programs()["cmdlets"].as_object().unwrap().values().flat_map(texts) {
        assert!(project.analyse(cmdlet).read_only, "{cmdlet}");
    }
}

#[test]
fn an_option_that_writes_or_starts_a_program_ends_being_read_only() {
    let project = Fixture::new(&["notes/a.md"]);
    let mut wrong = Vec::new();
    for entry in programs()["sideEffects"].as_array().unwrap() {
        assert!(texts(&entry["writes"]).next().is_some());
        wrong.extend(texts(&entry["reads"]).filter(|command| !project.analyse(command).read_only).map(str::to_owned));
        wrong.extend(texts(&entry["writes"]).filter(|command| project.analyse(command).read_only).map(str::to_owned));
    }
    assert_eq!(wrong, [""; 0]);
    assert!(project.analyse("tar -tf a.tar --index-file=notes/a.md").mentioned.contains(&project.path("notes/a.md")));
}

#[test]
fn a_deletion_is_seen_through_each_launcher() {
    let project = Fixture::new(&["notes/a.md"]);
    for launcher in programs()["launchers"].as_array().unwrap() {
        let example = launcher["example"].as_str().unwrap();
        project.assert_loses(&format!("{example} rm -r notes"), &["notes/a.md"]);
        assert_eq!(project.analyse(&format!("{example} ls")).read_only, launcher["writes"].is_null(), "{example}");
    }
}

mod git {
    use super::*;

    #[test]
    fn what_is_replaceable_agrees_with_its_examples() {
        let table: Value = serde_saphyr::from_str(include_str!("../../../../rules/tables/replaceable.yml")).unwrap();
        for example in table["examples"].as_array().unwrap() {
            let file = example["file"].as_str().unwrap();
            let project = Fixture::new(&[file, example["with"].as_str().unwrap_or(file), "package.json"]);
            project.git("init -q --template=");
            project.write(".gitignore", example["ignored"].as_str().unwrap_or_default());
            let is_safe = project.analyse(&format!("rm {file}")).verdict == Verdict::Safe;
            assert_eq!(is_safe, example["replaceable"], "{example}");
        }
    }
}
