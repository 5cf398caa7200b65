//! Holds the layout: no circle among the modules of a crate, and a fixed order inside `analysis` and `guard`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

/// A module may use only those of an earlier layer.
const LAYERS: [(&str, &[&[&str]]); 2] = [
    ("crates/analysis", &[&["model"], &["world"], &["stakes"], &["shell"], &["programs"]]),
    ("crates/guard", &[&["call"], &["consent", "undo"], &["judge", "breaker"]]),
];

/// Each top-level module of a crate, with the others that it names.
fn uses(crate_dir: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let source = crate_dir.join("src");
    let path_from_root = Regex::new(r"\b(crate::|(?:super::)+)(\w+|\{[^;]*)").unwrap();
    let first_name = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in WalkDir::new(&source).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let relative = file.path().strip_prefix(&source).unwrap().with_extension("");
        let module: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).filter(|name| name != "mod").collect();
        let text = fs::read_to_string(file.path()).unwrap();
        let named = uses.entry(module[0].to_string()).or_default();
        for path in path_from_root.captures_iter(&text) {
            if &path[1] == "crate::" || path[1].matches("super").count() == module.len() {
                named.extend(first_name.captures_iter(&path[2]).map(|name| name[1].to_owned()));
            }
        }
        named.remove(&*module[0]);
    }
    uses.remove("lib");
    let modules: BTreeSet<String> = uses.keys().cloned().collect();
    uses.values_mut().for_each(|named| named.retain(|name| modules.contains(name)));
    uses
}

fn root() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

#[test]
fn a_module_uses_only_earlier_layers() {
    for (name, layers) in LAYERS {
        let uses = uses(&root().join(name));
        for (index, layer) in layers.iter().enumerate() {
            for module in *layer {
                let not_earlier = layers[index..].concat();
                let wrong: Vec<_> = not_earlier.iter().filter(|other| uses[*module].contains(**other)).collect();
                assert!(wrong.is_empty(), "{name}: {module} uses {wrong:?}");
            }
        }
    }
}

#[test]
fn no_crate_has_a_circle_of_modules() {
    let crates = fs::read_dir(root().join("crates")).unwrap().map(|entry| entry.unwrap().path());
    for crate_dir in crates.chain([root()]) {
        // Peeling off the modules that use no remaining one leaves exactly the circles and what leads to them.
        let mut left = uses(&crate_dir);
        while let Some(leaf) = left.keys().find(|name| left[*name].iter().all(|used| !left.contains_key(used))) {
            left.remove(&leaf.clone());
        }
        assert!(left.is_empty(), "a circle in {}: {left:?}", crate_dir.display());
    }
}
