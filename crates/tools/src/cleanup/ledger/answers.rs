//! The figures drawn from the ledger. `docs/ledger.md` describes their fields.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{Event, Kind, Verify, total};

const RECENT_ROWS: usize = 20;

/// Sums over some events, which are oldest first.
struct Sums<'a>(Vec<&'a Event>);

/// The figures of one session, or of all. `bySession` always has every session.
pub fn summary(events: &[Event], session: Option<&str>) -> Value {
    let sums = Sums::of_session(events, session);
    let verified = sums.checked(|_| 1);
    let by_session = by_session(events);
    json!({
        "scope": if session.is_some() { "session" } else { "all" },
        "sid": session,
        "events": sums.0.len(),
        "gates": sums.gates(),
        "autoRounds": sums.all(|event| u64::from(event.kind == Kind::Auto)),
        "reportedTemps": sums.all(Event::temps_count),
        "reportedBackups": sums.all(Event::backups_count),
        "reported": sums.reported(),
        "reportedBytes": sums.reported_bytes(),
        "pruned": sums.pruned(),
        "verifiedEvents": verified,
        "unverifiedEvents": sums.0.len() as u64 - verified,
        "cleaned": sums.cleaned(),
        "remaining": sums.remaining(),
        "unknown": sums.checked(|verify| verify.unknown),
        "compliance": sums.compliance(),
        "cleanedBytes": sums.cleaned_bytes(),
        "remainingBytes": sums.checked(|verify| verify.remaining_bytes),
        "preCleaned": sums.all(Event::pre_cleaned_count),
        "preCleanedBytes": sums.all(Event::pre_cleaned_bytes),
        "removed": sums.removed(),
        "freedBytes": sums.freed_bytes(),
        "sessions": by_session.len(),
        "sessionCount": by_session.len(),
        "bySession": by_session,
        "recent": recent(&sums.0),
    })
}

/// What to show at the end of a turn: its own entry, and that of the notice that it answered. Null if it has neither.
pub fn turn_record(events: &[Event], session: &str, turn: u32) -> Value {
    let mut sums = Sums::of_session(events, Some(session));
    sums.0.retain(|event| event.turn == turn || event.verify_at_turn == turn);
    let rank = |event: &&&Event| (event.kind == Kind::Gate, event.turn == turn);
    let Some(&event) = sums.0.iter().max_by_key(rank) else { return Value::Null };
    sums.0.retain(|other| other.turn == turn || other.turn == event.turn);
    json!({
        "sid": session,
        "turn": event.turn,
        "verifyAtTurn": event.verify_at_turn,
        "kind": event.kind,
        "steerMode": event.steer_mode,
        "own": event.turn == turn,
        "carried": event.turn != turn,
        "verified": event.verify.is_some(),
        "temps": sums.all(Event::temps_count),
        "backups": sums.all(Event::backups_count),
        "pruned": sums.pruned(),
        "cleaned": sums.cleaned(),
        "remaining": sums.remaining(),
        "unknown": sums.checked(|verify| verify.unknown),
        "cleanedBytes": sums.cleaned_bytes(),
        "remainingBytes": sums.checked(|verify| verify.remaining_bytes),
        "preCleaned": sums.all(Event::pre_cleaned_count),
        "preCleanedBytes": sums.all(Event::pre_cleaned_bytes),
        "freedBytes": sums.freed_bytes(),
    })
}

/// Compliance over time: a row for each day in `zone` that has an event, oldest first.
pub fn by_day(events: &[Event], session: Option<&str>, zone: &TimeZone) -> Value {
    let mut days: BTreeMap<_, Vec<&Event>> = BTreeMap::new();
    for event in Sums::of_session(events, session).0 {
        if let Ok(time) = event.at.parse::<Timestamp>() {
            days.entry(zone.to_datetime(time).date()).or_default().push(event);
        }
    }
    let row = |(day, events)| {
        let sums = Sums(events);
        json!({
            "day": day,
            "gates": sums.gates(),
            "reported": sums.reported(),
            "cleaned": sums.cleaned(),
            "remaining": sums.remaining(),
            "complied": sums.all(Event::complied_count),
            "compliance": sums.compliance(),
            "freedBytes": sums.freed_bytes(),
        })
    };
    days.into_iter().map(row).collect()
}

fn by_session(events: &[Event]) -> Vec<Value> {
    let mut groups: HashMap<&str, Vec<&Event>> = HashMap::new();
    events.iter().for_each(|event| groups.entry(&event.sid).or_default().push(event));
    let row = |latest: &Event| {
        let sums = Sums(groups.remove(latest.sid.as_str())?);
        Some(json!({
            "sid": latest.sid,
            "lastAt": latest.at,
            "gates": sums.gates(),
            "reported": sums.reported(),
            "cleaned": sums.cleaned(),
            "remaining": sums.remaining(),
            "removed": sums.removed(),
            "reportedBytes": sums.reported_bytes(),
            "cleanedBytes": sums.cleaned_bytes(),
            "preCleanedBytes": sums.all(Event::pre_cleaned_bytes),
        }))
    };
    events.iter().rev().filter_map(row).collect()
}

fn recent(events: &[&Event]) -> Vec<Value> {
    let gates: HashSet<_> =
        events.iter().filter(|one| one.kind == Kind::Gate).map(|one| (&one.sid, one.turn)).collect();
    let mut shown = HashSet::new();
    let stands_for_turn = |event: &&&Event| {
        (event.kind == Kind::Gate || !gates.contains(&(&event.sid, event.turn)))
            && shown.insert((event.sid.clone(), event.turn))
    };
    let outcome = |verify: &Verify| {
        json!({
            "cleaned": verify.cleaned,
            "remaining": verify.remaining,
            "unknown": verify.unknown,
            "cleanedBytes": verify.cleaned_bytes,
            "remainingBytes": verify.remaining_bytes,
        })
    };
    let row = |event: &&Event| {
        json!({
            "at": event.at,
            "sid": event.sid,
            "turn": event.turn,
            "verifyAtTurn": event.verify_at_turn,
            "kind": event.kind,
            "steerMode": event.steer_mode,
            "temps": event.temps_count(),
            "backups": event.backups_count(),
            "pruned": event.pruned.len(),
            "preCleaned": event.pre_cleaned_count(),
            "preCleanedBytes": event.pre_cleaned_bytes(),
            "cleanedBytes": event.verify.as_ref().map_or(0, |verify| verify.cleaned_bytes),
            "verify": event.verify.as_ref().map(outcome),
        })
    };
    events.iter().rev().filter(stands_for_turn).take(RECENT_ROWS).map(row).collect()
}

impl<'a> Sums<'a> {
    fn of_session(events: &'a [Event], session: Option<&str>) -> Self {
        Self(events.iter().filter(|event| session.is_none_or(|session| event.sid == session)).collect())
    }

    fn all(&self, figure: impl Fn(&Event) -> u64) -> u64 {
        total(self.0.iter().copied().map(figure))
    }

    fn checked(&self, figure: impl Fn(&Verify) -> u64) -> u64 {
        self.all(|event| event.verify.as_ref().map_or(0, &figure))
    }

    fn gates(&self) -> u64 {
        self.all(|event| u64::from(event.kind == Kind::Gate))
    }

    fn reported(&self) -> u64 {
        self.all(Event::temps_count).saturating_add(self.all(Event::backups_count))
    }

    fn reported_bytes(&self) -> u64 {
        self.all(|event| total(event.sizes.values().copied()))
    }

    fn pruned(&self) -> u64 {
        self.all(|event| event.pruned.len() as u64)
    }

    fn cleaned(&self) -> u64 {
        self.checked(|verify| verify.cleaned)
    }

    /// The files that [`Self::freed_bytes`] is about.
    fn removed(&self) -> u64 {
        self.cleaned().saturating_add(self.all(Event::pre_cleaned_count))
    }

    fn remaining(&self) -> u64 {
        self.checked(|verify| verify.remaining)
    }

    fn cleaned_bytes(&self) -> u64 {
        self.checked(|verify| verify.cleaned_bytes)
    }

    fn freed_bytes(&self) -> u64 {
        self.cleaned_bytes().saturating_add(self.all(Event::pre_cleaned_bytes))
    }

    fn compliance(&self) -> Option<f64> {
        let complied = self.all(Event::complied_count) as f64;
        let remaining = self.remaining() as f64;
        (complied + remaining > 0.0).then(|| complied / (complied + remaining))
    }
}
