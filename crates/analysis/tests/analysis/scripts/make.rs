use analysis::{DoubtKind, Verdict};

use super::{DATA, project};
use crate::fixture::Fixture;

fn with_makefile(text: &str) -> Fixture {
    let project = project();
    project.write("Makefile", text);
    project
}

#[test]
fn variables_and_conditionals_decide_the_target_whatever_the_line_ends() {
    let text = "OUT ?= empty\ninclude more.mk\nall:\n\t@echo rm -rf data\nifeq ($(FULL),1)\nOUT += $(EXTRA:.x=.md)\nendif\n\
        clean: # comment\n\t-$(RM) -r \\\n\t  $(OUT)\nagain:\n\t$(MAKE) clean\n";
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let project = with_makefile(&text);
        project.write("more.mk", "EXTRA := $(addsuffix .x,notes)");
        for command in ["make", "make clean", "make -n clean OUT=data", "make missing clean OUT=data"] {
            project.assert_safe(command);
        }
        for command in [
            "make -j 4 clean OUT=data",
            "OUT=data make clean",
            "make again OUT=data",
            "cd .. && make -C project clean OUT=data",
        ] {
            project.assert_loses(command, &DATA);
        }
        project.assert_loses("make clean FULL=1", &["notes.md"]);
    }
}

#[test]
fn each_line_has_its_own_shell_and_a_failure_stops_the_recipe() {
    let project = with_makefile(
        "a:\n\tcd empty\n\trm -f notes.md\nb:\n\tcd empty && rm -f notes.md\nc:\n\tfalse\n\trm notes.md\n",
    );
    project.assert_loses("make", &["notes.md"]);
    project.assert_safe("make b c");
}

#[test]
fn prerequisites_are_made_first_and_a_file_that_is_up_to_date_is_left() {
    let project = with_makefile("all: wipe-data notes.md\nnotes.md:\n\techo new > $@\nwipe-%:\n\trm -rf $*\n");
    project.assert_loses("make", &DATA);
    project.assert_loses("make -B notes.md", &["notes.md"]);
}

#[test]
fn a_variable_that_explodes_is_doubted() {
    with_makefile("A = $(A) $(A)\nall:\n\trm -rf $(A)\n").assert_unsure("make", DoubtKind::Limit);
}

#[test]
fn no_jumble_of_make_syntax_without_a_removal_panics_or_loses() {
    let mut random = fastrand::Rng::with_seed(4);
    let pieces: Vec<&str> = "$|$(|)|${|}|:|=|:=|+=|%|,| |\n|\n\t|\\\n|#|;|\"|A|文|ifeq |else|endif|define |call |foreach |eval |subst |word ".split('|').collect();
    let project = project();
    for _ in 0..500 {
        let text: String = (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        project.write("Makefile", &text);
        assert_ne!(project.analyse("make").verdict, Verdict::Loses, "{text:?}");
    }
}
