//! A second process works on the vault, and is killed at a random moment. On Linux, each time, the vault is also
//! checked as a power failure at that moment would have left it. `SAFEKEEP_KILLS=2000` sets the number.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use base::replaceable::UserDirs;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, noise, session, settings};

const KILLS: u64 = 60;
const ORDERS: &str = "SAFEKEEP_TEST_VICTIM";
const TEST: &str = "kills::neither_a_kill_nor_a_power_failure_loses_anything";
/// The format 1 fixture has Unix paths.
const OPERATIONS: &[Operation] = match cfg!(unix) {
    true => &[Operation::Call, Operation::Undo, Operation::Retention, Operation::Migration],
    false => &[Operation::Call, Operation::Undo, Operation::Retention],
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Operation {
    Call,
    Undo,
    Retention,
    Migration,
}

/// What the victim says before it goes on.
#[derive(Debug, Serialize, Deserialize)]
enum Report {
    /// The clock runs, and a round takes about that long.
    Ready { micros: u64 },
    /// That checkpoint holds `precious` with the bytes of that seed.
    Promised { id: Id, seed: u64 },
    /// `edited` has this text, which is in no checkpoint, so an undo must save it before replacing it.
    Edited(String),
}

fn report(report: Report) {
    println!("\n{}", json!(report));
}

/// Every third is larger than `vaultMaxFileMb`, and is held by a link.
fn precious(seed: u64) -> Vec<u8> {
    noise(seed, [999, 200 << 10, (1 << 20) + 1][(seed % 3) as usize])
}

fn open(home: &Path) -> Vault {
    Vault::open(&settings(home, json!({ "vaultMaxFileMb": 1, "vaultKeepDays": 3650, "vaultKeepLossDays": 3650 })))
        .unwrap()
}

fn victim(orders: &str) -> ! {
    let (home, operation, undone, seed): (PathBuf, Operation, Id, u64) = serde_json::from_str(orders).unwrap();
    #[cfg(target_os = "linux")]
    crate::power::PLATTER.set(home.join("platter")).unwrap();
    let born = Instant::now();
    if operation == Operation::Migration {
        // A twin shows how long it takes.
        open(&home.join("twin")).gc().unwrap();
        report(Report::Ready { micros: born.elapsed().as_micros() as u64 / 2 });
        let vault = open(&home);
        vault.gc().unwrap();
        std::thread::sleep(Duration::from_secs(60));
        std::process::exit(1)
    }
    let vault = open(&home);
    let workspace = &home.join("project");
    let user_dirs = &UserDirs::of_this_process();
    let forecast = &Forecast::default();
    let checkpoint = || {
        vault.checkpoint(Request { workspace, user_dirs, forecast, call: session("victim"), progress: SILENT }).unwrap()
    };
    for round in (0..).take_while(|_| born.elapsed() < Duration::from_secs(60)) {
        let began = Instant::now();
        let seed = seed + round;
        if operation == Operation::Undo {
            fs::write(workspace.join("edited"), format!("edit {seed}")).unwrap();
            report(Report::Edited(format!("edit {seed}")));
            let plan = vault.plan_undo(undone, &Selection { force: true, ..Selection::default() }).unwrap();
            assert_eq!(vault.apply(plan, session("victim"), SILENT).unwrap().skipped, []);
        } else {
            fs::write(workspace.join("precious"), precious(seed)).unwrap();
            let running = checkpoint();
            report(Report::Promised { id: running.id, seed });
            fs::remove_file(workspace.join("precious")).unwrap();
            vault.finish(running).unwrap();
        }
        if operation == Operation::Retention {
            // It leaves dead bytes beside those that were just promised, which then have to move.
            fs::write(workspace.join("churn"), noise(!seed, 20 << 10)).unwrap();
            vault.discard(checkpoint()).and_then(|()| vault.gc()).unwrap();
            fs::remove_file(workspace.join("churn")).unwrap();
        }
        if round == 0 {
            report(Report::Ready { micros: began.elapsed().as_micros() as u64 });
        }
    }
    std::process::exit(1)
}

fn kill_during(home: &Path, operation: Operation, undone: Id, random: &mut fastrand::Rng) -> Vec<Report> {
    let mut child = Command::new(env::current_exe().unwrap())
        .args([TEST, "--exact", "--nocapture"])
        .env(ORDERS, json!([home, operation, undone, random.u32(..)]).to_string())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut reports = Vec::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        match serde_json::from_str(&line.unwrap()) {
            Ok(Report::Ready { micros }) => {
                std::thread::sleep(Duration::from_micros(random.u64(..=micros * 2)));
                assert!(child.try_wait().unwrap().is_none(), "the victim failed by itself");
                child.kill().unwrap();
                reports.push(Report::Ready { micros });
            }
            other => reports.extend(other),
        }
    }
    child.wait().unwrap();
    assert!(reports.iter().any(|report| matches!(report, Report::Ready { .. })), "the victim never got going");
    reports
}

fn copy_format_1(home: &Path) {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/stored/format-1");
    for entry in walkdir::WalkDir::new(&fixture).into_iter().map(|entry| entry.unwrap()) {
        let to = home.join(".dsh/safekeep").join(entry.path().strip_prefix(&fixture).unwrap());
        if entry.file_type().is_dir() { fs::create_dir_all(to) } else { fs::copy(entry.path(), to).map(drop) }.unwrap();
    }
}

/// The bytes that a checkpoint gives back for a file of its workspace.
fn held(vault: &Vault, id: Id, name: &str) -> Option<Vec<u8>> {
    let out = tempfile::tempdir().unwrap();
    let paths = [vault.record(id).ok()?.workspace.join(name)];
    let plan =
        vault.plan_restore(id, &Selection { paths: &paths, to: Some(out.path()), ..Selection::default() }).ok()?;
    vault.apply(plan, Call::default(), SILENT).unwrap();
    fs::read(out.path().join(name)).ok()
}

fn check(vault: &Vault, f: &Fixture, operation: Operation, loss: Id, reports: &[Report], when: &str) {
    vault.gc().expect(when);
    let findings = vault.verify(Depth::Full, SILENT).unwrap();
    assert!(findings.is_sound(), "{when}: {findings:?}");
    if operation == Operation::Migration {
        assert_eq!(held(vault, 2, "论文/第 1 章.md").as_deref(), Some("第一章\r\n".as_bytes()), "{when}");
        assert!(vault.count(&Query::default()).unwrap() >= 3 && findings.versions >= 12, "{when}");
        return;
    }
    let undos = vault
        .list(&Query::default())
        .unwrap()
        .into_iter()
        .filter(|record| record.id > loss && operation == Operation::Undo);
    let edits: HashSet<Vec<u8>> = undos.filter_map(|undo| held(vault, undo.id, "edited")).collect();
    assert_eq!(held(vault, loss, "gone/deep/b").as_deref(), Some(&b"gone/deep/b"[..]), "{when}");
    for report in reports {
        match report {
            Report::Promised { id, seed } => {
                let is_held = held(vault, *id, "precious") == Some(precious(*seed));
                assert!(is_held, "{when}: {report:?}");
            }
            Report::Edited(text) => {
                assert!(edits.contains(text.as_bytes()) || f.read("edited") == *text, "{when}: {text}")
            }
            Report::Ready { .. } => {}
        }
    }
}

#[test]
fn neither_a_kill_nor_a_power_failure_loses_anything() {
    if let Ok(orders) = env::var(ORDERS) {
        victim(&orders);
    }
    let mut random = fastrand::Rng::with_seed(4);
    let kills = env::var("SAFEKEEP_KILLS").map_or(KILLS, |count| count.parse().unwrap());
    for (kill, operation) in (0..kills).zip(OPERATIONS.iter().copied().cycle()) {
        let mut f = Fixture::new(&["gone/a", "gone/deep/b", "edited", "kept"]);
        let before = f.tree();
        let loss = f.call(|| (f.remove("gone"), f.write("edited", "damaged")).0).id;
        let home = f.home.clone();
        let mut reports = Vec::new();
        f.while_closed(|vault| {
            if operation == Operation::Migration {
                fs::remove_dir_all(vault).unwrap();
                [home.clone(), home.join("twin")].iter().for_each(|home| copy_format_1(home));
            }
            #[cfg(target_os = "linux")]
            crate::power::sync_all(vault, &home.join("platter"));
            reports = kill_during(&home, operation, loss, &mut random);
            #[cfg(target_os = "linux")]
            crate::power::aftermath(
                vault,
                &home.join("platter"),
                random.bool(),
                &home.join("after/.dsh/safekeep/vault"),
            );
        });
        if cfg!(target_os = "linux") {
            check(
                &open(&home.join("after")),
                &f,
                operation,
                loss,
                &reports,
                &format!("power failure {kill}, in {operation:?}"),
            );
        }
        check(&open(&home), &f, operation, loss, &reports, &format!("kill {kill}, in {operation:?}"));
        if operation != Operation::Migration {
            f.restore(loss);
            assert!(before.iter().all(|(path, state)| f.tree().get(path) == Some(state)), "kill {kill}");
        }
    }
}
