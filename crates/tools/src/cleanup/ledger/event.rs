//! One turn's entry in the ledger. Every field has a default, so the same types read versions 1 to 4.

use std::collections::BTreeMap;
use std::path::Path;

use base::journal;
use base::stamp::{Stamp, is_gone};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::cleanup::{RetentionMode, SteerMode};

/// Of each list, so many paths are stored and checked. The rest are only counted.
const MAX_LISTED: usize = 200;
const MAX_PRE_CLEANED: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A notice was sent.
    #[default]
    Gate,
    /// Files went without one.
    Auto,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub seq: u64,
    pub kind: Kind,
    #[serde(deserialize_with = "time")]
    pub at: String,
    pub sid: String,
    pub turn: u32,
    pub verify_at_turn: u32,
    pub cwd: String,
    pub temps: Vec<String>,
    pub temps_omitted: u64,
    pub backups: Vec<String>,
    pub backups_omitted: u64,
    pub sizes: BTreeMap<String, u64>,
    pub keep: usize,
    pub mode: RetentionMode,
    pub steer_mode: SteerMode,
    pub pruned: Vec<Removed>,
    pub pre_cleaned: Vec<Removed>,
    pub pre_cleaned_omitted: u64,
    pub pre_cleaned_omitted_bytes: u64,
    pub verify: Option<Verify>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Removed {
    pub rel: String,
    pub size: u64,
}

/// What has become of the listed files, once the agent has had its chance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Verify {
    #[serde(deserialize_with = "time")]
    pub at: String,
    pub cleaned_temps: Vec<String>,
    pub remaining_temps: Vec<String>,
    pub unknown_temps: Vec<String>,
    pub cleaned_backups: Vec<String>,
    pub remaining_backups: Vec<String>,
    pub unknown_backups: Vec<String>,
    /// Pruned files included, here and in `cleaned_bytes`.
    pub cleaned: u64,
    pub remaining: u64,
    pub unknown: u64,
    pub cleaned_bytes: u64,
    pub remaining_bytes: u64,
    pub pre_cleaned: u64,
}

impl Event {
    /// Makes this a gate if there is anything to list, and measures the files.
    pub(in crate::cleanup) fn listing(mut self, mut temps: Vec<String>, mut backups: Vec<String>) -> Self {
        if temps.is_empty() && backups.is_empty() {
            return self;
        }
        self.kind = Kind::Gate;
        self.verify_at_turn += u32::from(self.steer_mode == SteerMode::Followup);
        self.temps_omitted = cut(&mut temps, MAX_LISTED).len() as u64;
        self.backups_omitted = cut(&mut backups, MAX_LISTED).len() as u64;
        let measure = |rel: &String| Some((rel.clone(), Stamp::of(&Path::new(&self.cwd).join(rel))?.size));
        let sizes = temps.iter().chain(&backups).filter_map(measure).collect();
        Self { temps, backups, sizes, ..self }
    }

    pub(in crate::cleanup) fn pre_cleaning(self, mut pre_cleaned: Vec<Removed>) -> Self {
        let omitted = cut(&mut pre_cleaned, MAX_PRE_CLEANED);
        Self {
            pre_cleaned,
            pre_cleaned_omitted: omitted.len() as u64,
            pre_cleaned_omitted_bytes: bytes(&omitted),
            ..self
        }
    }

    pub(in crate::cleanup) fn is_empty(&self) -> bool {
        self.kind == Kind::Auto && self.pruned.is_empty() && self.pre_cleaned.is_empty()
    }

    pub(in crate::cleanup) fn check(&mut self) {
        let sort = |paths: &[String]| {
            let mut groups: [Vec<String>; 3] = Default::default();
            for rel in paths {
                let group = is_gone(&Path::new(&self.cwd).join(rel)).map_or(2, |gone| usize::from(!gone));
                groups[group].push(rel.clone());
            }
            groups
        };
        let [cleaned_temps, remaining_temps, unknown_temps] = sort(&self.temps);
        let [cleaned_backups, remaining_backups, unknown_backups] = sort(&self.backups);
        let size = |temps: &[String], backups: &[String]| {
            total(temps.iter().chain(backups).filter_map(|rel| self.sizes.get(rel).copied()))
        };
        self.verify = Some(Verify {
            at: journal::timestamp(),
            cleaned: (cleaned_temps.len() + cleaned_backups.len() + self.pruned.len()) as u64,
            remaining: (remaining_temps.len() + remaining_backups.len()) as u64,
            unknown: (unknown_temps.len() + unknown_backups.len()) as u64,
            cleaned_bytes: size(&cleaned_temps, &cleaned_backups).saturating_add(bytes(&self.pruned)),
            remaining_bytes: size(&remaining_temps, &remaining_backups),
            pre_cleaned: self.pre_cleaned_count(),
            cleaned_temps,
            remaining_temps,
            unknown_temps,
            cleaned_backups,
            remaining_backups,
            unknown_backups,
        });
    }

    pub(in crate::cleanup) fn has_leftovers(&self) -> bool {
        self.verify.as_ref().is_some_and(|verify| verify.remaining_temps.len() + verify.remaining_backups.len() > 0)
    }

    /// Counts what was left at the check, and has gone since, as cleaned.
    pub(in crate::cleanup) fn check_again(&mut self) {
        let Some(verify) = &mut self.verify else { return };
        let has_gone = |rel: &mut String| is_gone(&Path::new(&self.cwd).join(rel)) == Some(true);
        let temps: Vec<String> = verify.remaining_temps.extract_if(.., has_gone).collect();
        let backups: Vec<String> = verify.remaining_backups.extract_if(.., has_gone).collect();
        let count = (temps.len() + backups.len()) as u64;
        let bytes = total(temps.iter().chain(&backups).filter_map(|rel| self.sizes.get(rel).copied()));
        verify.cleaned = verify.cleaned.saturating_add(count);
        verify.cleaned_bytes = verify.cleaned_bytes.saturating_add(bytes);
        verify.remaining = verify.remaining.saturating_sub(count);
        verify.remaining_bytes = verify.remaining_bytes.saturating_sub(bytes);
        verify.cleaned_temps.extend(temps);
        verify.cleaned_backups.extend(backups);
    }

    /// The listed files that are gone. Pruning is our own doing, and no answer to a notice.
    pub fn complied_count(&self) -> u64 {
        self.verify.as_ref().map_or(0, |verify| verify.cleaned.saturating_sub(self.pruned.len() as u64))
    }

    pub fn temps_count(&self) -> u64 {
        self.temps_omitted.saturating_add(self.temps.len() as u64)
    }

    pub fn backups_count(&self) -> u64 {
        self.backups_omitted.saturating_add(self.backups.len() as u64)
    }

    pub fn pre_cleaned_count(&self) -> u64 {
        self.pre_cleaned_omitted.saturating_add(self.pre_cleaned.len() as u64)
    }

    pub fn pre_cleaned_bytes(&self) -> u64 {
        self.pre_cleaned_omitted_bytes.saturating_add(bytes(&self.pre_cleaned))
    }
}

impl From<Value> for Removed {
    /// Version 1 has the bare path.
    fn from(value: Value) -> Self {
        let rel = value.as_str().or(value["rel"].as_str()).unwrap_or_default().to_owned();
        Self { rel, size: value["size"].as_u64().unwrap_or(0) }
    }
}

/// A sum that the agent's claims and a damaged ledger cannot overflow.
pub fn total(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::saturating_add)
}

fn bytes(files: &[Removed]) -> u64 {
    total(files.iter().map(|file| file.size))
}

fn cut<T>(list: &mut Vec<T>, length: usize) -> Vec<T> {
    list.split_off(list.len().min(length))
}

/// ISO 8601, from that or from milliseconds.
fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let from_millis = value.as_i64().and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok());
    Ok(from_millis.map_or_else(|| value.as_str().unwrap_or_default().to_owned(), |time| format!("{time:.3}")))
}
