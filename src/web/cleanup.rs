//! The figures of the cleanup ledger, and the news for the badge at the end of a turn.

use std::collections::{BTreeMap, BTreeSet};

use base::messages::Text;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::json;
use tools::cleanup::Config;
use tools::cleanup::ledger::{Event, Ledger, answers};

use super::{Answer, Asker};

/// The query of dsh-turn-cleanup's `GET /turn-cleanup/stats`.
#[derive(Deserialize)]
pub struct StatsQuery {
    scope: Option<String>,
    sid: Option<String>,
    turn: Option<u32>,
}

fn events(ledger: &Ledger) -> Result<Vec<Event>, Text> {
    ledger.events().map_err(|cause| text!(web::ledger_unreadable, cause = cause))
}

impl Asker<'_> {
    pub(super) fn cleanup_stats(&self, StatsQuery { scope, sid, turn }: &StatsQuery) -> Answer {
        let events = events(self.host.ledger.as_ref().ok_or_else(|| text!(cleanup::stats_off))?)?;
        let session = || sid.as_deref().ok_or_else(|| text!(web::no_sid));
        Ok(match (turn, scope.as_deref()) {
            (Some(turn), _) => answers::turn_record(&events, session()?, *turn),
            (None, Some("session")) => answers::summary(&events, Some(session()?)),
            (None, _) => answers::summary(&events, None),
        })
    }

    pub(super) fn cleanup_page(&self, session: Option<&str>) -> Answer {
        let off = match self.config_in_force::<Config>() {
            None => Some(text!(web::cleanup_row_off)),
            Some(config) if !config.stats => Some(text!(web::cleanup_stats_off)),
            Some(config) => (!config.enabled).then(|| text!(web::cleanup_switched_off)),
        };
        let figures = self.host.ledger.as_ref().map(events).transpose()?.map(|events| {
            let days = answers::by_day(&events, session, &TimeZone::system());
            json!({ "summary": answers::summary(&events, session), "days": days })
        });
        Ok(json!({ "off": off.map(|reason| self.say(reason)), "figures": figures }))
    }

    /// The turns of a conversation that have something to say, inherited ones too.
    pub(super) fn turns(&self, session: &str) -> Answer {
        let owner = |turn: u32| self.owner_of_turn(session, turn);
        let mut events = self.host.ledger.as_ref().map(events).transpose()?.unwrap_or_default();
        events.retain(|event| event.sid == owner(event.turn));
        let turns: BTreeSet<u32> = events.iter().flat_map(|event| [event.turn, event.verify_at_turn]).collect();
        let news = |turn| (turn, json!({ "cleanup": answers::turn_record(&events, owner(turn), turn) }));
        Ok(json!(turns.into_iter().map(news).collect::<BTreeMap<_, _>>()))
    }
}
