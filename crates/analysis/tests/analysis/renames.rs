//! Renames whose new names come from the groups of a regular expression.

use analysis::Shell;

use crate::fixture::Fixture;

const FILES: &[&str] = &["a-2024.md", "b-2024.md", "周报-2025.md"];

#[test]
fn bash_renames_collide_as_its_own_regular_expressions_say() {
    let project = Fixture::new(FILES);
    let rename = |test: &str, name: &str| format!("for f in *.md; do {test} mv \"$f\" \"{name}.md\"; done");
    let swapped = "${BASH_REMATCH[2]}${BASH_REMATCH[1]}";
    // `\d` is no digit there, so nothing matches and every name is `.md`.
    for test in [r"[[ $f =~ ^(.+)-(\d{4})\.md$ ]];", r"re='^(.+)-(\d+)'; [[ $f =~ $re ]];", "[[ $f =~ '(.+)-(.+)' ]];"]
    {
        project.assert_loses(&rename(test, swapped), &["a-2024.md", "b-2024.md"]);
    }
    project.assert_loses(&rename("[[ $f =~ -([0-9]+) ]] &&", "${BASH_REMATCH[1]}"), &["a-2024.md"]);
    project.assert_safe(&rename(r"[[ $f =~ ^([[:alpha:]]+)-([0-9]{4})\.md$ ]];", swapped));
    project.assert_safe(&rename(r"[[ $f =~ ^(.+)-(\d{4})\.md$ ]] &&", swapped));
}

#[test]
fn powershell_renames_collide_through_matches() {
    let project = Fixture::new(FILES).with_shell(Shell::Pwsh);
    let rename = |name: &str| {
        format!(r#"gci *.md | % {{ if ($_.Name -match '^(.+)-(?<year>\d+)') {{ Move-Item $_ "{name}.md" -Force }} }}"#)
    };
    project.assert_loses(&rename("$($Matches.year)"), &["a-2024.md"]);
    project.assert_safe(&rename("$($Matches.year)$($Matches[1])"));
}
