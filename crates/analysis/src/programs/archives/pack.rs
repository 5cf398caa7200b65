//! Packing keeps content. The archive carries its members as one tree, so that unpacking it later finds them.

use std::path::{Path, PathBuf};

use base::paths::with_slashes;

use super::any_matches;
use crate::model::{Content, Invocation, Node, Outcome, Status, Word};
use crate::world::{Kind, Links, Place, World};

pub struct Members {
    /// Each with its name in the archive.
    pub places: Vec<(PathBuf, Place)>,
    all_found: Status,
}

impl Members {
    pub fn gather(world: &mut World, call: &Invocation, names: &[Word], excluded: &[Word]) -> Self {
        let mut places = Vec::new();
        let mut all_found = Status::Success;
        for (index, name) in names.iter().filter(|name| !any_matches(excluded, name)).enumerate() {
            if world.gives_up_at(index) {
                return Self { places, all_found: Status::Unknown };
            }
            let place = world.find(&call.process, name, Links::Keep);
            let name = Path::new(name.as_str());
            all_found = all_found.and(place.exists().into());
            if excluded.is_empty() || place.kind != Kind::Dir {
                places.push((name.to_owned(), place));
                continue;
            }
            for file in world.descendants(&place).unwrap_or_default() {
                let name = name.join(file.path.strip_prefix(&place.path).unwrap_or(&file.path));
                if file.kind != Kind::Dir && !any_matches(excluded, &with_slashes(&name.to_string_lossy())) {
                    places.push((name, file));
                }
            }
        }
        Self { places, all_found }
    }

    /// Stores them in the archive `name`, or prints it if there is none, then removes them if asked to.
    pub fn pack(self, world: &mut World, call: &Invocation, name: Option<&Word>, adds: bool, removes: bool) -> Outcome {
        let nodes = self.places.iter().filter_map(|(name, place)| Some((name.as_path(), world.node(place)?)));
        let content = Content::carrying(vec![Node::tree(nodes)]);
        let stored = name.map_or(Status::Success, |name| {
            let archive = world.find(&call.process, name, Links::Follow);
            if adds { world.append(&archive, content.clone()) } else { world.write(&archive, content.clone()) }
        });
        if removes && world.may_look() && stored != Status::Failure {
            for (_, place) in self.places.iter().filter(|(_, place)| place.kind != Kind::Unknown) {
                world.remove(place);
            }
        }
        Outcome::printing(self.all_found.and(stored), if name.is_some() { Content::unknown() } else { content })
    }
}
