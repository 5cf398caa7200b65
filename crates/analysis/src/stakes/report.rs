//! Puts stakes into words.

use std::path::Path;

use base::messages::Text;
use bytesize::ByteSize;

use super::{Group, Stakes, Wipe, WipeKind};
use crate::model::LossKind;

const EXAMPLES_PER_GROUP: usize = 3;

impl Wipe {
    pub fn describe(&self) -> Text {
        match self.kind {
            WipeKind::Drive => text!(analysis::wipes_drive, path = self.path),
            WipeKind::Home => text!(analysis::wipes_home, path = self.path),
            WipeKind::Workspace => text!(analysis::wipes_workspace, path = self.path),
            WipeKind::Vault => text!(analysis::wipes_vault, path = self.path),
        }
    }
}

impl Stakes {
    /// The irreplaceable files, a database by its file.
    pub fn at_risk(&self) -> impl Iterator<Item = &Path> {
        let mut databases: Vec<&Path> =
            self.losses.iter().filter(|loss| loss.kind == LossKind::Rows).map(|loss| loss.path.as_path()).collect();
        databases.sort();
        databases.dedup();
        databases.retain(|database| self.files.binary_search_by(|file| file.path.as_path().cmp(database)).is_err());
        databases.into_iter().chain(self.files.iter().map(|file| file.path.as_path()))
    }

    /// The count and size of the files, or `None` if there are none.
    pub fn total(&self) -> Option<Text> {
        let count = self.files.len();
        let size = ByteSize(self.bytes());
        match (count, self.partial) {
            (0, _) => None,
            (_, true) => Some(text!(analysis::total_at_least, count = count, size = size)),
            (_, false) => Some(text!(analysis::total, count = count, size = size)),
        }
    }

    /// A line for each target and each other loss: at most `limit` of either, then how many more there are.
    pub fn lines(&self, limit: usize) -> Vec<Text> {
        let mut lines: Vec<Text> = self.groups.iter().take(limit).map(|group| self.describe(group)).collect();
        lines.extend(self.losses.iter().take(limit).map(|loss| loss.description.clone()));
        let left_out = self.groups.len() + self.losses.len() - lines.len();
        lines.extend((left_out > 0).then(|| text!(analysis::more, count = left_out)));
        lines
    }

    fn describe(&self, group: &Group) -> Text {
        let first = self.files.partition_point(|file| file.path < group.path);
        let below = self.files[first..].iter().map_while(|file| file.path.strip_prefix(&group.path).ok());
        let examples: Vec<&Path> = below.take(EXAMPLES_PER_GROUP).collect();
        let size = ByteSize(group.bytes);
        if examples == [Path::new("")] {
            return text!(analysis::one_file, path = group.path, size = size);
        }
        let ellipsis = if group.files > examples.len() as u64 { ", …" } else { "" };
        let examples = Text::join([Text::join(examples, ", "), Text { zh: ellipsis.into(), en: ellipsis.into() }], "");
        text!(analysis::folder, path = group.path, count = group.files, size = size, examples = examples)
    }
}
