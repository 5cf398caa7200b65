//! What the vault does as a prompt arrives, and what it tells the user without being asked.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use base::git;
use base::messages::Text;
use base::replaceable::UserDirs;
use lru::LruCache;
use parking_lot::Mutex;
use vault::{Audience, Reason, Uncovered};

use super::{exists, shared_vault};
use crate::Settings;

const REMEMBERED: NonZeroUsize = NonZeroUsize::new(2000).expect("it is not zero");
/// More gaps than this are told once for each reason, and fewer once for each path.
const FEW_GAPS: u64 = 20;

/// Starts the first checkpoint of a repository or a known workspace, and returns what the user has yet to hear.
/// Any other folder is left alone until a call writes.
pub fn on_prompt(settings: &Arc<Settings>, session: &str, workspace: &Path) -> vault::Result<Vec<Text>> {
    let is_first = is_new(session, "prompt");
    let is_repository = is_first && git::discover(workspace).is_some();
    if !is_repository && !exists(settings) {
        return Ok(Vec::new());
    }
    let vault = shared_vault(settings)?;
    if is_repository || (is_first && vault.knows(workspace)?) {
        vault.copy_ahead(workspace, &UserDirs::of_this_process());
    }
    let mut notices = vault.take_notices(Audience::Chat)?;
    notices.retain(|notice| is_new(session, &notice.en));
    Ok(notices)
}

/// What a checkpoint does not hold, unless the session has heard of it. The user's own exclusions are no news.
pub(super) fn unprotected(session: &str, uncovered: &Uncovered) -> Option<Text> {
    let mut gaps = uncovered.gaps.clone();
    gaps.retain(|gap| !matches!(gap.reason, Reason::Excluded | Reason::Special | Reason::Placeholder));
    let count = uncovered.count - (uncovered.gaps.len() - gaps.len()) as u64;
    let news = gaps.iter().filter(|gap| {
        let path = (count <= FEW_GAPS).then_some(&gap.path);
        is_new(session, &format!("{:?} {path:?}", gap.reason))
    });
    if news.count() == 0 {
        return None;
    }
    Some(text!(undo::unprotected, gaps = Uncovered { count, gaps }.describe()?))
}

fn is_new(session: &str, topic: &str) -> bool {
    static HEARD: LazyLock<Mutex<LruCache<(String, String), ()>>> =
        LazyLock::new(|| Mutex::new(LruCache::new(REMEMBERED)));
    HEARD.lock().put((session.to_owned(), topic.to_owned()), ()).is_none()
}
