//! What a rule says that a program does to a local file or folder, which is then measured like any other change.

use serde::Deserialize;

use super::pattern::option_values;
use crate::model::{Content, DoubtKind, Process, Word};
use crate::world::{Kind, Links, Place, World};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Local {
    effect: LocalEffect,
    /// The options whose value is the path.
    #[serde(default)]
    options: Vec<String>,
    /// Or else which operand is, counted from 1. Subcommands count too.
    operand: Option<usize>,
    /// So are the operands after that one.
    #[serde(default)]
    onwards: bool,
    /// The other options that take a value, which is no operand.
    #[serde(default)]
    valued: Vec<String>,
    /// The paths that the program takes when it is given none.
    #[serde(default)]
    default: Vec<String>,
    /// The entries that `empties` leaves.
    #[serde(default)]
    keeps: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LocalEffect {
    /// Deletes what is in a folder.
    Empties,
    /// Writes a file anew.
    Replaces,
    /// Writes files into a folder, over any of the same name. Which ones is not known.
    Overwrites,
}

impl Local {
    pub fn paths(&self, args: &[Word]) -> Vec<Word> {
        let mut paths: Vec<Word> =
            self.options.iter().flat_map(|option| option_values(args, option)).map(Word::from).collect();
        if let Some(position) = self.operand.filter(|_| paths.is_empty()) {
            let count = if self.onwards { usize::MAX } else { 1 };
            paths.extend(self.operands(args).into_iter().skip(position.saturating_sub(1)).take(count));
        }
        if paths.is_empty() {
            paths.extend(self.default.iter().cloned().map(Word));
        }
        paths
    }

    fn operands(&self, args: &[Word]) -> Vec<Word> {
        let mut operands = Vec::new();
        let mut words = args.iter();
        while let Some(word) = words.next() {
            if self.valued.contains(&word.0) {
                words.next();
            } else if !word.starts_with('-') {
                operands.push(word.clone());
            }
        }
        operands
    }

    pub fn apply(&self, world: &mut World, process: &Process, args: &[Word]) {
        for path in self.paths(args) {
            if !world.may_look() {
                return;
            }
            let path = path.strip_prefix("~/").map_or(path.0.clone(), |rest| format!("{}/{rest}", process.home().0));
            let place = world.find(process, &path, Links::Follow);
            match (self.effect, place.kind) {
                (LocalEffect::Empties, Kind::Dir | Kind::Unknown) => self.empty(world, &place),
                (LocalEffect::Replaces, Kind::File | Kind::Unknown) => _ = world.write(&place, Content::unknown()),
                (LocalEffect::Overwrites, Kind::Dir | Kind::Unknown) => {
                    world.doubt_place(&place, DoubtKind::UnknownTarget);
                }
                _ => {}
            }
        }
    }

    fn empty(&self, world: &mut World, dir: &Place) {
        let Some(children) = world.children(dir) else {
            world.doubt_place(dir, DoubtKind::UnknownTree);
            return;
        };
        world.note_sweep(dir);
        for child in children.iter().filter(|child| !self.keeps.contains(&child.name().0)) {
            world.remove(child);
        }
    }
}
