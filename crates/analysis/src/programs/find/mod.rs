//! `find`: walks the world and acts on what its expression selects. A test that cannot be told counts as passed.

mod expression;

use std::cmp::Ordering;
use std::time::SystemTime;

use expression::{Expression, Parser};

use super::inspect::basename;
use crate::model::{Content, HOLE, Invocation, MAX_NESTING, Outcome, Output, Status, Word};
use crate::world::{Kind, Links, Place, World};

/// The unit of a `-size` that names none.
const BLOCK_BYTES: u64 = 512;

/// Words that select nothing by name, age or size.
const UNSELECTIVE: &[&str] =
    &["-type", "-mindepth", "-maxdepth", "-depth", "-delete", "-print", "-print0", "-xdev", "-mount"];
const PRINTS: &[&str] = &["-print", "-print0", "-printf", "-ls"];
const WRITES: &[&str] = &["-delete", "-fprint", "-fprint0", "-fls"];

struct Search<'a> {
    call: &'a Invocation,
    expression: &'a Expression,
    follows: bool,
    depths: std::ops::RangeInclusive<usize>,
    children_first: bool,
    prints_by_default: bool,
    /// The folders being walked, to notice a loop of links.
    trail: Vec<std::path::PathBuf>,
    pruned: bool,
    batches: Vec<(&'a [Word], Vec<Word>)>,
    stdout: Content,
    status: Status,
}

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let words = (program == "find").then(|| call.args())?;
    let (flags, words) =
        words.split_at(words.iter().take_while(|word| matches!(word.as_str(), "-L" | "-H" | "-P" | "-E")).count());
    let (starts, words) = words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
    let Some(expression) = Parser::parse(words) else {
        if words.iter().filter(|word| word.as_str() == "(").count() >= MAX_NESTING {
            world.doubt_too_nested();
        }
        return Some(Outcome::unknown());
    };
    let leaves = expression.leaves();
    let has = |names: &[&str]| names.iter().any(|name| expression.option(name).is_some());
    let runs = leaves.iter().any(|leaf| matches!(leaf, Expression::Run { .. }));
    if !runs && !has(WRITES) && call.output != Output::Read {
        return Some(Outcome::unknown().read_only());
    }

    if has(&["-fprint", "-fprint0", "-fls"]) {
        world.may_write();
    }
    let depth = |name| expression.option(name).and_then(|depth| depth.parse().ok());
    let flag = |name: &str| flags.iter().any(|flag| flag.as_str() == name);
    let mut search = Search {
        call,
        expression: &expression,
        follows: flag("-L") || has(&["-follow"]),
        depths: depth("-mindepth").unwrap_or(0)..=depth("-maxdepth").unwrap_or(usize::MAX),
        children_first: has(&["-depth", "-delete"]),
        prints_by_default: !runs && !has(WRITES) && !has(PRINTS),
        trail: Vec::new(),
        pruned: false,
        batches: Vec::new(),
        stdout: Content::default(),
        status: Status::Success,
    };
    let unselective = leaves.iter().all(|leaf| match leaf {
        Expression::Other(name, value) => {
            UNSELECTIVE.contains(&name.as_str()) && (name.as_str() != "-type" || value.as_str() == "f")
        }
        other => matches!(other, Expression::Run { .. }),
    });
    let removes = has(&["-delete"])
        || leaves.iter().any(|leaf| matches!(leaf, Expression::Run { words, .. } if matches!(words[0].as_str(), "rm" | "shred" | "unlink")));
    for start in if starts.is_empty() { vec![".".into()] } else { starts.to_vec() } {
        let place =
            world.find(&call.process, &start, if search.follows || flag("-H") { Links::Follow } else { Links::Keep });
        match (unselective, removes && !has(&["-maxdepth"])) {
            (true, true) => world.note_emptied(&place),
            (true, false) => world.note_sweep(&place),
            _ => {}
        }
        match place.exists() {
            Some(false) => search.status = Status::Failure,
            _ => search.visit(world, &place, &start),
        }
    }
    let calls = std::mem::take(&mut search.batches)
        .into_iter()
        .map(|(words, names)| call.with_words([&words[..words.len() - 1], &names].concat()));
    let batched = super::run_each(world, calls);
    search.stdout.append(batched.stdout);
    Some(Outcome::printing(search.status.and(batched.status), search.stdout).read_only())
}

impl<'a> Search<'a> {
    /// `name` is the path as find spells it.
    fn visit(&mut self, world: &mut World, place: &Place, name: &Word) {
        let depth = self.trail.len();
        let applies = depth >= *self.depths.start() || place.kind == Kind::Unknown;
        self.pruned = false;
        if applies && !self.children_first {
            self.apply(world, place, name);
        }
        let dir = if self.follows { world.follow(place) } else { place.clone() };
        if dir.kind == Kind::Dir && !self.pruned && depth < *self.depths.end() && !self.trail.contains(&dir.path) {
            let within_limits = depth < MAX_NESTING && !world.disk.out_of_time();
            let unlisted = || vec![Place { path: dir.path.join(HOLE.to_string()), kind: Kind::Unknown }];
            self.trail.push(dir.path.clone());
            for child in within_limits.then(|| world.children(&dir)).flatten().unwrap_or_else(unlisted) {
                let slash = if name.ends_with('/') { "" } else { "/" };
                let leaf = child.name().replace(char::REPLACEMENT_CHARACTER, &HOLE.to_string());
                self.visit(world, &child, &format!("{}{slash}{leaf}", name.as_str()).into());
            }
            self.trail.pop();
        }
        if applies && self.children_first {
            self.apply(world, place, name);
        }
    }

    fn apply(&mut self, world: &mut World, place: &Place, name: &Word) {
        // An unknown place stands for everything below it too.
        let name = if place.kind == Kind::Unknown && name.is_known() {
            &format!("{}/{HOLE}", name.as_str()).into()
        } else {
            name
        };
        if self.evaluate(world, self.expression, place, name) != Status::Failure && self.prints_by_default {
            self.print(format!("{}\n", name.as_str()));
        }
    }

    fn print(&mut self, text: String) {
        if self.call.output != Output::Ignored {
            self.stdout.append(text.into());
        }
    }

    fn evaluate(&mut self, world: &mut World, expression: &'a Expression, place: &Place, name: &Word) -> Status {
        match expression {
            Expression::All(parts) => parts.iter().fold(Status::Success, |all, part| {
                if all == Status::Failure { all } else { all.and(self.evaluate(world, part, place, name)) }
            }),
            Expression::Any(parts) => parts.iter().fold(Status::Failure, |any, part| {
                if any == Status::Success { any } else { any.or(self.evaluate(world, part, place, name)) }
            }),
            Expression::Not(inner) => !self.evaluate(world, inner, place, name),
            Expression::Name { pattern, whole_path } => {
                let subject = if *whole_path { name.clone() } else { basename(name, "") };
                pattern.as_ref().zip(subject.known()).map(|(pattern, subject)| pattern.matches(subject)).into()
            }
            Expression::Run { words, batched: true, in_folder: false } => {
                match self.batches.iter_mut().find(|(known, _)| std::ptr::eq(*known, words.as_slice())) {
                    Some((_, names)) => names.push(name.clone()),
                    None => self.batches.push((words, vec![name.clone()])),
                }
                Status::Success
            }
            Expression::Run { words, in_folder, .. } => {
                let spelt = if *in_folder { format!("./{}", basename(name, "").as_str()) } else { name.0.clone() };
                let mut inner =
                    self.call.with_words(words.iter().map(|word| word.replace("{}", &spelt).into()).collect());
                if let Some(folder) = place.path.parent().filter(|_| *in_folder) {
                    inner.process.cwd = folder.to_owned();
                }
                let outcome = super::run_each(world, [inner]);
                self.stdout.append(outcome.stdout);
                outcome.status
            }
            Expression::Other(option, value) => self
                .act(world, option, value, place, name)
                .unwrap_or_else(|| self.test(world, option, value, place, name).into()),
        }
    }

    fn act(&mut self, world: &mut World, action: &str, value: &Word, place: &Place, name: &Word) -> Option<Status> {
        match action {
            "-print" => self.print(format!("{}\n", name.as_str())),
            "-print0" => self.print(format!("{}\0", name.as_str())),
            "-printf" => {
                let text = crate::model::escapes::decode(value).replace("%p", name).replace("%f", &basename(name, ""));
                self.print(if text.contains('%') { format!("{HOLE}\n") } else { text });
            }
            "-ls" => self.print(format!("{HOLE}\n")),
            "-prune" => self.pruned = place.kind != Kind::Unknown,
            "-delete" if place.kind == Kind::Dir => return Some(world.remove_empty_dir(place)),
            "-delete" => return Some(world.remove(place)),
            "-fprint" | "-fprint0" | "-fls" => {
                let file = world.find(&self.call.process, value, Links::Follow);
                world.write(&file, Content::unknown());
            }
            "-maxdepth" | "-mindepth" | "-depth" | "-xdev" | "-mount" | "-follow" | "-regextype" | "-daystart"
            | "-noleaf" | "-true" => {}
            _ => return None,
        }
        Some(Status::Success)
    }

    fn test(&self, world: &mut World, test: &str, value: &Word, place: &Place, name: &Word) -> Option<bool> {
        place.exists()?;
        let target = if self.follows != (test == "-xtype") { world.follow(place) } else { place.clone() };
        let place = if target.exists() == Some(true) { &target } else { place };
        let age = |world: &World| {
            Some(SystemTime::now().duration_since(world.modified(place)?).unwrap_or_default().as_secs())
        };
        match test {
            "-false" => Some(false),
            "-type" | "-xtype" => Some(value.known()?.contains(match place.kind {
                Kind::File => 'f',
                Kind::Dir => 'd',
                Kind::Link => 'l',
                _ => return None,
            })),
            "-empty" if place.kind == Kind::Dir => Some(world.children(place)?.is_empty()),
            "-empty" => Some(place.kind == Kind::File && world.size(place)? == 0),
            "-mtime" => compare(value, age(world)? / 86_400),
            "-mmin" => compare(value, age(world)?.div_ceil(60)),
            "-size" => {
                let unit = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)]
                    .into_iter()
                    .find(|(letter, _)| value.ends_with(*letter));
                compare(
                    value.trim_end_matches(char::is_alphabetic),
                    world.size(place)?.div_ceil(unit.map_or(BLOCK_BYTES, |(_, bytes)| bytes)),
                )
            }
            "-newer" => {
                let other = world.find(&self.call.process, value, Links::Follow);
                Some(world.modified(place)? > world.modified(&other)?)
            }
            "-newermt" => {
                let moment = value
                    .parse::<jiff::civil::DateTime>()
                    .ok()?
                    .to_zoned_datetime(jiff::tz::TimeZone::system())
                    .ok()?;
                Some(world.modified(place)? > SystemTime::try_from(moment.timestamp()).ok()?)
            }
            "-regex" | "-iregex" => {
                let extended = self
                    .expression
                    .option("-regextype")
                    .is_some_and(|kind| kind.contains("extended") || kind.contains("egrep"));
                let pattern = if extended { value.0.clone() } else { value.replace('+', "\\+").replace('?', "\\?") };
                let regex =
                    super::text::posix_regex(Word(pattern).known()?, extended, test == "-iregex", ("^(?:", ")$"))?;
                Some(regex.is_match(name.known()?))
            }
            _ => None,
        }
    }
}

/// `+n` is more than n, and `-n` is less.
fn compare(wanted: &str, actual: u64) -> Option<bool> {
    let expected = match wanted.chars().next()? {
        '+' => Ordering::Greater,
        '-' => Ordering::Less,
        _ => Ordering::Equal,
    };
    Some(actual.cmp(&wanted.trim_start_matches(['+', '-']).parse().ok()?) == expected)
}
