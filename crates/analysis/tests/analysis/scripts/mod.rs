//! What a command runs: Python, JavaScript, one-liners, package scripts and make.

mod javascript;
mod make;
mod one_liners;
mod packages;
mod python;

use crate::fixture::Fixture;

const DATA: [&str; 3] = ["data/a.csv", "data/b.txt", "data/raw/c.csv"];

fn project() -> Fixture {
    Fixture::new(&[&DATA[..], &["notes.md", "empty/"]].concat())
}

/// A command that feeds `code` to `interpreter`.
fn heredoc(interpreter: &str, code: &str) -> String {
    format!("{interpreter} - <<'EOF'\n{code}\nEOF")
}
