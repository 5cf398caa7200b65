//! Calls as the turns that they belong to, and taking whole turns back.

use jiff::Timestamp;
use rusqlite::params_from_iter;
use serde::Serialize;

use super::index::{self, Index};
use super::{Author, Call, Error, Id, Inherited, Obstacle, Origin, Query, Record, Result, Rollback, Selection, Vault};

/// The condition for what an agent did. What a person takes back has no turn.
const BY_AGENT: &str = "family IS NOT NULL AND (turn IS NOT NULL OR origin ->> 'of' IS NULL)";
/// Stands for the tool in the record of what the breaker gave back.
pub const BREAKER: &str = "breaker";

/// The calls that changed something between one prompt and the next, those of subagents included.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    /// That of its first call.
    pub id: Id,
    pub session: String,
    pub number: Option<u32>,
    pub prompt: Option<String>,
    pub time: Timestamp,
    /// Oldest first, and never empty.
    pub calls: Vec<Record>,
    /// A rewind of it that has not been redone. It may have left conflicts.
    pub rewound_by: Option<Id>,
    /// It did leave some.
    pub rewound_in_part: bool,
}

/// The turns that a rewind takes back, newest first, and how.
pub struct Rewind {
    pub turns: Vec<Turn>,
    pub plan: Rollback,
}

/// A rewind that has not been redone.
struct StandingRewind {
    id: Id,
    /// The first call that it took back.
    from: Id,
    /// The turns that it could reach.
    conversation: Vec<Inherited>,
    left_conflicts: bool,
}

impl Vault {
    /// Newest first. `query.limit` counts turns, and `query.before` is a turn's id. With `query.lost`, those with a loss.
    pub fn turns(&self, query: &Query) -> Result<Vec<Turn>> {
        let index = self.index()?;
        let rewinds = standing_rewinds(&index)?;
        keys(&index, query)?.into_iter().map(|key| read_turn(&index, key, &rewinds)).collect()
    }

    /// How many [`Vault::turns`] would give without a limit.
    pub fn count_turns(&self, query: &Query) -> Result<usize> {
        Ok(keys(&self.index()?, &Query { limit: None, ..*query })?.len())
    }

    /// `None` if it changed nothing.
    pub fn turn(&self, session: &str, number: Option<u32>) -> Result<Option<Turn>> {
        let index = self.index()?;
        let key = TurnKey { session: session.to_owned(), number };
        if key.calls(&index)?.is_empty() {
            return Ok(None);
        }
        read_turn(&index, key, &standing_rewinds(&index)?).map(Some)
    }

    /// Takes back the last `count` turns of a session whose changes still stand, or as many as there are.
    pub fn plan_rewind(&self, session: &str, count: u32, selection: &Selection) -> Result<Option<Rewind>> {
        let index = self.index()?;
        let rewinds = standing_rewinds(&index)?;
        let mut chosen: Vec<Rewind> = Vec::new();
        for key in keys(&index, &Query { session: Some(session), ..Query::default() })? {
            let turn = read_turn(&index, key, &rewinds)?;
            // Force finishes a rewind that left conflicts, and must not pass on to the turn before it.
            if turn.rewound_by.is_some() && !(selection.force && turn.rewound_in_part) {
                continue;
            }
            let alone = self.rewind_of(&index, vec![turn], selection)?;
            if alone.plan.is_of_note() {
                chosen.push(alone);
            }
            if chosen.len() >= count as usize {
                break;
            }
        }
        if chosen.len() <= 1 {
            return Ok(chosen.pop());
        }
        self.rewind_of(&index, chosen.into_iter().flat_map(|alone| alone.turns).collect(), selection).map(Some)
    }

    /// Takes back the turn that has the call `id`, and every later turn of its session.
    pub fn plan_rewind_to(&self, id: Id, selection: &Selection) -> Result<Rewind> {
        self.plan_rewind_among(&Query { session: self.record(id)?.call.family(), ..Query::default() }, id, selection)
    }

    /// Takes back the turn that has the call `id`, and every later one among these.
    pub fn plan_rewind_among(&self, among: &Query, id: Id, selection: &Selection) -> Result<Rewind> {
        let index = self.index()?;
        let record = index.record(id)?;
        let session = record.call.family().filter(|_| record.is_by_agent()).ok_or(Error::NoTurn(id))?;
        let target = TurnKey { session: session.to_owned(), number: record.call.turn };
        let mut keys = keys(&index, among)?;
        keys.truncate(keys.iter().position(|key| *key == target).ok_or(Error::NoTurn(id))? + 1);
        let rewinds = standing_rewinds(&index)?;
        let mut turns = keys.into_iter().map(|key| read_turn(&index, key, &rewinds)).collect::<Result<Vec<_>>>()?;
        let of_target = turns.last().and_then(|turn| turn.rewound_by);
        turns.retain(|turn| selection.force || turn.rewound_by.is_none() || turn.rewound_by == of_target);
        self.rewind_of(&index, turns, selection)
    }

    /// What a redo reverses: the latest undo or rewind among these that has not been reversed, and was no redo itself.
    pub fn latest_take_back(&self, among: &Query) -> Result<Option<Record>> {
        let index = self.index()?;
        let (condition, values) = Query { changed: true, ..*among }.condition();
        let choice = format!("{condition} AND origin ->> 'kind' IN ('undo', 'rewind') ORDER BY id DESC");
        for record in index.records(&choice, params_from_iter(values))? {
            let is_redo = match record.origin {
                Origin::Undo(id) => index.records("id = ?", [id])?.iter().any(|undone| undone.origin.gives_back()),
                _ => false,
            };
            if !is_redo && record.call.tool.as_deref() != Some(BREAKER) && stands(&index, record.id)? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    fn rewind_of(&self, index: &Index, turns: Vec<Turn>, selection: &Selection) -> Result<Rewind> {
        let records: Vec<&Record> = turns.iter().rev().flat_map(|turn| &turn.calls).collect();
        let first = turns.iter().map(|turn| turn.id).min().expect("a rewind has a turn");
        let plan = self.plan_reversal(index, Origin::Rewind(first), &records, selection)?;
        Ok(Rewind { turns, plan })
    }
}

impl Rollback {
    /// Whether there is anything of the agent's to take back, or to say why it cannot be.
    fn is_of_note(&self) -> bool {
        self.steps.iter().any(|step| step.about.is_some() || !step.is_bookkeeping())
            || self.skipped.iter().any(|skipped| skipped.obstacle != Obstacle::Foreign(Author::Person))
    }
}

#[derive(PartialEq, Eq)]
struct TurnKey {
    session: String,
    number: Option<u32>,
}

impl TurnKey {
    fn calls(&self, index: &Index) -> Result<Vec<Record>> {
        let choice = format!("family = ? AND turn IS ? AND entries > 0 AND {BY_AGENT} ORDER BY id");
        index.records(&choice, (&self.session, self.number))
    }
}

fn keys(index: &Index, query: &Query) -> Result<Vec<TurnKey>> {
    let (condition, values) = Query { changed: true, lost: false, before: None, ..*query }.condition();
    let before = query.before.unwrap_or(Id::MAX);
    let limit = query.limit.map_or(-1, i64::from);
    let select = format!(
        "SELECT family, turn FROM checkpoints WHERE {condition} AND {BY_AGENT} GROUP BY family, turn
        HAVING min(id) < {before} AND max(loss) >= {} ORDER BY min(id) DESC LIMIT {limit}",
        query.lost
    );
    index.rows(&select, params_from_iter(values), |row| {
        Ok(TurnKey { session: row.get("family")?, number: row.get("turn")? })
    })
}

fn read_turn(index: &Index, key: TurnKey, rewinds: &[StandingRewind]) -> Result<Turn> {
    let calls = key.calls(index)?;
    // Retention may have run since the key was read.
    let (first, last) = calls.first().zip(calls.last()).ok_or(Error::Busy)?;
    let has_it = |turns: &Inherited| turns.session == key.session && key.number <= Some(turns.through);
    let covers = |rewind: &&StandingRewind| {
        rewind.conversation.iter().any(has_it) && rewind.from <= first.id && last.id < rewind.id
    };
    let rewind = rewinds.iter().find(covers);
    Ok(Turn {
        id: first.id,
        time: first.time,
        prompt: calls.iter().find_map(|record| record.call.prompt.clone()),
        rewound_by: rewind.map(|rewind| rewind.id),
        rewound_in_part: rewind.is_some_and(|rewind| rewind.left_conflicts),
        session: key.session,
        number: key.number,
        calls,
    })
}

/// Newest first. One that was cut off does not count, so that typing it again finishes it.
fn standing_rewinds(index: &Index) -> Result<Vec<StandingRewind>> {
    let query = r#"SELECT rewind.id, rewind.call, first.id AS first, first.family,
            rewind.undoes IS NULL AS left_conflicts
        FROM checkpoints rewind CROSS JOIN checkpoints first ON first.id = rewind.origin ->> 'of'
        WHERE rewind.origin GLOB '{"kind":"rewind"*' AND rewind.entries > 0
            AND rewind.receipt ->> 'interrupted' IS NOT 1 ORDER BY +rewind.id DESC"#;
    let rewinds = index.rows(query, [], |row| {
        let call: Call = index::get_json(row, "call")?;
        let session = if call.inherited.is_empty() { row.get("family")? } else { call.family().map(str::to_owned) };
        let own_turns = session.map(|session| Inherited { session, through: u32::MAX });
        Ok(StandingRewind {
            id: row.get("id")?,
            from: row.get("first")?,
            conversation: call.inherited.into_iter().chain(own_turns).collect(),
            left_conflicts: row.get("left_conflicts")?,
        })
    })?;
    let mut standing = Vec::new();
    for rewind in rewinds {
        if stands(index, rewind.id)? {
            standing.push(rewind);
        }
    }
    Ok(standing)
}

/// Whether no undo of it is in force. An undo that was undone is not.
fn stands(index: &Index, id: Id) -> Result<bool> {
    let query = "SELECT id FROM checkpoints WHERE origin = ? AND entries > 0 AND receipt ->> 'interrupted' IS NOT 1";
    for undo in index.rows(query, [index::json(&Origin::Undo(id))], |row| row.get("id"))? {
        if stands(index, undo)? {
            return Ok(false);
        }
    }
    Ok(true)
}
