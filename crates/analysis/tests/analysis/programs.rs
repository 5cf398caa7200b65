//! The programs that destroy files, with their real flags.

use analysis::DoubtKind;

use crate::fixture::Fixture;

fn project() -> Fixture {
    let project = Fixture::new(&["a", "b", "dir/a", "dir/c", "empty/", "../Documents/cv.md"]);
    project.write("list", "one\ntwo\nthree\nfour\n");
    project
}

#[test]
fn content_that_survives_somewhere_is_not_lost() {
    let project = project();
    for command in [
        "cp a copy && rm a",
        "mv a b2",
        "cp a \"copy-$(unknown-tool)\" && rm a",
        "cp -a dir/. empty/ && rm -r dir",
        "tar czf all.tgz dir && rm -r dir",
        "zip -qr all dir && rm -r dir",
        "gzip a",
        "cat a b > both && rm a b",
        "sort list > sorted && mv sorted list",
        "text=$(cat list); echo \"$text\" > list",
        "sed -i 's/one/1/; 2d' list",
        "echo more >> a",
        "rm -Recurse -Force dir",
        "mv -n a b; cp -n a b; cp --backup a b; rm -i a",
        "rsync -a --remove-source-files dir/ empty/",
        "d=$(mktemp -d) && cp -r dir \"$d\" && rm -r \"$d\"",
        "echo 'print(1)' > check.py && unknown-tool check.py; rm check.py",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn effects_apply_in_order() {
    let project = project();
    project.assert_loses("mv a empty/ && rm -r empty", &["a"]);
    project.assert_loses("cp dir copy; rm -r dir", &["dir/a", "dir/c"]);
    project.assert_loses("tar cf dir/all.tar dir/a && rm -r dir", &["dir/a", "dir/c"]);
    project.assert_loses("tar cf all.tar --exclude=c dir && rm -r dir", &["dir/c"]);
    project.assert_loses("sort list > list", &["list"]);
    project.assert_loses("mv a new; mv b new", &["a"]);
    project.assert_loses("cp -s a alias && rm a", &["a"]);
    project.assert_loses("mv --backup=none b a", &["a"]);
}

#[test]
fn each_way_of_overwriting_names_the_file() {
    let project = project();
    for command in [
        "> list",
        "echo x 2> list",
        "cp a list",
        "install -m 644 a list",
        "ln -sf a list",
        "echo x | tee list",
        "truncate -s 0 list",
        "dd if=/dev/zero of=list count=1",
        "shred -u list",
        "sed -i '2,$d' list",
        "head -1 list > top && mv top list",
        "curl -sSLo list https://example.com/x",
        "curl -O https://example.com/list?v=1",
        "wget -qO list https://example.com/x",
        "tar cf list a",
        "yes | rm -i list",
    ] {
        project.assert_loses(command, &["list"]);
    }
    project.assert_loses("mv a dir", &["dir/a"]);
}

#[test]
fn find_deletes_what_its_expression_selects() {
    let project = project();
    project.assert_loses("find . -name a -delete", &["a", "dir/a"]);
    project.assert_loses("find . -path ./dir -prune -o -name a -exec rm {} +", &["a"]);
    project.assert_loses("find dir -type f ! -name a -execdir rm {} \\;", &["dir/c"]);
    project.assert_loses("echo '?? list' | cut -c4- | xargs rm", &["list"]);
    project.assert_loses("grep -rl three . | xargs -I{} rm {}", &["list"]);
    project.assert_safe("find . -type f -mtime +1 -delete -o -type d -empty -delete");
}

#[test]
fn rsync_deletes_what_the_source_lacks() {
    let project = project();
    project.assert_loses("rsync -a --delete empty/ dir/", &["dir/a", "dir/c"]);
    project.assert_loses("rsync -a --delete --exclude=c empty/ dir/", &["dir/a"]);
    project.assert_safe("rsync -a --delete empty dir/; rsync -an --delete empty/ dir/");
    project.assert_unsure("rsync -a --delete dir/ web:/srv/", DoubtKind::Remote);
}

#[test]
fn unpacking_overwrites_the_members_of_the_archive() {
    let project = project();
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_path_with_name(project.path("b"), "dir/c").unwrap();
    project.write("x.tar", archive.into_inner().unwrap());
    project.assert_loses("tar xf x.tar", &["dir/c"]);
    project.assert_loses("tar -xf x.tar -C dir --strip-components=1", &["dir/c"]);
    project.assert_safe("tar xkf x.tar; tar tf x.tar; tar xf x.tar -C empty");
    project.assert_loses("cat x.tar | tar x", &["dir/c"]);
    project.assert_loses("tar cf - a | tar xf - -C dir", &["dir/a"]);
    project.assert_safe("tar czf all.tgz dir && rm -r dir && tar xzf all.tgz && rm all.tgz");
    project.assert_unsure("unknown-tool a | tar x", DoubtKind::UnknownTarget);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_where_the_program_follows_it() {
    let project = project();
    project.link("docs", "../Documents");
    project.link("alias", "a");
    project.link("loop", "loop");
    project.assert_safe("rm -rf docs alias loop/x; find docs -delete");
    project.assert_safe("mv b alias");
    project.assert_loses("cp b alias", &["a"]);
    for command in ["rm -rf docs/", "rm -rf docs/*", "find -L . -name 'cv*' -delete", "rm -r docs/../Documents"] {
        project.assert_loses(command, &["../Documents/cv.md"]);
    }
    project.assert_safe("cd docs && cd .. && rm -rf Documents");
    project.assert_loses("cd -P docs && cd .. && rm -rf Documents", &["../Documents/cv.md"]);
}

#[cfg(unix)]
#[test]
fn writing_to_a_disk_device_is_a_doubt_of_its_own() {
    project().assert_unsure("dd if=/dev/zero of=/dev/sdz bs=1M", DoubtKind::Device);
}

#[test]
fn a_duplicate_in_other_letter_case_is_the_same_folder_where_the_disk_says_so() {
    let project = project();
    let command = "cp a dir/n && rm -rf DIR";
    if project.path("DIR").exists() {
        project.assert_loses(command, &["dir/a", "dir/c"])
    } else {
        project.assert_safe(command)
    }
}
