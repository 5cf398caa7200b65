//! `fsx_delete`.

use std::path::Path;

use base::messages::Text;
use walkdir::WalkDir;

use super::Reply;
use super::consent::{self, Change, Token};
use super::remove::Removal;
use crate::files::folder::{Metadata, locate, split};
use crate::files::{ToolContext, failure};

pub fn run(path: &Path, caller: &ToolContext, approved: Option<Token>) -> Result<Reply, Text> {
    let Some((folder, metadata)) = locate(path).map_err(failure::at(path))? else {
        return Ok(text!(files::missing, path = path).into());
    };
    let paths = [path.to_owned()];
    let change = Change {
        command: format!("fsx_delete {}", path.display()),
        intent: text!(files::wants_to_delete, path = path),
        destroyed: &paths,
        moved: None,
        touched: &paths,
    };
    let cleared = match change.clear(caller, approved) {
        Ok(cleared) => cleared,
        Err(question) => return Ok(Reply::Ask(question)),
    };
    let removal = Removal::of(&folder, split(path).1);
    let leftovers = removal.leftovers();
    let outcome = match &leftovers {
        None => text!(files::deleted, kind = kind_of(&metadata), path = path),
        Some(leftovers) => text!(files::still_exists, path = path, leftovers = leftovers),
    };
    Ok(Reply::Done { text: cleared.conclude(outcome, caller), failed: leftovers.is_some(), changed: removal.removed })
}

pub fn dry_run(path: &Path, caller: &ToolContext) -> Result<Reply, Text> {
    let Some((_, metadata)) = locate(path).map_err(failure::at(path))? else {
        return Ok(text!(files::missing, path = path).into());
    };
    let limit = caller.settings.analysis.measure_entries as usize;
    let count = if metadata.is_dir() { WalkDir::new(path).min_depth(1).into_iter().take(limit + 1).count() } else { 1 };
    let count = if count > limit { format!("{limit}+") } else { count.to_string() };
    let heading = text!(files::dry_run, kind = kind_of(&metadata), path = path, count = count);
    let forecast = consent::forecast(path, caller);
    Ok(Text::join([heading].into_iter().chain(forecast), "\n").into())
}

fn kind_of(metadata: &Metadata) -> Text {
    match (metadata.is_dir(), metadata.is_symlink()) {
        (true, _) => text!(files::kind_folder),
        (_, true) => text!(files::kind_link),
        _ => text!(files::kind_file),
    }
}
