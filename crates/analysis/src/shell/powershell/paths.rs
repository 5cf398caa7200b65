//! From the paths that cmdlets are given to places.

use super::binding::Call;
use super::statements::is_stop;
use super::syntax::Stop;
use super::value::{Item, Value};
use super::{Flow, PowerShell};
use crate::model::{DoubtKind, HOLE, Status, Word};
use crate::world::windows::Wildcard;
use crate::world::{Kind, Links, Place};

/// Drives that live and die with the session.
const SESSION_DRIVES: [&str; 4] = ["env", "variable", "function", "alias"];

/// This many are still looked up once time has run out, as one of them could be a wipe.
const MAX_LATE_TARGETS: usize = 1000;

/// One of the items that a cmdlet acts on.
pub struct Target {
    pub place: Place,
    pub certain: bool,
    /// It was found by a wildcard.
    pub matched: bool,
    /// It came down the pipeline as an object, and so existed then.
    pub piped: bool,
}

/// `-Include`, `-Exclude` and `-Filter`.
pub struct Selection {
    pub include: Vec<Wildcard>,
    pub exclude: Vec<Wildcard>,
    pub filter: Option<Wildcard>,
}

impl Selection {
    pub fn of(call: &Call) -> Self {
        let patterns =
            |name: &str| call.elements(name).into_iter().map(|value| value.text()).filter(|text| !text.is_empty());
        let widest = |text: Word| text.replace(HOLE, "*");
        Self {
            include: patterns("include").map(|text| Wildcard::powershell(&widest(text))).collect(),
            exclude: patterns("exclude").map(|text| Wildcard::powershell(&text)).collect(),
            filter: patterns("filter").next().map(|text| Wildcard::dos(&widest(text))),
        }
    }

    pub fn has_lists(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    pub fn excludes(&self, place: &Place) -> bool {
        place.name().is_known() && self.exclude.iter().any(|wildcard| wildcard.matches(&place.name()))
    }

    pub fn accepts(&self, place: &Place) -> bool {
        let name = place.name();
        let included = self.include.is_empty() || self.include.iter().any(|wildcard| wildcard.matches(&name));
        let filtered = self.filter.as_ref().is_none_or(|wildcard| wildcard.matches(&name));
        !name.is_known() || (included && filtered && !self.excludes(place))
    }
}

/// The name of a drive that is no letter, such as `hklm` or `env`.
fn provider_drive(path: &str) -> Option<String> {
    let (drive, _) = path.split_once(':')?;
    let drive = drive.rsplit('\\').next().filter(|_| path.contains("::")).unwrap_or(drive);
    (drive.len() > 1 && drive.chars().all(|letter| letter.is_ascii_alphanumeric())).then(|| drive.to_lowercase())
}

impl PowerShell<'_, '_> {
    pub(super) fn expand_home(&self, text: &str) -> String {
        match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => self.state.process.home().0 + rest,
            None => text.to_owned(),
        }
    }

    pub(super) fn temp_directory(&self) -> Word {
        let from_environment = ["TMPDIR", "TMP", "TEMP"].iter().find_map(|name| self.state.process.env.get(name));
        from_environment.unwrap_or_else(|| std::env::temp_dir().as_path().into())
    }

    /// A path without wildcards gives its place, whether or not anything is there.
    pub(super) fn places(&mut self, text: &str, literal: bool) -> Vec<Place> {
        let text = match provider_drive(text).as_deref() {
            None => self.expand_home(text),
            Some("filesystem") => text.split_once("::").map_or(text, |(_, path)| path).to_owned(),
            Some("temp") => format!("{}/{}", self.temp_directory().as_str(), &text["temp:".len()..]),
            Some(_) => return vec![Place { path: text.into(), kind: Kind::Unknown }],
        };
        let system = self.system;
        let process = &self.state.process;
        if literal {
            vec![system.find(self.world, process, &text, Links::Keep)]
        } else {
            system.expand(self.world, process, &text, Wildcard::powershell)
        }
    }

    pub(super) fn place(&mut self, text: &str, links: Links) -> Place {
        let place = self.places(text, true).remove(0);
        if links == Links::Follow { self.world.follow(&place) } else { place }
    }

    /// For a cmdlet that writes one file, and fails when a wildcard matches none or several.
    pub(super) fn one_place(&mut self, text: &str, literal: bool, links: Links) -> Flow<Place> {
        match self.places(text, literal).as_slice() {
            [place] => Ok(if links == Links::Follow { self.world.follow(place) } else { place.clone() }),
            _ => Err(Stop::Error),
        }
    }

    /// What is at a place now.
    pub(super) fn refresh(&mut self, place: &Place) -> Place {
        if matches!(place.kind, Kind::Unknown | Kind::Special) {
            place.clone()
        } else {
            self.world.at(&place.path, Links::Keep)
        }
    }

    pub(super) fn is_hidden(&self, place: &Place) -> bool {
        self.system.is_hidden(self.world, place)
    }

    /// The items of `-Path`, `-LiteralPath` or the pipeline. A wildcard finds hidden ones only with `-Force`.
    pub(super) fn targets(&mut self, call: &Call) -> Flow<Vec<Target>> {
        let named = call.get("literalpath").or(call.get("path"));
        let values = named.map(Value::elements).or_else(|| call.input.clone()).ok_or(Stop::Error)?;
        if named.is_some_and(|named| *named == Value::Null) || (named.is_some() && values.contains(&Value::Null)) {
            return Err(Stop::Error);
        }
        let mut targets = Vec::new();
        for value in values.iter().flat_map(Value::elements) {
            if targets.len() > MAX_LATE_TARGETS && self.world.disk.out_of_time() && !self.world.step() {
                break;
            }
            let value = value.entry("path").or(value.entry("pspath")).unwrap_or(&value);
            if let Value::Item(item) = value {
                let Item { place, certain } = item.as_ref();
                targets.push(Target { place: self.refresh(place), certain: *certain, matched: false, piped: true });
                continue;
            }
            let text = value.text();
            let literal = call.get("literalpath").is_some();
            if text.is_empty() {
                return Err(Stop::Error);
            }
            let matched = !literal && Wildcard::powershell(&text).literal().is_none();
            let mut places = self.places(&text, literal);
            places.retain(|place| !matched || call.may_have("force") || call.has("hidden") || !self.is_hidden(place));
            targets.extend(places.into_iter().map(|place| Target { place, certain: true, matched, piped: false }));
        }
        Ok(targets)
    }

    /// An error after which the cmdlet goes on, unless it was told to stop.
    pub(super) fn fail(&mut self, call: &Call) -> Flow {
        self.status = Status::Failure;
        let action = call.get("erroraction").cloned().unwrap_or_else(|| self.variable("erroractionpreference"));
        if is_stop(&action) { Err(Stop::Throw) } else { Ok(()) }
    }

    pub(super) fn report(&mut self, call: &Call, status: Status) -> Flow {
        self.surprises += usize::from(status == Status::Unknown);
        self.status = self.status.and(status);
        if status == Status::Failure { self.fail(call) } else { Ok(()) }
    }

    /// Deals with a change to something that is no file, and says whether it was that.
    pub(super) fn changes_provider(&mut self, place: &Place, deletes: bool) -> bool {
        let path = place.word();
        let Some(drive) = provider_drive(&path) else { return false };
        if let Some((_, name)) = path.split_once(':').filter(|_| SESSION_DRIVES.contains(&drive.as_str())) {
            let name = name.trim_start_matches(['/', '\\']);
            let value = if deletes { Value::Null } else { Value::unknown() };
            match drive.as_str() {
                "env" => drop(self.assign(&format!("env:{name}"), value)),
                "variable" => drop(self.assign(&name.to_lowercase(), value)),
                _ => {}
            }
        } else if deletes {
            let path = base::messages::one_line(&path.to_string());
            self.world.doubt(DoubtKind::Device, text!(windows::deletes_setting, path = path));
        } else {
            self.world.may_write();
        }
        true
    }
}
