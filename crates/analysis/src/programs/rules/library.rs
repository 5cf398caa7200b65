//! Our packs and the user's. Ours are parsed only once one of their programs is called.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use base::messages::Text;
use bytesize::ByteSize;
use parking_lot::Mutex;

use super::pack::{Pack, Rule};
use crate::model::Settings;

const MAX_PACK_BYTES: u64 = 1 << 20;
/// How long an edit to a user's pack can go unnoticed.
const RELOAD_AFTER: Duration = Duration::from_secs(5);

const BUILT_IN: [&str; 10] = [
    include_str!("../../../../../rules/cloud.yml"),
    include_str!("../../../../../rules/consoles.yml"),
    include_str!("../../../../../rules/containers.yml"),
    include_str!("../../../../../rules/databases.yml"),
    include_str!("../../../../../rules/disks.yml"),
    include_str!("../../../../../rules/files.yml"),
    include_str!("../../../../../rules/hosting.yml"),
    include_str!("../../../../../rules/migrations.yml"),
    include_str!("../../../../../rules/phones.yml"),
    include_str!("../../../../../rules/system.yml"),
];

/// Our rules that may cover `program`.
pub fn built_in(program: &str) -> Vec<&'static Rule> {
    // Our packs list programs on one line, so that they can be indexed without being parsed.
    static INDEX: LazyLock<HashMap<&str, BTreeSet<usize>>> = LazyLock::new(|| {
        let mut index: HashMap<&str, BTreeSet<usize>> = HashMap::new();
        for (pack, yaml) in BUILT_IN.into_iter().enumerate() {
            let lists = yaml.lines().filter_map(|line| line.strip_prefix("    programs: [")?.strip_suffix(']'));
            for program in lists.flat_map(|list| list.split(", ")) {
                index.entry(program).or_default().insert(pack);
            }
        }
        index
    });
    static PARSED: [OnceLock<Vec<Rule>>; BUILT_IN.len()] = [const { OnceLock::new() }; BUILT_IN.len()];
    let family = if program.starts_with("mkfs.") { "mkfs.*" } else { program };
    let parse = |pack: usize| Pack::parse(BUILT_IN[pack]).map(|pack| pack.rules).unwrap_or_default();
    INDEX.get(family).into_iter().flatten().flat_map(|&pack| PARSED[pack].get_or_init(|| parse(pack))).collect()
}

pub struct UserRules {
    pub rules: Vec<Rule>,
    pub problems: Vec<Text>,
    data_dir: PathBuf,
    rule_packs: Vec<PathBuf>,
    loaded: Instant,
}

static LATEST: Mutex<Option<Arc<UserRules>>> = Mutex::new(None);

impl UserRules {
    pub fn cached(settings: &Settings) -> Arc<Self> {
        let latest = LATEST.lock().clone().filter(|latest| {
            latest.loaded.elapsed() < RELOAD_AFTER
                && latest.data_dir.as_os_str() == settings.data_dir.as_os_str()
                && latest.rule_packs == settings.rule_packs
        });
        latest.unwrap_or_else(|| Self::load(settings))
    }

    pub fn load(settings: &Settings) -> Arc<Self> {
        let data_dir = settings.data_dir.clone();
        let rule_packs = settings.rule_packs.clone();
        let mut user = Self { rules: Vec::new(), problems: Vec::new(), data_dir, rule_packs, loaded: Instant::now() };
        let home = std::env::home_dir().unwrap_or_default();
        let listed = settings.rule_packs.iter().map(|path| base::paths::expand_home(&path.to_string_lossy(), &home));
        let own = Some(PathBuf::from("rules")).filter(|own| settings.data_dir.join(own).is_dir());
        let mut files: Vec<PathBuf> =
            listed.chain(own).flat_map(|path| pack_files(settings.data_dir.join(path))).collect();
        files.sort();
        files.dedup();
        for file in files {
            let mut report = |problem| user.problems.push(text!(rules::in_pack, path = file, problem = problem));
            for rule in read(&file).map_err(&mut report).map(|pack| pack.rules).unwrap_or_default() {
                match rule.problem() {
                    Some(problem) => report(problem),
                    None => user.rules.push(rule),
                }
            }
        }
        LATEST.lock().insert(Arc::new(user)).clone()
    }
}

fn pack_files(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else { return vec![path] };
    let is_yaml = |file: &PathBuf| {
        file.extension().is_some_and(|end| end.eq_ignore_ascii_case("yml") || end.eq_ignore_ascii_case("yaml"))
    };
    entries.flatten().map(|entry| entry.path()).filter(is_yaml).collect()
}

fn read(file: &Path) -> Result<Pack, Text> {
    let unreadable = |error: std::io::Error| text!(rules::unreadable, cause = error);
    let metadata = fs::metadata(file).map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_PACK_BYTES {
        return Err(text!(rules::too_large, limit = ByteSize(MAX_PACK_BYTES)));
    }
    let bytes = fs::read(file).map_err(unreadable)?;
    let (yaml, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed { Err(text!(rules::not_unicode)) } else { Pack::parse(&yaml) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_is_indexed_is_bilingual_and_agrees_with_its_examples() {
        let mut problems = Vec::new();
        for rule in BUILT_IN.iter().flat_map(|yaml| Pack::parse(yaml).unwrap().rules) {
            problems.extend(rule.problem().map(|problem| problem.en));
            if rule.local.is_none() {
                assert!(rule.reason.zh != rule.reason.en && rule.safer.zh != rule.safer.en, "{}", rule.id);
                assert!(rule.is_classified(), "{} does not say whether it is certain", rule.id);
            }
            for program in &rule.programs {
                assert!(built_in(program).iter().any(|found| found.id == rule.id), "{program} of {}", rule.id);
            }
        }
        assert_eq!(problems, [""; 0]);
    }
}
