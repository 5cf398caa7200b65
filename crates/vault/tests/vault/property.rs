//! A random tree, random damage, and the way back.

use std::fs;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixture::{Fixture, noise};

/// Few names, so that files, folders and links often take each other's places.
const NAMES: &[&str] = &["a", "b c", "文档", ".env"];

#[derive(Clone, Debug)]
enum Edit {
    Write(String, u64, usize),
    Folder(String),
    Remove(String),
    Move(String, String),
    Link(String, String),
    Mode(String, u32),
}

fn edits(count: usize) -> impl Strategy<Value = Vec<Edit>> {
    let path = || vec(proptest::sample::select(NAMES), 1..4).prop_map(|names| names.join("/"));
    let edit = prop_oneof![
        5 => (path(), 0..6_u64, prop_oneof![Just(0), Just(9), 0..3000_usize]).prop_map(|(path, seed, size)| Edit::Write(path, seed, size)),
        1 => path().prop_map(Edit::Folder),
        2 => path().prop_map(Edit::Remove),
        2 => (path(), path()).prop_map(|(from, to)| Edit::Move(from, to)),
        1 => (path(), path()).prop_map(|(link, target)| Edit::Link(link, target)),
        1 => (path(), 0..0o100_u32).prop_map(|(path, mode)| Edit::Mode(path, 0o700 | mode)),
    ];
    vec(edit, 1..count)
}

fn clear(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// An edit that the tree does not allow is left out.
fn perform(f: &Fixture, edits: &[Edit]) {
    let make_way = |name: &str| {
        let path = f.path(name);
        let above: Vec<&Path> = path.ancestors().skip(1).take_while(|dir| *dir != f.workspace).collect();
        above.into_iter().rev().filter(|dir| dir.is_symlink() || dir.is_file()).for_each(clear);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        (path.is_symlink() || path.is_dir()).then(|| clear(&path));
        path
    };
    for edit in edits {
        let _ = match edit {
            Edit::Write(name, seed, size) => fs::write(make_way(name), noise(*seed, *size)),
            Edit::Folder(name) => fs::create_dir(make_way(name)),
            Edit::Remove(name) => fs::remove_file(f.path(name)).or_else(|_| fs::remove_dir_all(f.path(name))),
            Edit::Move(from, to) => fs::rename(f.path(from), make_way(to)),
            #[cfg(unix)]
            Edit::Link(link, target) => std::os::unix::fs::symlink(target, make_way(link)),
            #[cfg(unix)]
            Edit::Mode(name, mode) => {
                fs::set_permissions(f.path(name), std::os::unix::fs::PermissionsExt::from_mode(*mode))
            }
            #[cfg(windows)]
            Edit::Link(name, _target) => fs::write(make_way(name), _target),
            #[cfg(windows)]
            Edit::Mode(name, _mode) => fs::write(make_way(name), _mode.to_string()),
        };
    }
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn undo_and_restore_bring_any_tree_back(build in edits(20), damage in edits(10), later in edits(6)) {
        let f = Fixture::new(&[]);
        perform(&f, &build);
        let original = f.tree();
        let receipt = f.call(|| perform(&f, &damage));
        let damaged = f.tree();
        prop_assert_eq!(receipt.entries == 0, damaged == original);
        if damaged != original {
            let undo = f.undo(receipt.id);
            prop_assert_eq!(&f.tree(), &original);
            f.undo(undo);
            prop_assert_eq!(&f.tree(), &damaged);
        }

        perform(&f, &later);
        let latest = f.tree();
        let restore = f.restore(receipt.id);
        let restored = f.tree();
        prop_assert!(original.iter().all(|(path, state)| restored.get(path) == Some(state)));
        restore.map(|id| f.undo(id));
        prop_assert_eq!(f.tree(), latest);
    }
}
