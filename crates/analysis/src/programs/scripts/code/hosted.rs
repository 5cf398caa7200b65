//! A program as DSH's `run_code` runs it: the body of an async TypeScript function, with DSH's tools as `tools`.

use std::path::PathBuf;

use super::{Language, Source, follow};
use crate::model::{DoubtKind, Invocation, Outcome, Process};
use crate::world::World;

/// Globals through which no file can be reached, but by a tool call that is guarded by itself.
const HARMLESS_GLOBALS: &str = "tools ToolCallError console JSON Math Object Array Promise String Number Boolean Date \
    Map Set RegExp Error URL undefined NaN Infinity parseInt parseFloat isNaN encodeURIComponent decodeURIComponent \
    structuredClone setTimeout";
/// One of these is in the text of any program that loads a module, even in a function that is not followed.
const LOADERS: [&str; 7] = ["import(", "import (", "require(", "process.", "globalThis", "eval(", "Function("];

pub fn run(world: &mut World, text: &str, process: &Process) {
    world.enter_script(text, |world| {
        let call = Invocation::new(vec!["node".into()], process);
        let source = Source { language: Language::TypeScript, text: text.into(), file: None };
        let (_, progress) = follow(world, &call, source, call.words.clone(), PathBuf::new());
        let loads = LOADERS.iter().any(|loader| text.contains(loader));
        let is_harmless = |name: &str| HARMLESS_GLOBALS.split(' ').any(|harmless| harmless == name);
        if loads && progress.skipped_text {
            world.begin_statement(text, 0..text.len());
            world.doubt(DoubtKind::Unparsed, text!(analysis::unparsed, language = "TypeScript"));
        } else if loads || !progress.globals.iter().all(|name| is_harmless(name)) {
            world.may_write();
        }
        Outcome::unknown()
    });
}
