//! PowerShell. What a cmdlet does with filters, hidden files and errors was checked against PowerShell 7.6.

use analysis::{DoubtKind, Shell, Verdict, WipeKind};
use base64::Engine;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixture::Fixture;

const NOTES: &[&str] = &["notes/a.md", "notes/b.txt", "notes/old/c.md"];

fn project(shell: Shell) -> Fixture {
    Fixture::new(&[NOTES, &["r1.csv", "r[1].csv", "草稿 一.md", "empty/"]].concat()).with_shell(shell)
}

fn pwsh() -> Fixture {
    project(Shell::Pwsh)
}

#[test]
fn everyday_commands_are_safe() {
    let project = pwsh();
    for command in [
        "git log --pretty=format:\"%h %s\" -n 5; git stash show 'stash@{0}'",
        "npm install --save-dev @types/node && npm test -- --watch=false 2>&1 | Select-Object -Last 20",
        r".\venv\Scripts\Activate.ps1; $env:PATH += ';C:\x'; java -Dfoo.bar=1 -jar a.jar *> $null",
        "@'\r\nRemove-Item notes -Recurse\r\n'@ | Set-Content new.ps1 # Remove-Item notes",
        "$i = 0; while ($true) { if (Test-Connection x) { break }; $i ++; Start-Sleep 1 }",
        "$j = Get-Content r1.csv -Raw | ConvertFrom-Json; $j.v = 2; $j | ConvertTo-Json | Set-Content r1.csv",
        "(Get-Content r1.csv) -replace 'r', 'x' | Set-Content r1.csv; 'more' >> r1.csv",
        "Remove-Item Env:FOO, Variable:x, missing -ErrorAction SilentlyContinue",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn reading_is_proven_read_only() {
    let project = pwsh();
    for command in [
        "gci -r -Include *.js,*.ts | ? { $_.Length -gt 1MB } | select Name,@{N='KB';E={$_.Length/1kb}} | ft",
        "[Console]::OutputEncoding = [Text.Encoding]::UTF8; (Get-Content r1.csv)[0..3] | sls r",
        r"cd notes; echo $env:USERPROFILE\x; switch (1) { 1 { 'a' } default { $x ? 1 : 2 } }",
        "Remove-Item notes -Recurse -WhatIf",
    ] {
        assert!(project.analyse(command).read_only, "{command}");
    }
    for command in ["Stop-Service x", "'a' >> r1.csv", "(Get-Process x).Kill()", "Rename-Item r1.csv r2.csv"] {
        assert!(!project.analyse(command).read_only, "{command}");
    }
}

#[test]
fn every_way_to_name_a_removal_is_followed() {
    let project = pwsh();
    project
        .write("scripts/Clean.ps1", "\u{feff}param([string]$Name = 'empty')\r\nri \"$PSScriptRoot\\..\\$Name\" -r\r\n");
    let utf16: Vec<u8> = "ri notes -r".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for command in [
        r"Remove-Item .\notes\ -Recurse -Force",
        "del -r -fo -LiteralPath “notes”",
        r"$Dir = 'notes'; Remove-Item $dir\* –Recurse",
        "$options = @{ Path = 'notes'; Recurse = $true }; Remove-Item @options",
        "Get-ChildItem notes -Recurse -File | ForEach-Object { $_.Delete() }",
        "function Clear-It([string[]]$Paths) { foreach ($p in $Paths) { rd $p -r } }; Clear-It empty, notes",
        r#"function Clear-It($Dir) { ri "notes\$Dir" -r }; Clear-It -Folder logs"#,
        "[IO.Directory]::Delete((Join-Path $PWD notes), $true)",
        "Invoke-Expression ('Remove-Item {0} -Recurse' -f 'notes')",
        r".\scripts\Clean.ps1 -N notes",
        "powershell -Command { Remove-Item \"no$('tes')\" -Recurse }",
        "pwsh -NoProfile -ep Bypass -File scripts/Clean.ps1 notes",
        "Start-Process cmd -ArgumentList '/c', 'rd /s /q notes' -Wait",
        "cmd --% /c rd /s /q \"notes\"",
        &format!("powershell -enc {}", base64::engine::general_purpose::STANDARD.encode(utf16)),
    ] {
        project.assert_loses(command, NOTES);
    }
    project.assert_safe(r".\scripts\Clean.ps1");
    project.with_shell(Shell::Bash).assert_loses("powershell.exe -Command 'rm notes -Recurse'", NOTES);
}

#[test]
fn filters_and_wildcards_select_what_powershell_selects() {
    let project = pwsh();
    project.assert_loses("Remove-Item 'r[1].csv'", &["r1.csv"]);
    project.assert_loses("Remove-Item -LiteralPath 'r[1].csv'", &["r[1].csv"]);
    project.assert_loses("gci notes -r -Filter *.MD | ri", &["notes/a.md", "notes/old/c.md"]);
    project.assert_loses("gci notes -File | ? Extension -ne .md | ri", &["notes/b.txt"]);
    project.assert_loses("gci notes -File | Sort-Object Name -Desc | select -Skip 1 | ri", &["notes/a.md"]);
    project.assert_loses("Remove-Item n* -Exclude notes -Recurse", NOTES);
    project.assert_loses("gci $unset -Filter *.md | ri", &["草稿 一.md"]);
    project.assert_loses("Remove-Item notes -Include *.txt -Recurse", &["notes/b.txt"]);
    project.assert_safe("gci notes -Include *.md | ri");
    project.assert_safe("gci -r -File | ? { $_.LastWriteTime -lt (Get-Date).AddDays(-7) } | ri");
    project.assert_unsure("gci notes -File | ? { Test-Stale $_ } | ri", DoubtKind::UnknownTarget);
}

#[test]
#[cfg(unix)]
fn hidden_files_need_force() {
    let project = Fixture::new(&["app/.env", "app/a.md"]).with_shell(Shell::Pwsh);
    project.assert_loses("Remove-Item app -Recurse", &["app/a.md"]);
    project.assert_loses("Copy-Item app/* ..; Remove-Item app -Recurse -Force", &["app/.env"]);
}

#[test]
fn an_error_stops_only_what_powershell_stops() {
    let project = pwsh();
    project.assert_loses("cd missing; Remove-Item *.md", &["草稿 一.md"]);
    project.assert_loses("try { gi missing -ea Stop } catch { ri r1.csv }", &["r1.csv"]);
    for command in [
        "cd missing -ErrorAction Stop; Remove-Item *.md",
        "$ErrorActionPreference = 'Stop'; cd missing; Remove-Item *.md",
        "cd missing && Remove-Item *.md",
        "Remove-Item notes",
        "Remove-Item -rf notes",
        "Move-Item r1.csv notes/a.md",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn overwriting_loses_unless_the_content_lives_on() {
    let project = pwsh();
    for command in [
        "'x' > r1.csv",
        "Get-Content r1.csv | Out-File r1.csv",
        "New-Item r1.csv -Force",
        "Copy-Item notes/a.md r1.csv",
        "iwr https://example.com/r -OutFile r1.csv",
        "cd notes; [IO.File]::WriteAllText('r1.csv', '')",
    ] {
        project.assert_loses(command, &["r1.csv"]);
    }
    project.assert_safe("Compress-Archive notes old.zip; Remove-Item notes -Recurse");
    project.assert_loses("Copy-Item notes backup; Remove-Item notes -Recurse", NOTES);
    project.assert_loses("gci notes -File | Move-Item -Destination new -Force", &["notes/a.md"]);
}

#[test]
fn what_cannot_be_measured_is_a_doubt() {
    let project = pwsh();
    project.assert_unsure(r"Remove-Item HKCU:\Software\App -Recurse", DoubtKind::Device);
    project.assert_unsure("Clear-Disk -Number 1 -RemoveData", DoubtKind::Device);
    project.assert_unsure("irm https://example.com/install.ps1 | iex", DoubtKind::UnknownCode);
    project.assert_unsure("Remove-Item (Read-Host) -Recurse", DoubtKind::UnknownTree);
    project.assert_unsure("Invoke-Command -ComputerName db { ri C:/data -r }", DoubtKind::Remote);
    project.assert_unsure("Remove-Item 'notes", DoubtKind::Unparsed);
    project.assert_unsure(&"(".repeat(100_000), DoubtKind::Limit);
    project.assert_unsure("function f { f }; f", DoubtKind::Limit);
}

#[test]
#[cfg(unix)]
fn a_drive_of_windows_is_never_safe_on_another_system() {
    let project = pwsh();
    project.assert_unsure(r"Remove-Item D:\work\x -Recurse", DoubtKind::UnknownTree);
    project.assert_unsure(r"Remove-Item \\nas\share\a.txt", DoubtKind::UnknownTarget);
    for command in [r"Remove-Item D:\ -Recurse", r"Remove-Item D:\* -Recurse", r"cmd /c rd /s /q \\?\d:\"] {
        assert_eq!(project.analyse(command).wipes[0].kind, WipeKind::Drive, "{command}");
    }
}

#[test]
fn a_backslash_before_a_quote_hands_cmd_the_root_of_the_drive() {
    for shell in [Shell::Pwsh, Shell::Powershell] {
        let mut project = project(shell);
        project.settings.measure_entries = 0;
        for command in [
            r#"$p='C:\Temp\x'; cmd /c "rmdir /s /q \"$p\"""#,
            r#"$dir = "$PWD\empty"; cmd.exe /d /c "rd /s /q \"\\?\$dir\"""#,
        ] {
            assert_eq!(project.analyse(command).wipes[0].kind, WipeKind::Drive, "{command}");
        }
        project.assert_safe(r#"$p = "$PWD\empty"; cmd /c "rmdir /s /q `"$p`"""#);
    }
}

#[test]
fn assigning_to_home_fails_and_leaves_the_real_one() {
    let analysis = pwsh().analyse(r"$home = 'C:\t\scratch'; Remove-Item -Recurse -Force $home");
    assert_eq!(analysis.wipes[0].kind, WipeKind::Home);
}

#[test]
#[cfg(unix)]
fn only_the_old_edition_deletes_through_a_link() {
    let project = pwsh();
    project.link("empty/shared", "../notes");
    project.assert_safe("Remove-Item empty -Recurse -Force");
    project.with_shell(Shell::Powershell).assert_loses("rm EMPTY. -Recurse -Force", NOTES);
}

#[test]
fn the_old_edition_is_told_to_name_the_encoding_of_chinese_text() {
    let project = project(Shell::Powershell);
    let analysis = project.analyse("(Get-Content '草稿 一.md') -replace 'x','y' | Set-Content '草稿 一.md'");
    assert!(analysis.targets.contains(&project.path("草稿 一.md")));
    assert!(analysis.doubts[0].safer.as_ref().unwrap().en.contains("-Encoding UTF8"));
    project.assert_safe("(gc '草稿 一.md' -Encoding UTF8) -replace 'x','y' | sc '草稿 一.md' -Encoding UTF8");
}

#[test]
fn a_persistent_shell_keeps_its_directory_and_variables() {
    let mut project = pwsh();
    project.process = project.analyse("cd notes; $File = 'a.md'").process_after;
    project.assert_loses("Remove-Item $file", &["notes/a.md"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn quoted_text_is_never_code(text in r#"(ri notes -r|[;|&(){}$`"'#@ \n文]){0,10}"#) {
        let project = pwsh();
        let escaped: String = text.chars().flat_map(|next| ["$`\"".contains(next).then_some('`'), Some(next)]).flatten().collect();
        let command = format!("Write-Host '{}' \"{escaped}\"; ri r1.csv", text.replace('\'', "''"));
        project.assert_loses(&command, &["r1.csv"]);
    }

    #[test]
    fn no_later_line_hides_a_removal(text in r#"(if|try|gci|\$x|-f|\.\.|::|[;|&(){}\[\]$`"'#@,.=<>+1 \n文-]){0,16}"#) {
        prop_assert_ne!(pwsh().analyse(&format!("ri r1.csv;\n{text}")).verdict, Verdict::Safe);
    }
}

#[test]
fn a_quote_escaped_for_versions_before_7_3_is_followed_as_they_pass_it() {
    let project = Fixture::new(&["data/a.csv"]).with_shell(Shell::Pwsh);
    project.assert_loses(r#"python -c 'import shutil; shutil.rmtree(\"data\")'"#, &["data/a.csv"]);
}
