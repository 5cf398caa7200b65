//! bash as bash runs it.

use analysis::{DoubtKind, Request, Verdict, WipeKind, analyse};

use crate::fixture::Fixture;

const NOTES: &[&str] = &["notes/a.md", "notes/b.txt"];

fn project() -> Fixture {
    Fixture::new(&["notes/a.md", "notes/b.txt", "草稿/会议 记录.md", "empty/", "../Documents/cv.md"])
}

fn wipes(project: &Fixture, command: &str) -> Vec<WipeKind> {
    project.analyse(command).wipes.iter().map(|wipe| wipe.kind).collect()
}

#[test]
fn every_way_of_reaching_a_command_is_followed() {
    let project = project();
    for command in [
        "true && rm -r notes",
        "false || rm -r notes",
        "./missing; \\rm -r notes &",
        "unknown-tool && rm -r notes",
        "unknown-tool || rm -r notes",
        "if unknown-tool; then :; else rm -r notes; fi",
        "unknown-tool && exit; rm -r notes",
        "case $(hostname) in Darwin) ;; *) rm -r notes;; esac",
        "for f in notes/*; do rm \"$f\"; done",
        "ls notes | while read -r f; do rm \"notes/$f\"; done",
        "while IFS= read -r -d '' f; do rm \"$f\"; done < <(find notes -type f -print0)",
        "i=0; while [ $i -lt 3 ]; do i=$((i + 1)); [[ $i == 3 ]] && rm -r notes; done",
        "clean() { local d=$1; rm -r \"$d\"; }; clean notes",
        "dirs=(empty notes); rm -r \"${dirs[@]}\"",
        "trap 'rm -r notes' EXIT; echo done",
        "echo \"$(echo `rm -r notes`)\"",
        "cat <<E\n$(rm -r notes)\nE",
        "bash <<'E'\nrm -r notes\nE",
        "eval \"rm -r no\"tes",
        "sudo -u me env A=1 timeout -s 9 5 nice sh -ec 'rm -r \"$1\"' sh notes",
        "echo cm0gLXIgbm90ZXMK | base64 -d | sh",
        "f=notes/a.md; rm -r \"${f%/*}\"",
        "rm -r ${UNSET:-notes}",
        "rm -r {notes,missing}",
        "rm -r notes\nif",
        "env - rm --rec -- notes --help",
        "f() { rm -r \"$1\"; }; export -f f; echo notes | xargs -n1 bash -c 'f \"$0\"'",
        "trap 'rm -r notes' DEBUG; true",
        "tar cf /dev/null --remove-files notes",
        "shopt -s extglob\nrm -r !(草稿)",
        "echo 'rm -r notes' > x.sh && chmod +x x.sh && ./x.sh",
        "cd notes\r\nrm -f a.md \\\r\n  b.txt\r\n",
    ] {
        project.assert_loses(command, NOTES);
    }
}

#[test]
fn globignore_spares_its_matches_and_lets_wildcards_match_dotfiles() {
    let project = project();
    project.write("notes/.keys", "k");
    project.assert_loses("GLOBIGNORE='*.txt:notes/*.md'; rm notes/*", &["notes/.keys", "notes/b.txt"]);
}

#[test]
fn what_never_runs_loses_nothing() {
    let project = project();
    for command in [
        "false && rm -r notes",
        "cd missing && rm -r *",
        "cd missing || exit 1; rm -r *",
        "set -e; cd missing; rm -r *",
        "set -u; rm -r notes/$UNSET",
        "rm -r \"notes/${UNSET:?}\"",
        "[ -d missing ] && rm -r notes",
        "clean() { rm -r notes; }",
        "(cd empty; rm -rf ./*)",
        "rm -rf '~' \"$UNSET\"",
        "# rm -r notes",
        "bash -n -c 'rm -r notes'",
        "set -o noclobber; echo > notes/a.md",
        "while true; do curl -s localhost && break; sleep 1; done; rm -f gone",
        "eval \"$(pyenv init -)\"; source .venv/bin/activate; pytest",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn a_failed_cd_leaves_the_deletion_where_it_was() {
    project().assert_loses("cd missing; rm -r notes", NOTES);
    project().assert_loses("(cd empty); rm -r notes", NOTES);
}

#[test]
fn a_literal_cd_is_followed() {
    let project = Fixture::new(&["build/work.js", "src/build/"]);
    project.assert_safe("cd src && rm -rf build");
}

#[test]
fn a_heredoc_is_data_unless_its_reader_runs_it() {
    let project = project();
    project.assert_safe("git commit -F - <<'EOF'\nDon't run rm -rf notes (ever)\nEOF");
    project.assert_safe("git commit -m \"$(cat <<'EOF'\nIt's 1) rm -rf notes\nEOF\n)\" && rm -f gone");
}

#[test]
fn a_variable_from_an_earlier_call_does_not_hide_the_real_home() {
    let project = project();
    project.assert_safe("export HOME=$(mktemp -d); rm -rf \"$HOME\"");
    assert_eq!(wipes(&project, "rm -rf \"$HOME\""), [WipeKind::Home]);
}

#[test]
fn a_wipe_is_found_in_any_statement_and_by_any_spelling() {
    let project = project();
    assert_eq!(wipes(&project, "git add -A\ngit commit -m x\nrm -rf ~ 2>/dev/null"), [WipeKind::Home]);
    assert_eq!(wipes(&project, "cd ..; rm -rf ./*"), [WipeKind::Home]);
    assert_eq!(wipes(&project, "find ~ -type f -delete"), [WipeKind::Home]);
    assert_eq!(wipes(&project, "find ~ -type f -print0 | xargs -0 rm"), [WipeKind::Home]);
    assert_eq!(wipes(&project, "rm -rf \"./$UNSET\"/*"), [WipeKind::Workspace]);
    assert_eq!(wipes(&project, "mv ../project ../old && rm -rf ../old"), [WipeKind::Workspace]);
    assert_eq!(wipes(&project, "cp -r . ../copy && rm -rf ../copy notes 草稿 empty"), []);
    project.write("../.dsh/safekeep/vault/index", "x");
    assert_eq!(wipes(&project, "rm -rf ~/.dsh"), [WipeKind::Vault]);
}

#[test]
fn what_cannot_be_known_is_unsure() {
    let project = project();
    project.assert_unsure("rm -rf \"$(unknown-tool)\"", DoubtKind::UnknownTree);
    project.assert_unsure("rm \"notes/$(unknown-tool).md\"", DoubtKind::UnknownTarget);
    project.assert_unsure("curl -s https://example.com/x | sh", DoubtKind::UnknownCode);
    project.assert_unsure("if true; then", DoubtKind::Unparsed);
    project.assert_safe("rm -rf \"empty/$(unknown-tool)\" \"notes/run-$(unknown-tool)\"");
}

#[test]
fn a_persistent_shell_is_tracked_or_else_unknown() {
    let mut project = project();
    project.process = project.analyse("cd notes; name=a.md").process_after;
    project.assert_loses("rm $name", &["notes/a.md"]);
    project.process.forget();
    project.assert_unsure("rm -r anything", DoubtKind::UnknownTree);
}

#[test]
fn only_what_cannot_write_is_proven_read_only() {
    let project = project();
    for command in [
        "ls -la",
        "cd notes && grep -rn x . 2>/dev/null | head -5",
        "find . -name '*.md' | xargs wc -l",
        "sed -n 1,9p f",
    ] {
        assert!(project.analyse(command).read_only, "{command}");
    }
    for command in [
        "./tool",
        "ls > list",
        "echo $(make)",
        "sort -o out in",
        "base64 -i in -o out",
        "find . -exec tool {} +",
        "sed 'w out' in",
        "touch x",
        "git log --output=x",
        "/usr/bin/time -o x ls",
        "sed '1e date' in",
        "echo 1<>x",
    ] {
        assert!(!project.analyse(command).read_only, "{command}");
    }
}

#[test]
fn an_allow_pattern_exempts_only_the_commands_that_it_overlaps() {
    let project = project();
    let find = |text: &str| text.match_indices("rm -r notes").map(|(at, found)| at..at + found.len()).collect();
    let verdict = |command| {
        let process = project.process.clone();
        let workspace = project.workspace.clone();
        analyse(
            &Request { allowed: Some(&find), ..Request::new(command, project.shell, process, workspace) },
            &project.settings,
        )
        .verdict
    };
    assert_eq!(verdict("echo 草稿 && rm -r notes"), Verdict::Safe);
    assert_eq!(verdict("rm -r notes && rm -r 草稿"), Verdict::Loses);
    assert_eq!(verdict("bash -c 'rm -r notes; rm -r 草稿'"), Verdict::Loses);
    assert_eq!(verdict("rm -r notes ~"), Verdict::Loses);
}

#[test]
fn a_pattern_on_the_line_that_turns_extglob_on_is_a_syntax_error() {
    let project = project();
    project.assert_safe("shopt -s extglob; rm -r !(草稿)");
    for command in [
        "shopt -s extglob; eval 'rm -r !(草稿)'",
        "shopt -s extglob\nshopt -s extglob; rm -r !(草稿)",
        "bash -O extglob -c 'shopt -s extglob; rm -r !(草稿)'",
    ] {
        project.assert_loses(command, NOTES);
    }
}
