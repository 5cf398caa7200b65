use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::fixture::{Project, assert_has};

const SOURCE: &str = "import os\r\n\r\ndef total(items):\r\n\treturn sum(item.price for item in items)\r\n\r\n# 计算所有订单的平均价格\r\ndef mean(items):\r\n\treturn total(items) / len(items)\r\n";

#[test]
fn the_nearest_match_of_a_missing_anchor_works_as_the_next_anchor() {
    for (anchor, line, nearest) in [
        (
            "def total(items):\n    return sum(item.price for item in items)",
            3,
            "def total(items):\n\treturn sum(item.price for item in items)",
        ),
        ("return total(item) / len(item)", 8, "\treturn total(items) / len(items)"),
        ("计算全部订单的平均价格", 6, "# 计算所有订单的平均价格"),
        ("IMPORT OS", 1, "import os"),
    ] {
        let project = Project::with(&[("a.py", SOURCE)]);
        let result = project.edit("a.py", anchor, "x");
        assert_eq!((&result["code"], &result["lines"]), (&json!("ANCHOR_NOT_FOUND"), &json!([line])), "{result}");
        assert_has(result["message"].as_str().unwrap(), &format!("```\n{nearest}\n```"));
        assert_eq!(project.edit("a.py", nearest, "x")["status"], "written");
    }
}

#[test]
fn nothing_is_suggested_for_an_anchor_unlike_anything_in_the_file() {
    let project = Project::with(&[("a.py", SOURCE), ("empty", "")]);
    for (name, anchor) in [("a.py", "quick brown fox"), ("a.py", "§"), ("empty", "abcd")] {
        let result = project.edit(name, anchor, "x");
        assert_eq!((&result["code"], result.get("lines")), (&json!("ANCHOR_NOT_FOUND"), None));
    }
}

#[test]
fn an_ambiguous_anchor_reports_each_line_and_overlapping_matches_count() {
    let project = Project::with(&[("a.py", SOURCE), ("b", "x\n哈哈哈"), ("c", &"a\n".repeat(1000))]);
    assert_eq!(project.edit("a.py", "(items):\n", "x")["lines"], json!([3, 7]));
    assert_eq!(project.edit("b", "哈哈", "x")["lines"], json!([2, 2]));
    let many = project.edit("c", "a", "x");
    assert_eq!(many["code"], "ANCHOR_AMBIGUOUS");
    assert_has(many["message"].as_str().unwrap(), "50+");
    assert_eq!(project.tree("."), ["a.py", "b", "c"]);
}

#[test]
fn new_text_takes_the_line_endings_of_its_place() {
    for (before, anchor, replacement, after) in [
        ("a\r\nb\nc\rword\r\nd", "word", "w", "a\r\nb\nc\rw\r\nd"),
        ("a\r\nb\n", "a", "1\n2", "1\r\n2\r\nb\n"),
        ("a\r\nb\n", "b", "1\r\n2", "a\r\n1\n2\n"),
        ("a\r\nb", "b", "1\n2", "a\r\n1\r\n2"),
        ("a\r\nb\nc\r\nd", "a\nb\r\nc", "a\nB\nc", "a\r\nB\nc\r\nd"),
        ("a\r\nb\nc", "a\nb\nc", "a\nB\nc", "a\r\nB\nc"),
        ("a\r\nb\r\nc", "\nb", "", "a\r\nc"),
        ("a b", "b", "$& \\1", "a $& \\1"),
    ] {
        let project = Project::with(&[("f", before)]);
        project.edit("f", anchor, replacement);
        assert_eq!(project.text("f"), after);
    }
}

#[test]
fn a_bom_is_ignored_when_matching_and_kept_as_found() {
    for bom in ["", "\u{feff}"] {
        for given in ["", "\u{feff}"] {
            let project = Project::with(&[("f", &format!("{bom}one\ntwo"))]);
            project.edit("f", &format!("{given}one"), &format!("{given}1"));
            assert_eq!(project.text("f"), format!("{bom}1\ntwo"));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn matches_are_those_of_a_naive_search(text in "(a|b|中|\n|\r\n){0,40}", anchor in "(a|b|中|\n){1,4}") {
        let unified = text.replace("\r\n", "\n");
        let starts: Vec<usize> = unified.char_indices().map(|(at, _)| at).filter(|at| unified[*at..].starts_with(&anchor)).collect();
        let project = Project::with(&[("f", &text)]);
        let result = project.edit("f", &anchor, "x");
        match starts.len() {
            0 => prop_assert_eq!(&result["code"], "ANCHOR_NOT_FOUND"),
            1 => prop_assert_eq!(project.text("f").replace("\r\n", "\n"), unified.replace(&anchor, "x")),
            _ => {
                let lines: Vec<usize> = starts.iter().map(|at| unified[..*at].matches('\n').count() + 1).collect();
                prop_assert_eq!(&result["lines"], &json!(lines));
            }
        }
    }
}
