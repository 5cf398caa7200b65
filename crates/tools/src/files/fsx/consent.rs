//! Saves what a change destroys, and decides whether a person must agree to it first.

use std::env;
use std::path::{Path, PathBuf};

use analysis::{Analysis, Stakes};
use base::messages::Text;
use base::paths;
use base::sandbox::resolve::within;
use guard::consent::{DENIALS, Fingerprint};
use guard::undo::past_quota;
use sha2::{Digest, Sha256};
use vault::known_stores;

use crate::files::ToolContext;
use crate::files::keeping::PendingChange;

const LISTED_STAKES: usize = 10;

/// Stands for one change with exactly the stakes that a person was shown.
pub type Token = [u8; 32];

#[derive(Debug)]
pub struct Question {
    pub text: Text,
    pub token: Token,
    /// The call in one line, for `/allow` to show.
    pub command: String,
}

/// Why a question got no yes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unanswered {
    Rejected,
    /// With the row that provides `/allow`, or without it.
    NobodyToAsk {
        can_allow: bool,
    },
}

impl Question {
    /// What the agent is told.
    pub fn refuse(self, why: Unanswered, caller: &ToolContext) -> Text {
        let Self { text: question, token, command } = self;
        let Unanswered::NobodyToAsk { can_allow } = why else { return text!(files::rejected, question = question) };
        let id = caller
            .call
            .root_session
            .as_ref()
            .filter(|_| can_allow)
            .map(|root| DENIALS.add(root, Fingerprint(token), command));
        let route = id.map(|id| text!(review::route_allow, id = id));
        Text::join([text!(files::nobody_to_ask, question = question)].into_iter().chain(route), "\n")
    }
}

/// All paths are resolved.
pub struct Change<'a> {
    pub command: String,
    /// The first line of a question.
    pub intent: Text,
    pub destroyed: &'a [PathBuf],
    /// What leaves its place and lives on.
    pub moved: Option<&'a Path>,
    /// Every path that undo must put back as it was. With none, no checkpoint is taken.
    pub touched: &'a [PathBuf],
}

pub struct Cleared {
    /// Or why there is no checkpoint.
    kept: Option<Result<PendingChange, Text>>,
    destroys: bool,
    destroys_folder: bool,
}

impl Change<'_> {
    /// The checkpoint comes first, so that a question promises undo only for what is already stored.
    pub fn clear(&self, caller: &ToolContext, approved: Option<Token>) -> Result<Cleared, Question> {
        let leaving = self.destroyed.iter().map(PathBuf::as_path).chain(self.moved);
        let guarded: Vec<Text> = leaving.filter_map(|path| guarded(path, caller)).collect();
        let loss = (!self.destroyed.is_empty()).then(|| measure(self.destroyed, caller));
        let kept = (!self.touched.is_empty()).then(|| PendingChange::before(&self.command, self.touched, caller));
        let holds = |store: &PathBuf| self.destroyed.iter().any(|path| within(&paths::real(store), path));
        let wipes_vault = !guarded.is_empty() && known_stores(&caller.settings.vault).iter().any(holds);
        let unsaved = match (&loss, &kept) {
            _ if wipes_vault => Some(text!(undo::cover_wiped)),
            (Some(loss), Some(Ok(kept))) => kept.lacks(loss),
            (Some(loss), Some(Err(reason))) => {
                is_at_stake(&loss.stakes).then(|| text!(files::no_undo, reason = reason))
            }
            _ => None,
        };
        if unsaved.is_some() || !guarded.is_empty() {
            let stakes = loss.map(|loss| loss.stakes).unwrap_or_default();
            let question = self.question(guarded, &stakes, unsaved);
            let redeem = |root: &String| DENIALS.redeem(root, Fingerprint(question.token)).is_some();
            if approved != Some(question.token) && !caller.call.root_session.as_ref().is_some_and(redeem) {
                return Err(question);
            }
        }
        let destroys = !self.destroyed.is_empty();
        let destroys_folder = self.destroyed.iter().any(|path| path.is_dir());
        Ok(Cleared { kept: kept.filter(|_| !wipes_vault), destroys, destroys_folder })
    }

    fn question(&self, guarded: Vec<Text>, stakes: &Stakes, unsaved: Option<Text>) -> Question {
        let mut hash = Sha256::new().chain_update(format!("{:?}", (&self.command, self.destroyed, unsaved.is_some())));
        // How much of a huge tree gets measured depends on the clock, so there the paths must do.
        if !stakes.partial {
            hash.update(format!("{:?}", (&stakes.files, &stakes.losses)));
        }
        let undo = unsaved.or_else(|| (!stakes.is_empty()).then(|| text!(files::saved)));
        let lines = [self.intent.clone()].into_iter().chain(guarded).chain(describe(stakes)).chain(undo);
        Question { text: Text::join(lines, "\n"), token: hash.finalize().into(), command: self.command.clone() }
    }
}

impl Cleared {
    /// Takes the receipt, and adds to `outcome` how far it can be undone.
    pub fn conclude(self, outcome: Text, caller: &ToolContext) -> Text {
        let mut lines = vec![outcome];
        match self.kept.map(|kept| kept.map(PendingChange::finish)) {
            Some(Ok(Some(receipt))) => {
                lines.push(text!(files::undo_id, id = receipt.id));
                lines.extend(receipt.describe_loss().map(|loss| text!(undo::note_loss, loss = loss, id = receipt.id)));
                lines.extend(past_quota(receipt.lost_bytes, &caller.settings.vault));
                lines.extend(receipt.uncovered.describe());
                lines.extend(self.destroys_folder.then(|| text!(files::regenerable_not_kept)));
            }
            Some(Ok(None)) if self.destroys => lines.push(text!(files::no_receipt)),
            Some(Err(reason)) if self.destroys => lines.push(text!(files::no_undo, reason = reason)),
            _ => {}
        }
        Text::join(lines, "\n")
    }
}

/// What a dry run says: what is irreplaceable, and what would happen about it.
pub fn forecast(path: &Path, caller: &ToolContext) -> Vec<Text> {
    let stakes = measure(&[path.to_owned()], caller).stakes;
    let guarded = guarded(path, caller).map(|reason| text!(files::would_ask, reason = reason));
    let prospect = match (is_at_stake(&stakes), caller.has_vault()) {
        (false, _) => text!(files::nothing_irreplaceable),
        (true, true) => text!(files::would_save),
        (true, false) => text!(files::would_lose),
    };
    guarded.into_iter().chain(describe(&stakes)).chain([prospect]).collect()
}

fn measure(destroyed: &[PathBuf], caller: &ToolContext) -> Analysis {
    caller.settings.analyse_removal(destroyed, caller.sandbox.workspace.clone())
}

fn is_at_stake(stakes: &Stakes) -> bool {
    !stakes.is_empty() || stakes.partial
}

fn describe(stakes: &Stakes) -> Vec<Text> {
    let unmeasured = stakes.partial.then(|| text!(files::unmeasured));
    stakes.total().into_iter().chain(stakes.lines(LISTED_STAKES)).chain(unmeasured).collect()
}

/// Why `path` may not leave its place without a person's consent, even if that can be undone.
fn guarded(path: &Path, caller: &ToolContext) -> Option<Text> {
    let holds = |folder: &Path| within(&paths::real(folder), path);
    if env::home_dir().is_some_and(|home| holds(&home)) {
        Some(text!(files::guard_home, path = path))
    } else if caller.sandbox.roots().any(|root| holds(root)) {
        Some(text!(files::guard_workspace, path = path))
    } else if known_stores(&caller.settings.vault).iter().any(|vault| holds(vault) || within(path, &paths::real(vault)))
    {
        Some(text!(files::guard_vault, path = path))
    } else if path.iter().any(|part| part.eq_ignore_ascii_case(".git")) && !is_git_lock(path) {
        Some(text!(files::guard_git, path = path))
    } else {
        None
    }
}

/// Git itself tells people to remove a stale one.
fn is_git_lock(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "lock") && path.is_file()
}
