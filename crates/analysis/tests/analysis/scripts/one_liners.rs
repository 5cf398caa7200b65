use analysis::DoubtKind;

use super::{DATA, project};

#[test]
fn an_edit_in_place_is_safe_whatever_its_pattern_says() {
    let project = project();
    project.assert_safe("perl -pi -e 's/unlink x/rmtree(\"data\")/g' notes.md");
    project.assert_safe("ruby -i.bak -pe 'gsub(/rm_rf/, \"unlink\")' notes.md");
    assert!(project.analyse("perl -pi -e 's/a/b/' notes.md").targets.contains(&project.path("notes.md")));
}

#[test]
fn literal_targets_are_measured_and_others_doubted() {
    let project = project();
    project.assert_loses("perl -e 'unlink <data/*.csv>, \"notes.md\"'", &["data/a.csv", "notes.md"]);
    project.assert_loses("perl -MFile::Path=rmtree -e 'rmtree(\"data\") or die'", &DATA);
    project.assert_loses("ruby -rfileutils -e 'FileUtils.rm_rf(Dir[\"data/*\"])'", &DATA);
    project.assert_loses("perl -ni -e 's/a/b/' notes.md", &["notes.md"]);
    project.assert_safe("perl -e 'unlink glob(\"*.none\")'");
    project.assert_unsure("perl -e 'unlink $name'", DoubtKind::UnknownTarget);
}
