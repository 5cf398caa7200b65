//! JavaScript's syntax, and the parts of Node, Bun and Deno that bear on files.

mod library;
mod lower;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use lower::Lowering;
use regex::Regex;

use super::value::Value;

/// The variables that a module starts with.
pub fn preset(is_main: bool, file: Option<PathBuf>, cwd: &Path) -> Vec<(&'static str, Value)> {
    let file = file.unwrap_or_else(|| cwd.join("[eval]"));
    let dir = Value::text(file.parent().unwrap_or(cwd));
    let file = Value::text(file.as_path());
    let exports = Value::map::<&str>([], true);
    let url = Value::text(format!("file://{}", file.word().as_str()));
    let meta = [
        ("url", url),
        ("dirname", dir.clone()),
        ("dir", dir.clone()),
        ("filename", file.clone()),
        ("main", Value::Bool(is_main)),
    ];
    vec![
        ("__dirname", dir),
        ("__filename", file),
        ("module", Value::map([("exports", exports.clone())], true)),
        ("exports", exports),
        ("import.meta", Value::map(meta, true)),
    ]
}

/// One name for a module and for the packages that stand in for it.
pub fn canonical(module: &str) -> String {
    match module.trim_start_matches("node:").trim_start_matches("npm:") {
        "fs-extra" | "fs-extra/esm" | "graceful-fs" => "fs".into(),
        "fast-glob" | "globby" | "tinyglobby" => "glob".into(),
        other => other.replace('/', "."),
    }
}

/// Puts spaces in the place of TypeScript's common annotations, so that the rest parses as JavaScript and stays
/// where it is.
pub fn blank_types(mut text: String) -> String {
    static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| {
        let declared = r"\b(?:const|let|var) \w+(: [\w<>\[\]|,. ]+)=";
        let returned = r"\)(: [\w<>\[\]|,. ]+)(?:\{|=>)";
        let primitive = r"((?:\??:| as) (?:string|number|boolean|any|unknown|const)\b(?:\[\])?)";
        Regex::new(&[declared, returned, primitive].join("|")).expect("the pattern is valid")
    });
    let spans: Vec<_> =
        ANNOTATION.captures_iter(&text).filter_map(|found| Some(found.iter().flatten().last()?.range())).collect();
    for span in spans {
        text.replace_range(span.clone(), &" ".repeat(span.len()));
    }
    text
}
