//! Random calls, limits, clock jumps and retention, against a list of what was promised.

use std::collections::{HashMap, HashSet};

use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, noise, session};

const STEPS: usize = 60;
const LOSS_HOURS: i64 = 30 * 24;
/// Under a small quota, one checkpoint makes room for this much in new small files.
const ROOM_FOR_SMALL_FILES: usize = 1 << 20;
const NAMES: [&str; 6] = ["a", "b", "d/c", "d/e", "d/f/g", "文"];
const SIZES: [usize; 6] = [10, 3000, 100 << 10, 300 << 10, 900 << 10, 1500 << 10];

struct Promise {
    id: Id,
    name: &'static str,
    bytes: Vec<u8>,
    made_at_hour: i64,
}

fn play(seed: u64) -> (usize, usize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut quota = 6;
    let mut f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": quota }));
    let mut promises: Vec<Promise> = Vec::new();
    let mut hour = 0;
    let mut restored = 0;
    let mut announced = HashSet::new();
    let mut written_since_checkpoint = HashMap::new();
    for step in 0..STEPS {
        let name = random.choice(NAMES).unwrap();
        let content = noise(random.u64(..), random.choice(SIZES).unwrap());
        match random.u8(..12) {
            0..=2 => {
                written_since_checkpoint.insert(name, content.len());
                f.write(name, content);
            }
            3 => {
                written_since_checkpoint = [(name, content.len())].into();
                f.call(|| f.write(name, content));
            }
            4..=7 => {
                // The person's own version, which a call then deletes: foreseen, or not.
                f.write(name, &content);
                let forecast = if random.bool() { f.removal(name) } else { Forecast::default() };
                let checkpoint = f.begin(session("a"), &forecast);
                let is_covered = f.vault.coverage(&checkpoint, &f.removal(name)).unwrap().is_empty();
                written_since_checkpoint.remove(name);
                let others = written_since_checkpoint.drain().map(|(_, size)| size);
                let rivals: usize =
                    others.filter(|size| forecast.targets.is_empty() && *size < ROOM_FOR_SMALL_FILES).sum();
                let must_find_room = content.len() + rivals < ROOM_FOR_SMALL_FILES;
                assert!(is_covered || !must_find_room, "seed {seed}, step {step}: a small file found no room");
                f.remove(name);
                let receipt = f.vault.finish(checkpoint).unwrap();
                assert_eq!((receipt.lost, receipt.uncovered.is_empty()), (1, is_covered), "seed {seed}, step {step}");
                promises.extend(is_covered.then_some(Promise {
                    id: receipt.id,
                    name,
                    bytes: content,
                    made_at_hour: hour,
                }));
            }
            8 | 9 => {
                let hours = random.choice([-30, 1, 2, 30, 8 * 24, 20 * 24]).unwrap();
                f.pass_hours(hours);
                hour += hours;
                f.vault.retain_if_due().unwrap();
            }
            10 => {
                quota = random.choice([3, 6, 12]).unwrap();
                f = f.with(json!({ "vaultQuotaMb": quota, "vaultMaxFileMb": random.u8(1..3) }));
            }
            _ => {
                f.pass_hours(2);
                hour += 2;
                f.vault.gc().unwrap();
                let has_young_loss = promises.iter().any(|promise| promise.made_at_hour >= hour);
                assert!(has_young_loss || f.disk_use() <= quota << 20, "seed {seed}, step {step}: over the quota");
            }
        }

        let index = rusqlite::Connection::open(f.vault_dir().join("index.sqlite")).unwrap();
        let mut notices = index.prepare("SELECT dropped ->> 'id' AS id FROM notices").unwrap();
        announced.extend(notices.query_map([], |row| row.get::<_, Id>("id")).unwrap().map(|id| id.unwrap()));
        promises.retain(|promise| hour - promise.made_at_hour < LOSS_HOURS && !announced.contains(&promise.id));
        for Promise { id, name, bytes, .. } in promises.iter().filter(|_| step % 5 == 4) {
            let entries = f.vault.entries(*id, &EntryQuery::default()).unwrap();
            let entry = entries.iter().find(|entry| entry.path == f.path(name));
            let earlier = entry.and_then(|entry| f.earlier_bytes(*id, entry.id));
            assert!(earlier.is_some_and(|earlier| earlier == *bytes), "seed {seed}, step {step}: loss {id} is gone");
            restored += 1;
        }
    }
    assert_eq!(f.vault.verify(Depth::Full, SILENT).unwrap().damaged, [], "seed {seed}");
    (restored, announced.len())
}

#[test]
fn every_promised_loss_comes_back_until_its_age_or_was_announced_as_dropped() {
    let seeds = std::env::var("SAFEKEEP_MODEL_SEEDS").map_or(6, |count| count.parse().unwrap());
    let (restored, announced): (Vec<usize>, Vec<usize>) = (0..seeds).map(play).unzip();
    assert!(restored.iter().sum::<usize>() > 50 && announced.iter().sum::<usize>() > 0);
}
