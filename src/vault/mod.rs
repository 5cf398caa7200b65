//! Keeps what nothing else holds, and gives it back.

use crate::config::Fields;

/// The vault's keys of the row `safekeep`.
#[derive(Clone, Debug)]
pub struct Limits {
    pub enabled: bool,
}

impl Limits {
    pub fn from_fields(fields: &mut Fields) -> Self {
        Self { enabled: fields.bool("vault", true) }
    }
}
