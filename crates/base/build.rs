//! Compiles `locales/*.json` so that keys and placeholders are checked.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

type Entries = BTreeMap<String, BTreeMap<String, String>>;

const LOCALES: &str = "../../locales";
/// Read by JavaScript alone: without the addon, in a browser, or before the addon is built.
const SCRIPT_AREAS: [&str; 4] = ["shim", "client", "timeline", "demo"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={LOCALES}");

    let mut files = fs::read_dir(LOCALES)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let mut code = String::new();
    for file in files {
        let area = file.file_stem().unwrap_or_default().to_string_lossy();
        let module = compile(&area, &file).map_err(|error| format!("{}: {error}", file.display()))?;
        if !SCRIPT_AREAS.contains(&area.as_ref()) {
            code += &module;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("catalogue.rs"), code)?)
}

/// A module with one struct per message, whose fields are the message's placeholders.
fn compile(area: &str, file: &Path) -> Result<String, Box<dyn Error>> {
    let entries: Entries = serde_json::from_str(&fs::read_to_string(file)?)?;
    let mut code = format!("pub mod {area} {{\n");
    for (key, texts) in entries {
        let (Some(zh), Some(en)) = (texts.get("zh"), texts.get("en")) else {
            return Err(format!("{key} needs both zh and en").into());
        };
        let mut names = placeholders(en);
        if names != placeholders(zh) {
            return Err(format!("{key} has different placeholders in zh and en").into());
        }
        // The catalogue fills this one in itself.
        names.remove("cli");
        let lifetime = if names.is_empty() { "" } else { "<'a>" };
        let fields: String = names.iter().map(|name| format!("pub {name}: &'a dyn super::Fill,")).collect();
        let values: String = names.iter().map(|name| format!("({name:?}, self.{name}),")).collect();
        writeln!(code, "pub struct {key}{lifetime} {{ {fields} }}")?;
        writeln!(code, "impl{lifetime} {key}{lifetime} {{ pub fn text(&self) -> super::Text {{")?;
        writeln!(code, "super::Text::fill({zh:?}, {en:?}, &[{values}]) }} }}")?;
    }
    Ok(code + "}\n")
}

fn placeholders(template: &str) -> BTreeSet<&str> {
    let is_name = |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).filter(is_name).collect()
}
