//! cmd, batch files, robocopy and xcopy.

use analysis::{DoubtKind, Shell, Verdict, WipeKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixture::Fixture;

const NOTES: &[&str] = &["notes/a.md", "notes/b.txt", "notes/old/c.md"];

fn project() -> Fixture {
    Fixture::new(&[NOTES, &["x.txt", "y.txt", "我的 草稿/a.md", "empty/"]].concat()).with_shell(Shell::Cmd)
}

#[test]
fn reading_is_proven_read_only() {
    let project = project();
    for command in [
        "dir /s /b *.md | findstr /i a 2>nul",
        "cd notes && type a.md & echo rd /s /q old ^& del a.md",
        "rem del x.txt & del y.txt",
        "if exist x.txt (echo \"yes) & del x.txt\") else echo no",
        "where node >NUL 2>&1 || tasklist",
    ] {
        assert!(project.analyse(command).read_only, "{command}");
    }
}

#[test]
fn every_way_to_name_a_removal_is_followed() {
    let project = project();
    for command in [
        "RD/S/Q NOTES.",
        "@r^d /s /q \"notes\\\"",
        "del /f /s /q notes",
        "cd /d notes && del /s /q *.*",
        "for /d %d in (n*) do rd /s /q \"%~fd\"",
        "for /r notes %f in (*) do del \"%f\"",
        "for /f \"delims=\" %f in ('dir /b /s /a-d notes') do del \"%f\"",
        "cmd /v /c \"set d=notes&& rd /s /q !d!\"",
        "set d=notes& call rd /s /q %d%",
        "start \"\" /wait cmd /c rd /s /q %USERPROFILE%\\project\\notes",
        "powershell -NoProfile -Command \"rm notes -Recurse\"",
        "robocopy empty notes /MIR",
        "wsl -d Ubuntu rm -rf notes",
    ] {
        project.assert_loses(command, NOTES);
    }
    project.assert_loses("rd /s /q 我的 草稿 \"我的 草稿\"", &["我的 草稿/a.md"]);
    for command in ["rd notes", "rd /s /q n*", "rd /s /q %unset%", "cd missing && del *.txt", "ren x.txt y.txt"] {
        project.assert_safe(command);
    }
}

#[test]
fn a_batch_file_is_followed_through_its_labels_and_arguments() {
    let project = project();
    let lines = [
        "@echo off",
        "setlocal",
        "if \"%~1\"==\"\" goto :usage",
        "call :remove \"%~dp0..\\%~1\"",
        "exit /b 0",
        ":usage",
        "echo 用法 & goto :eof",
        ":remove",
        "if exist %1 (",
        "  rd /s /q %1",
        ")",
    ];
    project.write("tools/clean.bat", lines.join("\r\n"));
    project.assert_safe(r"tools\clean.bat");
    project.assert_loses(r"call tools\clean notes", NOTES);
    project.write("tools/unset.cmd", "rd /s /q \"%~dp0..\\%OUT%\"\r\n");
    assert_eq!(project.analyse(r"tools\unset.cmd").wipes[0].kind, WipeKind::Workspace);
    project.write("forever.bat", ":again\r\necho waiting\r\ngoto again\r\n");
    project.assert_safe("forever");
    project.write("self.bat", "call self.bat");
    project.assert_unsure("self", DoubtKind::Limit);
    let project = project.with_shell(Shell::Pwsh);
    project.assert_loses(r".\tools\clean.bat notes", NOTES);
    project.with_shell(Shell::Bash).assert_loses("./tools/clean.bat notes; cmd //c dir", NOTES);
}

#[test]
fn moves_into_a_folder_that_was_never_made_land_on_one_file() {
    let project = project();
    project.assert_loses(r"move x.txt ..\new & move y.txt ..\new", &["x.txt"]);
    project.assert_safe(r"md ..\new & move x.txt ..\new & move y.txt ..\new");
}

#[test]
fn copies_and_redirections_overwrite() {
    let project = project();
    for command in ["copy /y y.txt x.txt", "copy nul x.txt", "type nul>x.txt", ">x.txt echo a", "xcopy y.txt x.txt /y"]
    {
        project.assert_loses(command, &["x.txt"]);
    }
    project.assert_loses("xcopy \"我的 草稿\" notes /e /y", &["notes/a.md"]);
    project.assert_loses("robocopy empty notes /mir /xd old /xf *.txt", &["notes/a.md"]);
    project.assert_safe("robocopy empty notes /mir /l");
    project.assert_safe("robocopy notes backup\\notes /e & rd /s /q notes");
    project.assert_safe("copy x.txt + y.txt all.txt & del x.txt y.txt");
}

#[test]
fn a_junction_is_followed_by_the_tools_that_follow_it() {
    let project = project();
    let linked = |command: &str| format!(r"mklink /J empty\shared notes && {command}");
    project.assert_safe(&linked("rd /s /q empty"));
    project.assert_loses(&linked("del /s /q empty"), NOTES);
    project.assert_loses(&linked("md none && robocopy none empty /mir"), NOTES);
}

#[test]
#[cfg(unix)]
fn cd_stays_on_its_drive_unless_told_otherwise() {
    let mut project = project();
    project.process.cwd = r"Y:\app".into();
    let ends_in = |command: &str| project.analyse(command).process_after.cwd.display().to_string();
    assert!(ends_in(r"cd Z:\temp").ends_with("app"));
    assert!(ends_in(r"cd /d Z:\temp").ends_with("temp"));
}

#[test]
fn a_lone_backslash_is_the_whole_drive() {
    let mut project = project();
    project.settings.measure_entries = 0;
    for command in [r"rd /s /q \", r"rd /s /q empty \", r"del /s /q \*"] {
        assert_eq!(project.analyse(command).wipes[0].kind, WipeKind::Drive, "{command}");
    }
    project.assert_unsure("wsl --unregister Ubuntu", DoubtKind::Device);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_later_line_hides_a_removal(text in r#"(if |for |set |call |goto |in|do|[&|()^"%!~:<>=,x1 \n文]){0,16}"#) {
        prop_assert_ne!(project().analyse(&format!("del x.txt\n{text}")).verdict, Verdict::Safe);
    }
}
