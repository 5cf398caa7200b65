//! git.

mod files;
mod history;
mod nested;
mod reading;
mod standing;

use analysis::{LossKind, Verdict};

use crate::fixture::Fixture;

/// A repository in which `files` are committed, and `.env*` and `cache/` are ignored.
fn committed(files: &[&str]) -> Fixture {
    let fixture = Fixture::new(files);
    fixture.write(".gitignore", ".env*\ncache/\n");
    fixture.git("init -q --template=");
    fixture.git("config core.autocrlf false");
    commit_all(&fixture);
    fixture
}

fn commit_all(fixture: &Fixture) {
    fixture.git("add -A");
    fixture.git("commit -qm work");
}

/// One file each that is clean, edited, staged, untracked and ignored.
fn dirty() -> Fixture {
    let fixture = committed(&["src/clean.js", "src/edited.js", "staged.js"]);
    fixture.write("src/edited.js", "an edit\n");
    fixture.write("staged.js", "a staged edit\n");
    fixture.git("add staged.js");
    fixture.write("草稿/new notes.md", "notes\n");
    fixture.write(".env", "KEY=1\n");
    fixture
}

/// Adds a branch with one commit, which adds `<name>.js`.
fn add_branch(fixture: &Fixture, name: &str) {
    fixture.git(&format!("switch -qc {name}"));
    fixture.write(&format!("{name}.js"), format!("work on {name}\n"));
    commit_all(fixture);
    fixture.git("switch -q main");
}

/// Pushes `branches` to a new bare repository beside the workspace.
fn add_origin(fixture: &Fixture, branches: &str) {
    fixture.git("init -q --bare --template= ../origin.git");
    fixture.git("remote add origin ../origin.git");
    fixture.git(&format!("push -qu origin {branches}"));
}

/// The verdict is `loses`, with one loss of `kind` for each of `names`, in order, and no other.
#[track_caller]
fn assert_loses_history(fixture: &Fixture, command: &str, kind: LossKind, names: &[&str]) {
    let analysis = fixture.analyse(command);
    let losses = &analysis.stakes.losses;
    let as_named = losses.iter().zip(names).all(|(loss, name)| loss.kind == kind && loss.description.en.contains(name));
    let right = analysis.verdict == Verdict::Loses && losses.len() == names.len() && as_named;
    assert!(right, "{command}\n{:#}", analysis.to_json());
}
