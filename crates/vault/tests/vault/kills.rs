//! A second process works on the vault, and is killed at a random moment.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use base::replaceable::UserDirs;
use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, noise, session, settings};

const KILLS: u64 = 200;
const ORDERS: &str = "SAFEKEEP_TEST_VICTIM";
const TEST: &str = "kills::two_hundred_kills_during_checkpoint_undo_and_gc_lose_nothing";

/// Repeats one operation until it is killed. It reports how long the first took, and then the clock runs.
fn victim(orders: &str) -> ! {
    let (home, operation, mut id): (PathBuf, u64, Id) = serde_json::from_str(orders).unwrap();
    let vault = Vault::open(&settings(&home, json!({}))).unwrap();
    let workspace = home.join("project");
    let user_dirs = UserDirs::of_this_process();
    let force = Selection { force: true, ..Selection::default() };
    let born = Instant::now();
    for round in (0_u64..).take_while(|_| born.elapsed() < Duration::from_secs(60)) {
        let began = Instant::now();
        if operation == 1 {
            id = vault.apply(vault.plan_undo(id, &force).unwrap(), session("victim"), SILENT).unwrap().id.unwrap();
        } else {
            (0..4).for_each(|number| {
                fs::write(workspace.join(format!("churn{number}")), noise(fastrand::u64(..), 999)).unwrap()
            });
            let request = Request {
                workspace: &workspace,
                user_dirs: &user_dirs,
                forecast: &Forecast::default(),
                call: session("victim"),
                progress: SILENT,
            };
            let checkpoint = vault.checkpoint(request).unwrap();
            if operation == 0 {
                vault.finish(checkpoint).map(drop)
            } else {
                vault.discard(checkpoint).and_then(|()| vault.gc()).map(drop)
            }
            .unwrap();
        }
        if round == 0 {
            println!("\ntook {}", began.elapsed().as_micros());
        }
    }
    std::process::exit(1)
}

fn kill_during(f: &Fixture, operation: u64, id: Id, random: &mut fastrand::Rng) {
    let mut child = Command::new(env::current_exe().unwrap())
        .args([TEST, "--exact", "--nocapture"])
        .env(ORDERS, json!([f.home, operation, id]).to_string())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(|item| item.unwrap());
    let micros: u64 = lines.find_map(|line| line.strip_prefix("took ")?.parse().ok()).expect("the victim works");
    std::thread::sleep(Duration::from_micros(random.u64(..=micros * 2)));
    assert!(child.try_wait().unwrap().is_none(), "the victim failed by itself");
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn two_hundred_kills_during_checkpoint_undo_and_gc_lose_nothing() {
    if let Ok(orders) = env::var(ORDERS) {
        victim(&orders);
    }
    let mut f = Fixture::new(&[]);
    let mut random = fastrand::Rng::with_seed(4);
    let names = ["gone/a", "gone/deep/b", "gone/c", "edited", "kept"];
    for kill in 0..KILLS {
        let text = |name: &str, stage: &str| format!("{name} {stage} {kill}");
        names.into_iter().for_each(|name| f.write(name, text(name, "original")));
        let id = f.call(|| (f.remove("gone"), f.write("edited", "damaged")).0).id;
        // No checkpoint has this, so an undo must save it before replacing it.
        f.write("edited", text("edited", "later"));

        kill_during(&f, kill % 3, id, &mut random);
        f.vault = Vault::open(&f.settings).unwrap();
        f.vault.gc().unwrap();
        let later_ones =
            f.vault.list(&Query::default()).unwrap().into_iter().map(|record| record.id).filter(|later| *later > id);
        let later_ones: Vec<Id> = later_ones.collect();

        f.restore(id);
        assert_eq!(names.map(|name| f.read(name)), names.map(|name| text(name, "original")), "kill {kill}");
        // The first checkpoint of the victim has the later edit, and every one of them is whole.
        for later in &later_ones {
            f.restore(*later);
        }
        if let Some(first) = later_ones.last() {
            assert_eq!(f.read("edited"), text("edited", "later"), "kill {kill}, checkpoint {first}");
        }
        f.sql(&format!("DELETE FROM checkpoints WHERE id < {id}"));
    }
    assert_eq!(f.vault.health().unwrap().problems, []);
}
