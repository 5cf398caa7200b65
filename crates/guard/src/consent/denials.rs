//! The denials that a person may lift with `/allow`.

use std::collections::VecDeque;

use analysis::Analysis;
use base::messages::{Text, bullets, one_line, paragraph};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::call::Call;

const LISTED_DENIALS: usize = 10;
const MAX_DENIALS: usize = 500;
const ID_BYTES: usize = 3;

/// Stands for a command, the directory that it starts in and what it would destroy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub [u8; 32]);

impl Fingerprint {
    pub fn of(call: &Call, analysis: &Analysis) -> Self {
        let stakes = &analysis.stakes;
        let mut hash = Sha256::new();
        hash.update(format!("{:?}", (&call.text, call.cwd(), &analysis.wipes)));
        if stakes.partial {
            // How much of a huge tree gets measured depends on the clock, so there the targets must do.
            hash.update(format!("{:?}", analysis.removed));
        } else {
            stakes.files.iter().for_each(|file| hash.update(format!("{file:?}")));
            stakes.losses.iter().for_each(|loss| hash.update(format!("{loss:?}")));
            analysis.doubts.iter().for_each(|doubt| hash.update(&doubt.reason.en));
        }
        Self(hash.finalize().into())
    }
}

#[derive(Clone, Debug)]
pub struct Denial {
    pub id: String,
    pub command: String,
    root_session: String,
    fingerprint: Fingerprint,
    lifted: bool,
}

/// The denials that `/allow` can lift.
pub struct Denials(Mutex<VecDeque<Denial>>);

/// Kept for the whole process, so that an id outlasts a reload of the config.
pub static DENIALS: Denials = Denials(Mutex::new(VecDeque::new()));

impl Denials {
    /// Returns the id that lifts it.
    pub fn add(&self, root_session: &str, fingerprint: Fingerprint, command: String) -> String {
        let id = hex::encode(&fingerprint.0[..ID_BYTES]);
        let mut denials = self.0.lock();
        denials.retain(|denial| denial.id != id || denial.root_session != root_session);
        let root_session = root_session.to_owned();
        denials.push_front(Denial { id: id.clone(), command, root_session, fingerprint, lifted: false });
        denials.truncate(MAX_DENIALS);
        id
    }

    /// Newest first.
    pub fn standing(&self, root_session: &str) -> Vec<Denial> {
        self.0.lock().iter().filter(|denial| denial.root_session == root_session && !denial.lifted).cloned().collect()
    }

    pub fn lift(&self, root_session: &str, id: &str) -> Option<Denial> {
        let mut denials = self.0.lock();
        let is_meant = |denial: &&mut Denial| denial.root_session == root_session && denial.id.eq_ignore_ascii_case(id);
        let denial = denials.iter_mut().find(is_meant)?;
        denial.lifted = true;
        Some(denial.clone())
    }

    /// Uses up the user's permission for this command, if there is one, and returns its id.
    pub fn redeem(&self, root_session: &str, fingerprint: Fingerprint) -> Option<String> {
        let mut denials = self.0.lock();
        let applies = |denial: &Denial| denial.lifted && denial.fingerprint == fingerprint;
        let at = denials.iter().position(|denial| denial.root_session == root_session && applies(denial))?;
        denials.remove(at).map(|denial| denial.id)
    }
}

/// The answer to a slash command.
#[derive(Clone, Debug)]
pub struct Reply {
    pub ok: bool,
    pub to_user: Text,
    /// The agent sees nothing of a slash command unless it is told.
    pub to_agent: Option<Text>,
}

/// `/allow [ID]`.
pub fn allow_command(root_session: &str, id: &str) -> Reply {
    if let Some(denial) = DENIALS.lift(root_session, id) {
        let command = one_line(&denial.command);
        let to_agent = Some(text!(review::allowed_for_agent, id = denial.id, command = command));
        return Reply { ok: true, to_user: text!(review::allowed_for_user, command = command), to_agent };
    }
    let standing = DENIALS.standing(root_session);
    let listed = standing.iter().take(LISTED_DENIALS);
    let lines = listed.map(|denial| text!(review::denial, id = denial.id, command = one_line(&denial.command)));
    let heading = if standing.is_empty() { text!(review::no_denials) } else { text!(review::denials) };
    let unknown = (!id.is_empty()).then(|| text!(review::no_such_denial, id = one_line(id)));
    let to_user = paragraph(unknown.into_iter().chain([heading]).chain(bullets(lines)));
    Reply { ok: id.is_empty(), to_user, to_agent: None }
}
