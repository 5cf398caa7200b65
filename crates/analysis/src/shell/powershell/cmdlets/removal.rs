//! `Remove-Item`, and its kin for what is not a file.

use super::super::paths::{Selection, Target};
use super::listing::Walk;
use super::{Call, Cmdlet, Flow, PowerShell, Stop};
use crate::model::{DoubtKind, Status};
use crate::world::windows::{remove_through_links, remove_tree};
use crate::world::{Kind, Place};

pub const CMDLETS: &[Cmdlet] = &[
    Cmdlet(
        "remove-item",
        "path; literalpath|pspath|lp filter include exclude recurse? force? credential stream",
        remove_item,
    ),
    Cmdlet(
        "clear-item remove-itemproperty clear-itemproperty",
        "path name; literalpath|pspath|lp force?",
        clear_setting,
    ),
    Cmdlet("set-item", "path value; literalpath|pspath|lp force? passthru? type", set_item),
    Cmdlet("initialize-disk", "number; partitionstyle passthru? friendlyname", |shell, _| {
        shell.world.doubt(DoubtKind::Device, text!(windows::changes_device, command = "Initialize-Disk"));
        Ok(())
    }),
];

fn clear_setting(shell: &mut PowerShell, call: &Call) -> Flow {
    for target in shell.targets(call)? {
        shell.changes_provider(&target.place, true);
    }
    Ok(())
}

fn set_item(shell: &mut PowerShell, call: &Call) -> Flow {
    for target in shell.targets(call)? {
        shell.changes_provider(&target.place, false);
    }
    Ok(())
}

/// With `-Recurse`, the filters apply to what is inside each folder that the path names, and not to that folder:
/// `Remove-Item * -Exclude src -Recurse` empties `src`.
fn remove_item(shell: &mut PowerShell, call: &Call) -> Flow {
    let selection = Selection::of(call);
    let selects_inside = call.may_have("recurse") && (selection.has_lists() || selection.filter.is_some());
    if call.get("stream").is_some() {
        shell.world.may_write();
        return Ok(());
    }
    for target in shell.targets(call)? {
        let place = shell.refresh(&target.place);
        let inside = if selection.has_lists() { shell.world.follow(&place) } else { place.clone() };
        if shell.changes_provider(&place, true) || (target.piped && place.exists() == Some(false)) {
            continue;
        } else if is_in_use(shell, &place) || place.exists() == Some(false) {
            shell.fail(call)?;
        } else if selects_inside && inside.is(Kind::Dir) != Some(false) {
            let walk = Walk { depth: usize::MAX, hidden: call.may_have("force"), follows_links: selection.has_lists() };
            for entry in walk.below(shell, &inside).iter().filter(|entry| selection.accepts(entry)) {
                let place = shell.refresh(entry);
                if place.exists() != Some(false) {
                    remove(shell, call, &Target { place, ..target })?;
                }
            }
        } else if selection.accepts(&place) || (selects_inside && !selection.has_lists()) {
            remove(shell, call, &Target { place, ..target })?;
        }
    }
    Ok(())
}

/// PowerShell refuses to remove the folder that it stands in. A wipe never relies on that.
fn is_in_use(shell: &PowerShell, place: &Place) -> bool {
    let holds_workspace = || base::paths::real(&shell.world.request.workspace).starts_with(&place.path);
    place.kind == Kind::Dir && shell.state.process.cwd.starts_with(&place.path) && !holds_workspace()
}

fn remove(shell: &mut PowerShell, call: &Call, target: &Target) -> Flow {
    let place = &target.place;
    let recurses = call.may_have("recurse");
    let forces = call.may_have("force");
    if !forces && shell.is_hidden(place) {
        return shell.fail(call);
    }
    let status = match place.kind {
        Kind::Dir if !recurses => match shell.world.remove_empty_dir(place) {
            // It asks whether to recurse, and fails for good when nobody can answer.
            Status::Failure => return Err(Stop::Error),
            status => status,
        },
        _ if !target.certain => shell.world.doubt_place(
            place,
            if place.kind == Kind::File { DoubtKind::UnknownTarget } else { DoubtKind::UnknownTree },
        ),
        _ if !recurses => shell.world.remove_file(place),
        Kind::Dir if !forces => remove_visible(shell, place),
        _ => remove_all(shell, place),
    };
    shell.report(call, status)
}

/// Version 5.1 goes through junctions.
fn remove_all(shell: &mut PowerShell, place: &Place) -> Status {
    if shell.legacy { remove_through_links(shell.world, place) } else { remove_tree(shell.world, place) }
}

/// Without `-Force`, hidden files stay, and so do the folders that hold them.
fn remove_visible(shell: &mut PowerShell, dir: &Place) -> Status {
    shell.world.note_emptied(dir);
    let below = shell.world.descendants(dir).unwrap_or_default();
    let kept: Vec<&Place> = below.iter().filter(|entry| entry.kind == Kind::File && shell.is_hidden(entry)).collect();
    if kept.is_empty() {
        return remove_all(shell, dir);
    }
    let holders: std::collections::HashSet<_> = kept.iter().flat_map(|file| file.path.ancestors()).collect();
    for entry in &below {
        if !holders.contains(entry.path.as_path()) && entry.path.parent().is_some_and(|parent| holders.contains(parent))
        {
            remove_all(shell, entry);
        }
    }
    Status::Failure
}
