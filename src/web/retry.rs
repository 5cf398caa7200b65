//! Tells a failure that passes from one that a second try would only repeat.

use base::messages::Text;

pub fn may_pass(error: &Text) -> bool {
    let passing = [vault::Error::Busy.text(), text!(cleanup::ledger_busy), text!(undo::busy), text!(web::plan_gone)];
    // It may be quoted as the cause of another, in either language.
    passing.iter().any(|Text { zh, en }| error.en.contains(en) || error.en.contains(zh))
}
