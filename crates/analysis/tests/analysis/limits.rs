//! Past a limit the answer is a doubt or a lower bound, never `safe`.

use analysis::{DoubtKind, MAX_SCRIPT_BYTES, Shell, Verdict, WipeKind};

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
    project.assert_unsure(&"( ".repeat(50_000), DoubtKind::Limit);
    project.assert_unsure(&"( ".repeat(5000), DoubtKind::Unparsed);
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

/// Far more than any stack would hold. The tests run on an ordinary thread.
const DEEP: usize = 20_000;

fn nested(open: &str, inner: &str, close: &str) -> String {
    format!("{}{inner}{}", open.repeat(DEEP), close.repeat(DEEP))
}

/// Each command ends in deleting the notes, so `safe` is wrong however far it is followed.
fn assert_none_safe(shell: Shell, commands: impl IntoIterator<Item = String>) {
    let mut project = Fixture::new(&["notes/a.md"]).with_shell(shell);
    project.settings.measure_time = std::time::Duration::from_millis(300);
    for command in commands {
        let start: String = command.chars().take(60).collect();
        assert_ne!(project.analyse(&command).verdict, Verdict::Safe, "{start}");
    }
}

#[test]
fn bash_that_is_deep_or_long_is_never_safe() {
    let project = project();
    for (open, close) in [("echo $((", "1))"), ("[[ ", "x ]]")] {
        project.assert_unsure(&format!("{open}{}{close}", "!".repeat(2_000_000)), DoubtKind::Limit);
    }
    // These are just short enough to reach the parser.
    let chain =
        |start: &str, link: &str, count: usize, end: &str| format!("{start}{}{end}; rm -r notes", link.repeat(count));
    assert_none_safe(
        Shell::Bash,
        [
            chain("echo $((", "!", 30_000, "1))"),
            chain("echo $((", "1?1:", 40_000, "1))"),
            chain("((", "a=", 60_000, "1))"),
            chain("echo $((", "1/", 300_000, "1))"),
            chain("[[ ", "! ", 25_000, "x ]]"),
            chain("[[ ", "x && ", 60_000, "x ]]"),
            chain("[[ ", "( ", 18_000, &format!("x {} ]]", ") ".repeat(18_000))),
            chain("", "! ", 25_000, "true"),
            chain("", ": && ", 60_000, ":"),
            chain("", ":|", DEEP, ":"),
            chain("", "if ", DEEP, ":"),
            chain("", "coproc ", DEEP, ":"),
            chain("if :; then :; ", "elif :; then :; ", 20_000, "fi"),
            format!("echo {}$(rm -r notes){}", "${a:-".repeat(5000), "}".repeat(5000)),
            format!("echo $(: <<A\nA\n[[ {}x ]]); rm -r notes", "! ".repeat(10_000)),
            format!("find notes {} -delete", nested("'(' ", "-type f", " ')'")),
            format!("mkdir -p {}; rm -rf a notes", "a/".repeat(DEEP)),
            format!("rm -r {}notes", "notes/../".repeat(DEEP)),
            "mkdir a; for i in {1..20000}; do mkdir b; mv a b; mv b a; done; cp -r a c; rm -r notes".to_owned(),
            "for i in {1..20000}; do dos2unix notes/a.md; done; rm -r notes".to_owned(),
        ],
    );
}

#[test]
fn powershell_and_cmd_that_are_deep_or_long_are_never_safe() {
    let remove = "Remove-Item -Recurse notes";
    assert_none_safe(
        Shell::Pwsh,
        [
            nested("(", remove, ")"),
            nested("& {", remove, "}"),
            nested("\"$(", remove, ")\""),
            format!("{}1; {remove}", "!".repeat(DEEP)),
            format!("{}1; {remove}", "1+".repeat(DEEP)),
            format!("$a{}; {remove}", ".b".repeat(DEEP)),
            format!("{}1; {remove}", "$a=".repeat(DEEP)),
            format!("{}{remove}", "echo 1 && ".repeat(DEEP)),
            format!("if (0) {{}} {} else {{ {remove} }}", "elseif (0) {} ".repeat(DEEP)),
            format!("foreach ($i in 1..5000) {{ $a = ,$a }}; \"$a\"; {remove}"),
            format!("function f {{ {}f{} }}; f; {remove}", "(".repeat(100), ")".repeat(100)),
        ],
    );
    let remove = "rd /s /q notes";
    project().with_shell(Shell::Cmd).assert_unsure(&nested("(", remove, ")"), DoubtKind::Limit);
    assert_none_safe(
        Shell::Cmd,
        [
            nested("(", remove, ")"),
            nested("if 1==1 ", remove, ""),
            nested("call ", remove, ""),
            nested("start ", remove, ""),
            nested("cd . && ", remove, ""),
        ],
    );
}

#[test]
fn code_that_is_deep_or_long_is_never_safe() {
    let feed = |program: &str, code: String| format!("{program} <<'END'\n{code}\nEND");
    let python = |code: String| feed("python3", format!("import shutil\n{code}\nshutil.rmtree('notes')"));
    let node = |code: String| feed("node", format!("{code};\nfs.rmSync('notes', {{ recursive: true }})"));
    let few = |text: &str| text.repeat(10_000);
    assert_none_safe(
        Shell::Bash,
        [
            python(format!("{}1{}", few("["), few("]"))),
            python(few("1+") + "1"),
            python((0..DEEP).map(|number| format!("a{number} = 1\n")).collect()),
            format!("python3 {}-c 'import shutil; shutil.rmtree(\"notes\")'", few("-u ")),
            format!("perl -e '{}; rmtree \"notes\"'", few("unlink ")),
            python(format!("if a: pass\n{}", few("elif a: pass\n"))),
            python(format!("[1 {}]", few("for a in b "))),
            python(format!("with {}a: pass", few("a, "))),
            python("a = []\nfor i in range(25000): a = [a]".to_owned()),
            node(format!("{}1{}", few("("), few(")"))),
            node(format!("a{}", few(".b()"))),
            node(few("a => ") + "1"),
            node(format!("/{}a{}/.test('a')", few("("), few(")"))),
            node(format!("function f(a) {{ {}f(a){} }} f('x')", "[".repeat(200), "]".repeat(200))),
            feed("cat > Makefile", format!("all:\n\trm -r notes {}a{}", few("$("), few(")"))) + "\nmake",
            format!("sqlite3 new.db 'DELETE FROM t WHERE {}1'; rm -r notes", few("1+")),
            format!("sqlite3 new.db 'CREATE TABLE t(a); DELETE FROM t WHERE {}1'; rm -r notes", "1+".repeat(3900)),
            format!("sqlite3 new.db 'DELETE FROM t WHERE {}1{}'; rm -r notes", few("("), few(")")),
            format!("perl -e 'rmtree({}\"notes\"{})'", few("("), few(")")),
        ],
    );
}
