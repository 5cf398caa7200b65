//! The audit log, a page at a time.

use base::journal::Verdict;
use base::journal::audit::{self, Entry, Group, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Asker, Page};

const PAGE: u32 = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    text: Option<String>,
    group: Option<Group>,
    offset: u32,
}

impl Asker<'_> {
    pub(super) fn audit(&self, Filter { text, group, offset }: Filter) -> Answer {
        let query = Query { text, group, offset: offset as usize, limit: Some(PAGE as usize), ..Query::default() };
        let found = audit::read(&self.host.settings.data_dir, &query)
            .map_err(|cause| text!(web::audit_unreadable, cause = cause))?;
        let items = found.entries.iter().map(row).collect();
        Ok(json!(Page { items, offset, page_size: PAGE, total: found.total as u64 }))
    }
}

fn row(entry: &Entry) -> Value {
    // The analysis spoke before the command ran. Where that was then found destructive, it is not to be called safe.
    let is_overtaken = |verdict: &Verdict| *verdict == Verdict::Safe && entry.destructive != Some(false);
    let mut row = json!(entry);
    row["verdict"] = json!(entry.verdict.filter(|verdict| !is_overtaken(verdict)));
    row["groups"] = json!(entry.groups());
    row
}
