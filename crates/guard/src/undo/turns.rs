//! What a turn was asked to do, and what it has lost by its end.

use std::collections::VecDeque;
use std::path::Path;

use base::journal::mask_secrets;
use base::messages::{Text, paragraph};
use parking_lot::Mutex;
use vault::Vault;

use super::wording::{self, Surface};

const PROMPT_CHARS: usize = 200;
const REMEMBERED_PROMPTS: usize = 64;

struct Prompt {
    session: String,
    turn: u32,
    text: String,
}

/// A prompt reaches the disk only with a call of its turn.
static PROMPTS: Mutex<VecDeque<Prompt>> = Mutex::new(VecDeque::new());

/// The first message of a turn names it.
pub fn note_prompt(session: &str, turn: u32, typed: &str) {
    // Masking first keeps a secret from being cut in two, and so missed.
    let start: String = typed.chars().take(PROMPT_CHARS * 10).collect();
    let text: String =
        mask_secrets(&start).split_whitespace().collect::<Vec<_>>().join(" ").chars().take(PROMPT_CHARS).collect();
    if !text.is_empty() && prompt_of(session, Some(turn)).is_none() {
        let mut prompts = PROMPTS.lock();
        prompts.push_front(Prompt { session: session.to_owned(), turn, text });
        prompts.truncate(REMEMBERED_PROMPTS);
    }
}

pub fn prompt_of(root_session: &str, turn: Option<u32>) -> Option<String> {
    let prompts = PROMPTS.lock();
    prompts
        .iter()
        .find(|prompt| prompt.session == root_session && Some(prompt.turn) == turn)
        .map(|prompt| prompt.text.clone())
}

/// What a turn lost that is still missing, the unrecoverable first. `None` if nothing is.
pub fn turn_summary(vault: &Vault, session: &str, number: u32, surface: Surface) -> vault::Result<Option<Text>> {
    let Some(turn) = vault.turn(session, Some(number))? else { return Ok(None) };
    let workspace: &Path = &turn.calls[0].workspace;
    let lines = wording::open_losses(&vault.losses(&turn.calls)?, workspace, surface);
    Ok((!lines.is_empty()).then(|| paragraph([text!(history::turn_lost)].into_iter().chain(lines))))
}
