//! When a copy keeps its original from being lost.

use analysis::Shell;

use crate::fixture::Fixture;

const DATA: &[&str] = &["data/a.csv", "data/sub/b.csv"];

#[test]
fn a_copy_that_will_work_counts() {
    let project = Fixture::new(DATA);
    for command in [
        "cp -r data bak; rm -r data",
        "cp --recursive --preserve=all data bak & wait; rm -r data",
        "mkdir -p d && cp -a data d && rm -r data",
        "mkdir -p d && cp -a data d && echo done\nrm -r data",
        "tar czf d.tgz data && build; rm -r data",
        "if probe; then rsync -a data/ bak; else cp -r data bak; fi; rm -r data",
        "robocopy data bak //E; rm -r data",
        "MSYS_NO_PATHCONV=1 robocopy data bak /E; rm -r data",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn a_copy_that_may_not_happen_counts_only_for_a_delete_that_depends_on_it() {
    let project = Fixture::new(DATA);
    for command in [
        "robocopy data bak /E /MOVE; rm -rf data",
        "xcopy data bak /E /I || echo failed; rm -r data",
        "robocopy data bak /E && echo done; rm -r data",
        "build && cp -r data bak; rm -r data",
        "if probe; then cp -r data bak; fi; rm -r data",
        "cp -Recurse data bak; rm -r data",
        "cp -r --exclude=tmp data bak; rm -r data",
        "cp -r data bak & rm -r data",
    ] {
        project.assert_loses(command, DATA);
    }
    for command in [
        "robocopy data bak /E /MOVE && rm -rf data",
        "robocopy data bak /E || exit 1; rm -r data",
        "set -e; xcopy data bak /E /I; rm -r data",
        "if xcopy data bak /E /I; then rm -r data; fi",
        "build && cp -r data bak && rm -r data",
        "build && cp -r data bak || { echo failed; exit 1; }; rm -r data",
        "if probe; then cp -r data bak; rm -r data; fi",
        "build && mv data bak; ls",
    ] {
        project.assert_safe(command);
    }
    project.with_shell(Shell::Pwsh).assert_safe("robocopy data bak /E; Remove-Item -Recurse data");
}

#[test]
fn a_program_that_is_not_installed_copies_nothing() {
    let mut project = Fixture::new(&["data/a.csv", "data/sub/b.csv", "../bin/zip"]);
    let folder = project.path("../bin");
    project.process.env.set("PATH", folder.as_path().into());
    project.assert_loses("7z a d.7z data; rm -r data", DATA);
    project.assert_safe("7z a d.7z data && rm -r data");
    project.assert_safe("zip -r d.zip data; rm -r data");
}

#[test]
fn what_a_copy_leaves_out_is_lost_even_if_it_succeeds() {
    let project = Fixture::new(DATA);
    project.write("data/a.csv", "a,b\n".repeat(1000));
    project.write("skipped", "a.csv\n");
    for command in ["rsync -a --max-size=1K data/ bak && rm -r data", "tar cf d.tar -X skipped data && rm -r data"] {
        project.assert_loses(command, &["data/a.csv"]);
    }
    for command in [
        "tar cf d.tar --no-recursion data && rm -r data",
        "rsync -a --files-from=skipped data/ bak && rm -r data",
        "robocopy data bak //E //MAXAGE:7 && rm -r data",
    ] {
        project.assert_loses(command, DATA);
    }
    project.assert_safe("rsync -a --max-size=1M data/ bak && rm -r data");
}

#[test]
fn the_backup_of_sed_counts_only_while_it_is_there() {
    let project = Fixture::new(&[]);
    project.write("list", "1\n2\n3\n4\n5\n");
    project.assert_safe("sed -n 1p -i.bak list");
    project.assert_safe("sed -i.bak s/1/one/ list && rm list.bak");
    project.assert_loses("sed -n 1p -i list", &["list"]);
    project.assert_loses("sed -n 1p -i.bak list && rm list.bak", &["list"]);
}
