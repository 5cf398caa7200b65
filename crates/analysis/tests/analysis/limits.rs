//! Past a limit the answer is a doubt or a lower bound, never `safe`.

use analysis::{DoubtKind, MAX_SCRIPT_BYTES, Verdict, WipeKind};

use crate::fixture::Fixture;

fn project() -> Fixture {
    let mut project = Fixture::new(&["notes/a.md"]);
    // These tests are about the other limits, which a busy machine must not beat to it.
    project.settings.measure_time = std::time::Duration::from_secs(600);
    project
}

#[test]
fn a_megabyte_and_a_hundred_levels_are_analysed_to_the_end() {
    let project = project();
    project.assert_loses(&format!("{}rm -r notes", "echo 一二三四五六七八九十 >&2; ".repeat(25_000)), &["notes/a.md"]);
    for (open, close) in [("( ", " )"), ("echo \"$(", ")\""), ("if true; then ", "; fi")] {
        project.assert_loses(&format!("{}rm -r notes{}", open.repeat(100), close.repeat(100)), &["notes/a.md"]);
    }
}

#[test]
fn text_past_the_limits_is_unsure() {
    let project = project();
    project.assert_unsure(&"x".repeat(MAX_SCRIPT_BYTES + 1), DoubtKind::Limit);
    project.assert_unsure(&format!("{}ls{}", "$(".repeat(50_000), ")".repeat(50_000)), DoubtKind::Limit);
    project.assert_unsure(&format!("{}ls", "sudo ".repeat(500)), DoubtKind::Limit);
    project.assert_unsure(&"( ".repeat(50_000), DoubtKind::Unparsed);
}

#[test]
fn explosions_and_endless_recursion_are_unsure() {
    let project = project();
    project.write("again.sh", "sh again.sh");
    project.assert_unsure(&format!("rm -r {}", "{a,b}".repeat(40)), DoubtKind::UnknownTree);
    project.assert_unsure("sh again.sh", DoubtKind::Limit);
    project.assert_unsure("f() { f | f & }; f", DoubtKind::Limit);
    project.assert_unsure("x=ab; for i in {1..60}; do x=$x$x; done; rm -r $(echo $x | rev)", DoubtKind::UnknownTree);
}

#[test]
fn a_tree_past_the_budget_gives_a_lower_bound_and_a_wipe_still_shows() {
    let mut project = project();
    (0..300).for_each(|index| project.write(&format!("big/{index}"), "x"));
    project.settings.measure_entries = 100;
    let analysis = project.analyse("rm -r big");
    assert!(analysis.verdict == Verdict::Loses && analysis.stakes.partial && analysis.stakes.files.len() == 100);
    assert!(analysis.stakes.total().unwrap().en.starts_with("at least 100"));
    assert_ne!(project.analyse("find big -name 299 -delete").verdict, Verdict::Safe);
    assert_eq!(project.analyse("find big -name x -delete; rm -rf ~").wipes[0].kind, WipeKind::Home);
}
