//! Our expansion of harmless words against the real bash's.

use std::process::Command;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::fixture::Fixture;

const SETUP: &str = "v='a  b'; e=; p=src/x.tar.gz; g='*.md'; n=7; list=(x 'y z' ''); set -- one 'two 2'\n";
/// Only `printf` and `echo` ever run, and nothing here can redirect or start another command.
const PARTS: &[&str] = &[
    "a",
    "草",
    ".md",
    "/",
    "*",
    "?",
    "[ab]",
    "[!a]",
    "src",
    "\\*",
    "\\ ",
    "''",
    "\"\"",
    "'$v *'",
    "\"$v\"",
    "${v}",
    "${e}",
    "\"$e\"",
    "${g}",
    "\"$g\"",
    "${u}",
    "${u:-d  e}",
    "\"${u:-\"d  e\"}\"",
    "${e-d}",
    "${v:+'q r'}",
    "${#v}",
    "${p#*.}",
    "${p##*/}",
    "${p%.*}",
    "${p%%.*}",
    "${p/x/Y}",
    "${p//./_}",
    "${p:4:3}",
    "${p: -2}",
    "${v^^}",
    "\"${@}\"",
    "${*}",
    "\"$*\"",
    "${2}",
    "${#}",
    "\"${@:2}\"",
    "\"${list[@]}\"",
    "${list[1]}",
    "${#list[@]}",
    "{a,b}",
    "{1..3}",
    "{08..10}",
    "{a}",
    "{,x{y,z}}",
    "$((n * 2 + 1))",
    "$(echo \"a  b\")",
    "\"$(echo 'a  b')\"",
    "`echo c`",
    "$'a\\tb'",
    "\"a\\$b\\c\"",
];

/// What `line` prints. The `rm`, which is only analysed, has the command followed against the disk.
fn ours(project: &Fixture, line: &str) -> String {
    let analysis = project.analyse(&format!("{SETUP}printed=$({line})\nrm -f absent"));
    analysis.process_after.env.get("printed").unwrap().0
}

#[test]
fn harmless_words_expand_as_in_bash() {
    let project = Fixture::new(&["a.md", "b.md", "草.md", ".hidden.md", "a b", "src/a", "src/x.tar.gz"]);
    let word = (prop::bool::weighted(0.1), prop::collection::vec(prop::sample::select(PARTS), 1..4));
    let mut runner = TestRunner::deterministic();
    let lines: Vec<String> = (0..3000)
        .map(|_| word.new_tree(&mut runner).unwrap().current())
        // Absolute patterns would look outside the fixture.
        .filter(|(_, parts)| !parts[..parts.len() - 1].contains(&"/") || parts[0] == "src")
        .map(|(tilde, parts)| format!("printf '<%s>' {}{}; echo\n", if tilde { "~/" } else { "" }, parts.concat()))
        .collect();
    project.write("../words.sh", SETUP.to_owned() + &lines.concat());
    let real = Command::new("bash")
        .arg(project.path("../words.sh"))
        .current_dir(&project.workspace)
        .envs([("HOME", project.home.as_os_str()), ("LC_ALL", "C.UTF-8".as_ref())])
        .output()
        .unwrap();
    let expected = String::from_utf8(real.stdout).unwrap();
    assert_eq!(expected.lines().count(), lines.len());
    for (line, expected) in lines.iter().zip(expected.lines()) {
        assert_eq!(ours(&project, line), expected, "{line}");
    }
}
