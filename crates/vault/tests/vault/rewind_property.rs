//! Random turns of the agent's calls, git commands and the person's edits, and the way back and forth.

use std::collections::BTreeMap;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use vault::*;

use crate::fixture::{Fixture, prose, turn};

const NAMES: &[&str] = &["a", "dir/b", "dir/文档", ".env"];
const GIT: &[&str] = &[
    "add -A",
    "commit -a --allow-empty -m work",
    "commit -a --allow-empty --amend -m amended",
    "switch -C side",
    "switch -f main",
    "branch -D side",
    "reset --hard",
    "reset --hard HEAD^",
    "stash -u",
    "stash drop",
    "stash pop",
    "gc --prune=now",
];

#[derive(Clone, Debug)]
enum Event {
    Write(&'static str),
    Remove(&'static str),
    Move(&'static str, &'static str),
    Git(&'static str),
    PersonWrites(&'static str),
}

fn turns() -> impl Strategy<Value = Vec<Vec<Event>>> {
    let name = || proptest::sample::select(NAMES);
    let event = prop_oneof![
        3 => name().prop_map(Event::Write),
        2 => name().prop_map(Event::Remove),
        1 => (name(), name()).prop_map(|(from, to)| Event::Move(from, to)),
        6 => proptest::sample::select(GIT).prop_map(Event::Git),
        2 => name().prop_map(Event::PersonWrites),
    ];
    vec(vec(event, 1..6), 1..4)
}

type Files = BTreeMap<&'static str, Option<String>>;

fn files(f: &Fixture) -> Files {
    NAMES.iter().map(|name| (*name, fs::read_to_string(f.path(name)).ok())).collect()
}

fn git_state(f: &Fixture) -> [String; 4] {
    f.git("fsck --full");
    ["for-each-ref", "stash list", "symbolic-ref HEAD", "ls-files --stage"].map(|args| f.git(args))
}

/// No two versions are alike here, so a lost file is mended exactly when it has its earlier bytes again.
fn assert_losses_agree_with_the_disk(f: &Fixture) {
    for record in f.vault.list(&Query { lost: true, ..Query::default() }).unwrap() {
        let losses = f.vault.losses(std::slice::from_ref(&record)).unwrap();
        for entry in f.vault.entries(record.id, &EntryQuery::default()).unwrap().iter().filter(|entry| entry.lost) {
            let now = fs::read(&entry.path).ok().map(|bytes| Contents::File { size: bytes.len() as u64, bytes });
            let is_back = now == f.vault.contents(record.id.into(), &entry.path, 1 << 20).ok();
            assert_eq!(losses.open.iter().all(|open| open.path != entry.path), is_back, "{entry:?}");
        }
        for loss in &record.receipt.unwrap().lost_in_git {
            let reachable = f.git("rev-list --all") + &f.git("stash list --format=%H");
            let is_back = reachable.contains(loss.commit.as_ref().unwrap());
            assert_eq!(losses.open_in_git.iter().all(|(_, open)| open != loss), is_back, "{loss:?}");
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(14), failure_persistence: None, max_shrink_iters: 60, ..Config::default() })]

    #[test]
    fn a_rewind_gives_the_earlier_tree_but_for_the_persons_edits_and_a_redo_returns(turns in turns(), back in 0..3_usize) {
        let f = Fixture::new(&[]);
        let mut texts = (0..).map(prose);
        NAMES.iter().for_each(|name| f.write(name, texts.next().unwrap()));
        f.write(".gitignore", ".env\n");
        f.gits("init; add .gitignore a; commit -m first; add dir/b; commit -m second");
        let from = back.min(turns.len() - 1);
        let mut expected = (files(&f), git_state(&f));
        let mut first_call = None;
        let mut has_edited = false;
        for (place, events) in turns.iter().enumerate() {
            if place == from {
                expected = (files(&f), git_state(&f));
            }
            for event in events {
                if let Event::PersonWrites(name) = event {
                    f.write(name, texts.next().unwrap());
                    expected.0.insert(name, Some(f.read(name)));
                    has_edited |= place >= from;
                    continue;
                }
                // What the tree or git does not allow changes nothing.
                let receipt = f.call_as(turn(place as u32), || match event {
                    Event::Write(name) => f.write(name, texts.next().unwrap()),
                    Event::Remove(name) => drop(fs::remove_file(f.path(name))),
                    Event::Move(from, to) => drop(fs::rename(f.path(from), f.path(to))),
                    Event::Git(args) => drop(f.try_git(args)),
                    Event::PersonWrites(_) => {}
                });
                first_call = first_call.or((place >= from && receipt.entries > 0).then_some(receipt.id));
            }
        }
        assert_losses_agree_with_the_disk(&f);
        let Some(first_call) = first_call else { return Ok(()) };
        let latest = (files(&f), git_state(&f));
        let applied = f.apply(f.vault.plan_rewind_to(first_call, &Selection::default()).unwrap().plan);
        let (now, mut in_git) = (files(&f), git_state(&f));
        prop_assert!(has_edited || applied.skipped.is_empty(), "{:?}", applied.skipped);
        for (name, content) in &expected.0 {
            // The new name of a move stays as it is where the old one cannot return, and the plan says so.
            let is_left = applied.skipped.iter().any(|skipped| skipped.path == f.path(name));
            prop_assert_eq!(&now[name], if is_left { &latest.0[name] } else { content }, "{}", name);
        }
        if applied.skipped.iter().any(|skipped| skipped.path.ends_with("stash")) {
            prop_assert_eq!(&in_git[1], &latest.1[1]);
            in_git[..2].clone_from_slice(&expected.1[..2]);
        }
        prop_assert_eq!(in_git, expected.1);
        assert_losses_agree_with_the_disk(&f);
        if applied.id.is_some() {
            prop_assert_eq!(f.redo().skipped, []);
            prop_assert_eq!((files(&f), git_state(&f)), latest);
            assert_losses_agree_with_the_disk(&f);
        }
    }
}
