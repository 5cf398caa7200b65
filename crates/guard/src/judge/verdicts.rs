//! The model's recent verdicts, so that a repeated command costs no second call.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::prompt::Judgement;
use crate::consent::Fingerprint;

const MAX_VERDICTS: usize = 500;

struct Remembered {
    session: String,
    fingerprint: Fingerprint,
    at: Instant,
    judgement: Judgement,
}

#[derive(Default)]
pub struct Verdicts(Mutex<VecDeque<Remembered>>);

impl Verdicts {
    pub fn get(&self, session: &str, fingerprint: Fingerprint, lifetime: Duration) -> Option<Judgement> {
        let verdicts = self.0.lock();
        let known = verdicts.iter().find(|known| known.fingerprint == fingerprint && known.session == session)?;
        (known.at.elapsed() < lifetime).then(|| known.judgement.clone())
    }

    pub fn put(&self, session: &str, fingerprint: Fingerprint, judgement: Judgement) {
        let mut verdicts = self.0.lock();
        verdicts.push_front(Remembered { session: session.to_owned(), fingerprint, at: Instant::now(), judgement });
        verdicts.truncate(MAX_VERDICTS);
    }
}
