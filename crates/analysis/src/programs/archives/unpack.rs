//! Unpacking overwrites whatever has a member's name.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::any_matches;
use crate::model::{Content, DoubtKind, Invocation, Node, Outcome, Process, Status, Word};
use crate::world::{Kind, Links, Place, World};

/// Drops every folder from a member's name.
pub const FLATTEN: usize = usize::MAX;

pub struct Unpacking<'a> {
    pub into: Place,
    pub only: &'a [Word],
    pub except: &'a [Word],
    /// How many leading folders are dropped from a member's name.
    pub strip: usize,
    pub overwrites: bool,
}

impl Unpacking<'_> {
    pub fn run(&self, world: &mut World, process: &Process, archive: Option<Node>) -> Outcome {
        if !world.may_look() {
            return Outcome::unknown();
        }
        let Some(members) = archive.and_then(|archive| members(world, process, archive)) else {
            if self.overwrites {
                world.doubt_place(&self.into, DoubtKind::UnknownTarget);
            }
            world.ran_unknown = true;
            return Outcome::unknown();
        };
        let mut status = Status::Success;
        for (name, node) in members {
            if !(self.only.is_empty() || any_matches(self.only, &name)) || any_matches(self.except, &name) {
                continue;
            }
            let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | "..")).collect();
            let dropped = if self.strip == FLATTEN { parts.len().saturating_sub(1) } else { self.strip };
            let target =
                world.at(&self.into.path.join(parts.get(dropped..).unwrap_or_default().join("/")), Links::Keep);
            if target.kind != Kind::Dir && (self.overwrites || target.exists() == Some(false)) {
                world.replace(&target, node);
            } else {
                status = Status::Unknown;
            }
        }
        Outcome::printing(status, Word::unknown())
    }
}

/// The files in an archive that is on the disk, is piped from there, or was packed by this command.
fn members(world: &mut World, process: &Process, archive: Node) -> Option<Vec<(String, Node)>> {
    match archive {
        Node::Disk(path) => {
            let names = member_names(world, &path)?;
            Some(names.into_iter().map(|name| (name, Node::File(Content::unknown().into()))).collect())
        }
        Node::File(content) => match &content.carries[..] {
            [only] => members(world, process, only.clone()),
            _ => None,
        },
        tree => {
            let path = world.temporary(process, tree);
            let top = world.at(Path::new(path.as_str()), Links::Keep);
            let files = world.descendants(&top).into_iter().flatten().filter(|file| file.kind != Kind::Dir);
            let name =
                |file: &Place| Some(file.path.strip_prefix(&top.path).ok()?.to_string_lossy().replace('\\', "/"));
            let members: Option<Vec<_>> = files.map(|file| Some((name(&file)?, world.node(&file)?))).collect();
            world.set_unrecorded(&top, None);
            members.filter(|members| !members.is_empty())
        }
    }
}

/// The files in a zip, tar or gzipped tar. `None` for any other format, or past the budget.
fn member_names(world: &World, path: &Path) -> Option<Vec<String>> {
    let mut file = BufReader::new(base::reading::open(path).ok()?);
    let reader: Box<dyn Read> = match file.fill_buf().ok()? {
        [b'P', b'K', ..] => {
            let archive = zip::ZipArchive::new(file).ok()?;
            let names =
                archive.file_names().map(|name| Some(name.ok()?.replace('\\', "/"))).collect::<Option<Vec<_>>>()?;
            return Some(names.into_iter().filter(|name| !name.ends_with('/')).collect());
        }
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::GzDecoder::new(file)),
        _ => Box::new(file),
    };
    let mut names = Vec::new();
    for entry in tar::Archive::new(reader).entries().ok()? {
        let entry = entry.ok().filter(|_| !world.disk.out_of_time())?;
        names.extend(
            (!entry.header().entry_type().is_dir()).then(|| String::from_utf8_lossy(&entry.path_bytes()).into_owned()),
        );
    }
    Some(names)
}

/// `None` if the archive is missing.
pub fn open(world: &mut World, call: &Invocation, name: Option<&Word>) -> Option<Option<Node>> {
    let Some(name) = name else { return Some(Some(Node::File(call.stdin.clone().into()))) };
    let archive = world.find(&call.process, name, Links::Follow);
    (archive.is(Kind::File) != Some(false) || world.ran_unknown).then(|| world.node(&archive))
}
