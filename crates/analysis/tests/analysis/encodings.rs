//! Scripts that were saved in a code page.

use analysis::{DoubtKind, Shell};
use encoding_rs::{BIG5, GBK};

use crate::fixture::Fixture;

#[test]
fn a_script_in_gbk_has_the_verdict_of_its_utf8_twin() {
    let project = Fixture::new(&["草稿/b.md"]).with_shell(Shell::Pwsh);
    for (name, text, command) in [
        ("tidy.ps1", "Remove-Item -Recurse 草稿\r\n", "powershell -File ./tidy.ps1"),
        ("tidy.bat", "rd /s /q 草稿\r\n", "cmd /c tidy.bat"),
        ("tidy.py", "# coding: gbk\nimport shutil\nshutil.rmtree('草稿')\n", "python tidy.py"),
    ] {
        project.write(name, GBK.encode(text).0);
        project.assert_loses(command, &["草稿/b.md"]);
    }
    project.write("hello.bat", GBK.encode("rem 问候\r\necho 完成\r\n").0);
    project.assert_safe("cmd /c hello.bat");
}

#[test]
fn a_script_in_another_code_page_is_a_doubt_that_names_the_encoding() {
    let project = Fixture::new(&["草稿/b.md"]).with_shell(Shell::Pwsh);
    project.write("tidy.ps1", BIG5.encode("Remove-Item -Recurse 草稿\r\n").0);
    project.assert_unsure("./tidy.ps1", DoubtKind::UnknownTarget);
    assert!(project.analyse("./tidy.ps1").doubts[0].reason.en.contains("not UTF-8"));
}
