//! Cmdlets that create, copy, move and pack items.

use super::super::paths::{Selection, Target};
use super::listing::Walk;
use super::{Call, Cmdlet, Flow, PowerShell, Stop, Value};
use crate::model::{Content, Invocation, Node, Status, Word};
use crate::world::{Kind, Links, Place};

pub const CMDLETS: &[Cmdlet] = &[
    Cmdlet(
        "copy-item",
        "path destination; literalpath|pspath|lp container? force? filter include exclude recurse? passthru? credential \
            fromsession tosession",
        copy_item,
    ),
    Cmdlet(
        "move-item",
        "path destination; literalpath|pspath|lp force? filter include exclude passthru? credential",
        move_item,
    ),
    Cmdlet("rename-item", "path newname; literalpath|pspath|lp force? passthru? credential", rename_item),
    Cmdlet("new-item", "path; name itemtype|type value|target force? credential", |shell, call| {
        new_item(shell, call, &call.text("itemtype").unwrap_or_default().to_lowercase())
    }),
    Cmdlet("md", "path; name value force? credential", |shell, call| new_item(shell, call, "directory")),
    Cmdlet("new-temporaryfile", "", |shell, _| {
        let file = shell.temporary_file();
        shell.emit(file);
        Ok(())
    }),
    Cmdlet(
        "compress-archive",
        "path destinationpath; literalpath|pspath compressionlevel update? force? passthru?",
        compress,
    ),
    Cmdlet("expand-archive", "path destinationpath; literalpath|pspath force? passthru?", expand),
];

/// Runs `act` on each source and its final name. Sources go into the destination if that is a folder by then.
fn each_pair(shell: &mut PowerShell, call: &Call, act: impl Fn(&mut PowerShell, &Place, &Place) -> Status) -> Flow {
    let selection = Selection::of(call);
    for Target { place, matched, certain, .. } in shell.targets(call)? {
        let from = shell.refresh(&place);
        let is_searched = from.is(Kind::Dir) != Some(false) && !matched && call.may_have("recurse");
        if (!selection.accepts(&from) && !is_searched) || shell.changes_provider(&from, false) {
            continue;
        }
        let name = match call.get("destination") {
            Some(block @ Value::Block(_)) => shell.apply(block, from.clone().into())?.text(),
            destination => destination.map(Value::text).unwrap_or_default(),
        };
        let mut to = shell.place(if name.is_empty() { "." } else { &name }, Links::Follow);
        if to.kind == Kind::Dir || (name.ends_with(['/', '\\']) && from.kind != Kind::Dir) {
            to = shell.system.child(shell.world, &to, &from.name());
        }
        let status = if !certain && to.kind == Kind::File {
            shell.world.doubt_place(&to, crate::model::DoubtKind::UnknownTarget)
        } else {
            act(shell, &from, &to)
        };
        shell.report(call, status)?;
        if call.has("passthru") {
            shell.emit(to);
        }
    }
    Ok(())
}

fn copy_item(shell: &mut PowerShell, call: &Call) -> Flow {
    if call.get("tosession").or(call.get("fromsession")).is_some() {
        shell.world.may_write();
        return Ok(());
    }
    let selection = Selection::of(call);
    each_pair(shell, call, |shell, from, to| {
        let from = &shell.world.follow(from);
        let to = &shell.world.follow(to);
        if from.kind != Kind::Dir {
            return shell.world.copy(from, to);
        } else if !call.may_have("recurse") {
            return shell.world.make_dir(to);
        } else if selection.exclude.is_empty() && selection.filter.is_none() {
            if to.kind == Kind::Unreachable {
                shell.world.make_dir(to);
            }
            let to = shell.refresh(to);
            return shell.world.copy(from, &to);
        }
        let mut status = shell.world.make_dir(to);
        for entry in (Walk { depth: usize::MAX, hidden: true, follows_links: false }).below(shell, from) {
            let target = shell
                .world
                .at(&to.path.join(entry.path.strip_prefix(&from.path).unwrap_or(&entry.path)), Links::Follow);
            status = status.and(match entry.kind {
                Kind::Dir => shell.world.make_dir(&target),
                _ if selection.accepts(&entry) => shell.world.copy(&entry, &target),
                _ => Status::Success,
            });
        }
        status
    })
}

fn move_item(shell: &mut PowerShell, call: &Call) -> Flow {
    each_pair(shell, call, |shell, from, to| {
        if call.may_have("force") && from.kind != Kind::Dir {
            shell.world.rename(from, to)
        } else {
            rename_if_free(shell, from, to)
        }
    })
}

fn rename_if_free(shell: &mut PowerShell, from: &Place, to: &Place) -> Status {
    match to.exists() {
        Some(true) => (to.path == from.path).into(),
        Some(false) => shell.world.rename(from, to),
        // Nothing can be lost, but the checkpoint should hold the source.
        None => {
            shell.world.may_write();
            shell.world.may_look();
            shell.world.note_target(from);
            Status::Unknown
        }
    }
}

/// Not even `-Force` makes it replace a file.
fn rename_item(shell: &mut PowerShell, call: &Call) -> Flow {
    for Target { place, .. } in shell.targets(call)? {
        let name = match call.get("newname").ok_or(Stop::Error)? {
            block @ Value::Block(_) => shell.apply(block, place.clone().into())?.text(),
            name => name.text(),
        };
        let name = super::super::members::split_path(&name).1;
        let to = shell.world.at(&place.path.with_file_name(name), Links::Keep);
        let status = rename_if_free(shell, &place, &to);
        shell.report(call, status)?;
    }
    Ok(())
}

fn new_item(shell: &mut PowerShell, call: &Call, kind: &str) -> Flow {
    let value = call.get("value").cloned().unwrap_or_else(|| Value::collected(call.input.clone().unwrap_or_default()));
    let paths = Some(call.elements("path")).filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![".".into()]);
    for path in paths {
        let path = call.text("name").map_or(path.text(), |name| Word::join([&path.text(), &name], "/"));
        let place = shell.place(&path, Links::Keep);
        if shell.changes_provider(&place, false) {
            continue;
        }
        let forces = call.may_have("force");
        let status = match kind.chars().next() {
            _ if !forces && place.exists() == Some(true) => Status::Failure,
            Some('d' | 'c') => shell.world.make_dir(&place),
            _ if place.kind == Kind::Dir || (!forces && place.kind == Kind::Unreachable) => Status::Failure,
            _ if !forces && place.kind == Kind::Unknown => shell.world.append(&place, Content::unknown()),
            Some('s' | 'j') => {
                let target = shell.place(&value.text(), Links::Keep);
                shell.world.replace(&place, Node::Link(target.path))
            }
            Some('h') => {
                let target = shell.place(&value.text(), Links::Follow);
                shell.world.copy(&target, &place)
            }
            _ => shell.world.replace(&place, Node::File(value.content().into())),
        };
        shell.report(call, status)?;
        if status != Status::Failure {
            let made = shell.place(&path, Links::Keep);
            shell.emit(made);
        }
    }
    Ok(())
}

/// It leaves hidden files out.
fn compress(shell: &mut PowerShell, call: &Call) -> Flow {
    let name = call.text("destinationpath").ok_or(Stop::Error)?;
    let has_extension = !super::super::members::split_path(&name).2.is_empty();
    let archive = shell.place(&if has_extension { name.0 } else { name.0 + ".zip" }, Links::Follow);
    let mut members = Vec::new();
    for Target { place, .. } in shell.targets(call)? {
        if place.exists() == Some(false) {
            return Err(Stop::Error);
        }
        let place = shell.world.follow(&place);
        members.extend(Walk { depth: usize::MAX, hidden: false, follows_links: true }.below(shell, &place));
        members.extend((!shell.is_hidden(&place)).then_some(place));
    }
    let files = members.iter().filter(|member| member.kind == Kind::File);
    let content = Content::carrying(files.filter_map(|file| shell.world.node(file)).collect::<Vec<_>>());
    let status = match archive.exists() {
        _ if call.may_have("force") => shell.world.write(&archive, content),
        Some(true) if !call.has("update") => Status::Failure,
        _ => shell.world.append(&archive, content),
    };
    shell.report(call, status)
}

fn expand(shell: &mut PowerShell, call: &Call) -> Flow {
    for Target { place, .. } in shell.targets(call)? {
        let default = || Word::from(std::path::Path::new(place.path.file_stem().unwrap_or_default()));
        let dir = shell.place(&call.text("destinationpath").unwrap_or_else(default), Links::Follow);
        let status = shell.unzip(&place, &dir, call.may_have("force"));
        shell.report(call, status)?;
    }
    Ok(())
}

impl PowerShell<'_, '_> {
    pub(in super::super) fn unzip(&mut self, archive: &Place, dir: &Place, overwrites: bool) -> Status {
        let words =
            vec!["unzip".into(), if overwrites { "-o" } else { "-n" }.into(), archive.word(), "-d".into(), dir.word()];
        self.programs.run(self.world, &Invocation::new(words, &self.state.process)).status
    }
}
