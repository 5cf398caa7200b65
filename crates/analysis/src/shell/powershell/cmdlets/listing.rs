//! Cmdlets that find items and spell paths.

use std::collections::HashSet;

use super::super::members::split_path;
use super::super::paths::{Selection, Target};
use super::{Call, Cmdlet, Flow, PowerShell, Stop, Value};
use crate::model::{Output, Status};
use crate::world::windows::{Wildcard, unknown_in};
use crate::world::{Kind, Links, Place};

pub const CMDLETS: &[Cmdlet] = &[
    Cmdlet(
        "get-childitem",
        "path filter; literalpath|pspath|lp include exclude recurse|s|r? depth force? name? attributes followsymlink? \
            directory|ad? file|af? hidden|ah|h? readonly|ar? system|as?",
        get_child_item,
    ),
    Cmdlet("get-item", "path; literalpath|pspath|lp filter include exclude force?", get_item),
    Cmdlet(
        "test-path",
        "path; literalpath|pspath|lp filter include exclude pathtype|type isvalid? olderthan newerthan",
        test_path,
    ),
    Cmdlet("resolve-path convert-path", "path; literalpath|pspath|lp relative? force?", resolve_path),
    Cmdlet("join-path", "path childpath; additionalchildpath resolve?", join_path),
    Cmdlet(
        "split-path",
        "path; literalpath|pspath|lp parent? leaf? leafbase? extension? qualifier? isabsolute? resolve?",
        split,
    ),
];

pub struct Walk {
    /// How many levels below the folder's own entries.
    pub depth: usize,
    pub hidden: bool,
    pub follows_links: bool,
}

impl Walk {
    /// In PowerShell's order: a folder's subfolders, its files, and then what is in each subfolder.
    pub fn below(&self, shell: &mut PowerShell, dir: &Place) -> Vec<Place> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![(dir.clone(), 0)];
        while let Some((dir, level)) = pending.pop() {
            let Some(mut entries) = shell.world.children(&dir).filter(|_| !shell.world.disk.out_of_time()) else {
                found.push(unknown_in(&dir, "*"));
                continue;
            };
            entries.retain(|entry| self.hidden || !shell.is_hidden(entry));
            entries
                .sort_by_cached_key(|entry| (shell.world.follow(entry).kind != Kind::Dir, entry.name().to_lowercase()));
            for entry in entries.iter().rev().filter(|_| level < self.depth) {
                let inner = if self.follows_links { shell.world.follow(entry) } else { entry.clone() };
                if inner.kind == Kind::Dir && seen.insert(inner.path.clone()) {
                    pending.push((inner, level + 1));
                }
            }
            found.extend(entries);
        }
        found
    }
}

fn get_child_item(shell: &mut PowerShell, call: &Call) -> Flow {
    if shell.output == Output::Ignored && shell.trying == 0 {
        return Ok(());
    }
    let depth = call.get("depth").map(|depth| depth.number().map_or(usize::MAX, |depth| depth as usize));
    let depth = depth.unwrap_or(if call.may_have("recurse") { usize::MAX } else { 0 });
    let literal = call.get("literalpath").is_some();
    let mut paths = if literal { call.elements("literalpath") } else { call.input_or("path") };
    // An empty path, as from a variable that is not set, means the current folder.
    if call.input.is_none() && paths.iter().all(|path| path.text().is_empty()) {
        paths = vec![".".into()];
    }
    for path in paths {
        let text = path.text();
        let literal = literal || matches!(path, Value::Item(_));
        let mut selection = Selection::of(call);
        let is_wild = |text: &str| !literal && Wildcard::powershell(text).literal().is_none();
        let (folder, name, _) = split_path(&text);
        let mut roots = shell.places(&text, literal);
        // When recursing, a last name that is no folder is looked for at every depth.
        let searches =
            depth > 0 && !literal && (is_wild(name) || roots.iter().all(|root| root.exists() == Some(false)));
        if searches {
            roots = shell.places(if folder.is_empty() { "." } else { folder }, false);
            if name != "*" && selection.include.is_empty() {
                selection.include.push(Wildcard::powershell(name));
            }
        }
        let follows_links = shell.legacy || call.has("followsymlink") || selection.has_lists();
        let hidden = call.may_have("force") || call.has("hidden") || call.get("attributes").is_some();
        if is_wild(&text) {
            roots.sort_by_key(|root| root.kind != Kind::Dir);
        }
        for root in roots {
            let dir = shell.world.follow(&root);
            let entries = if root.exists() == Some(false) {
                shell.fail(call)?;
                continue;
            } else if dir.is(Kind::Dir) == Some(false) || (is_wild(&text) && depth == 0) {
                if hidden || !shell.is_hidden(&root) { vec![root] } else { Vec::new() }
            } else if depth == 0 && !selection.include.is_empty() && !literal && dir.kind == Kind::Dir {
                // Without recursion, -Include is tested on the path itself.
                continue;
            } else {
                shell.world.note_sweep(&dir);
                Walk { depth, hidden, follows_links }.below(shell, &dir)
            };
            for entry in entries.into_iter().filter(|entry| selection.accepts(entry)) {
                emit_entry(shell, call, entry, &dir);
            }
        }
    }
    Ok(())
}

fn emit_entry(shell: &mut PowerShell, call: &Call, entry: Place, root: &Place) {
    let is_dir = shell.world.follow(&entry).is(Kind::Dir);
    let unwanted = (call.has("directory") && is_dir == Some(false))
        || (call.has("file") && is_dir == Some(true))
        || (call.has("hidden") && is_dir.is_some() && !shell.is_hidden(&entry));
    if unwanted {
        return;
    } else if call.has("name") {
        let below = entry.path.strip_prefix(&root.path).ok().filter(|below| !below.as_os_str().is_empty());
        return shell.emit(below.map_or(entry.name(), Into::into));
    }
    let undecided = ["attributes", "readonly", "system"].iter().any(|name| call.get(name).is_some());
    shell.emit(if undecided { Value::from(entry).doubted() } else { entry.into() });
}

fn existing(shell: &mut PowerShell, call: &Call) -> Flow<Vec<Target>> {
    let selection = Selection::of(call);
    let mut targets = shell.targets(call)?;
    targets.retain(|target| selection.accepts(&target.place));
    shell.surprises += targets.iter().filter(|target| target.place.kind == Kind::Unknown).count();
    if targets.iter().any(|target| target.place.exists() == Some(false)) {
        shell.fail(call)?;
    }
    targets.retain(|target| target.place.exists() != Some(false));
    Ok(targets)
}

fn get_item(shell: &mut PowerShell, call: &Call) -> Flow {
    for target in existing(shell, call)? {
        if call.may_have("force") || !shell.is_hidden(&target.place) {
            shell.emit(target.place)
        } else {
            shell.fail(call)?
        }
    }
    Ok(())
}

fn resolve_path(shell: &mut PowerShell, call: &Call) -> Flow {
    for Target { place, .. } in existing(shell, call)? {
        shell.emit(place.word());
    }
    Ok(())
}

fn test_path(shell: &mut PowerShell, call: &Call) -> Flow {
    let kind = call.text("pathtype").and_then(|kind| match kind.to_lowercase().chars().next() {
        Some('c') => Some(Kind::Dir),
        Some('l') => Some(Kind::File),
        _ => None,
    });
    let selection = Selection::of(call);
    let mut found = Status::Failure;
    let targets = shell.targets(call).unwrap_or_default();
    for Target { place, .. } in targets.iter().filter(|target| selection.accepts(&target.place)) {
        found = found.or(kind.map_or(place.exists(), |kind| shell.world.follow(place).is(kind)).into());
    }
    let undecided = ["isvalid", "olderthan", "newerthan"].iter().any(|name| call.get(name).is_some());
    shell.emit(found.known().filter(|_| !undecided));
    Ok(())
}

fn join_path(shell: &mut PowerShell, call: &Call) -> Flow {
    let parents = call.input_or("path");
    let more = call.elements("additionalchildpath").into_iter().chain(call.rest.iter().cloned());
    let children: Vec<Value> = call.elements("childpath").into_iter().chain(more).collect();
    if parents.is_empty() || parents.iter().any(|parent| parent.text().is_empty()) {
        return Err(Stop::Error);
    }
    for parent in parents {
        let join = |path: String, child: &Value| {
            let separator = std::path::MAIN_SEPARATOR;
            format!("{}{separator}{}", path.trim_end_matches(['/', '\\']), child.text().trim_start_matches(['/', '\\']))
        };
        let path = children.iter().fold(parent.text().0, join);
        let path = if call.has("resolve") { shell.place(&path, Links::Keep).word().0 } else { path };
        shell.emit(Value::Null.edited(path));
    }
    Ok(())
}

fn split(shell: &mut PowerShell, call: &Call) -> Flow {
    for path in call.get("literalpath").map_or_else(|| call.input_or("path"), Value::elements) {
        let text = path.text();
        let (folder, name, extension) = split_path(&text);
        let parts = [
            ("leaf", Some(name)),
            ("leafbase", Some(&name[..name.len() - extension.len()])),
            ("extension", Some(extension)),
            ("qualifier", None),
            ("isabsolute", None),
        ];
        shell.emit(parts.into_iter().find(|(switch, _)| call.has(switch)).map_or(Some(folder), |(_, part)| part));
    }
    Ok(())
}
