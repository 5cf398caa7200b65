//! Programs of Windows: its shells, robocopy and their kin.

mod copy;
mod shells;

use crate::model::{DoubtKind, Invocation, Outcome, Word, command_line, is_batch_file, program_name};
use crate::programs;
use crate::world::{Links, World};

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    Some(match program {
        "cmd" => shells::cmd(world, call, &command_line::join(call.args())),
        "pwsh" | "powershell" => shells::powershell(world, program, call),
        "wsl" => shells::wsl(world, call),
        "forfiles" => for_files(world, call)?,
        "robocopy" => copy::robocopy(world, call),
        "xcopy" => copy::xcopy(world, call),
        _ if program.ends_with(".ps1") => shells::powershell_file(world, call),
        _ if is_batch_file(&call.words[0]) => return shells::batch_file(world, call, &command_line::join(call.args())),
        _ => return None,
    })
}

/// `forfiles` runs a command for each file that it picks. Which ones is not worked out.
fn for_files(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let value = |switch: &str| call.args().iter().skip_while(|word| !word.eq_ignore_ascii_case(switch)).nth(1);
    let removes = |word: &str| ["del", "erase", "rd", "rmdir"].iter().any(|name| word.eq_ignore_ascii_case(name));
    value("/c").filter(|command| command.split_whitespace().any(removes))?;
    let dir = world.find(&call.process, &value("/p").map_or(".".into(), |dir| dir.replace('\\', "/")), Links::Follow);
    Some(Outcome::quiet(world.doubt_place(&dir, DoubtKind::UnknownTree)))
}

/// Starts the program of `call` with `line` as its arguments. cmd and batch files read that line in their own way.
pub fn start(world: &mut World, call: &Invocation, line: &str) -> Outcome {
    let program = &call.words[0];
    if program_name(program) == "cmd" {
        return shells::cmd(world, call, line);
    }
    let batch = is_batch_file(program).then(|| shells::batch_file(world, call, line)).flatten();
    batch.unwrap_or_else(|| {
        let words: Vec<Word> = [program.clone()].into_iter().chain(command_line::split(line)).collect();
        programs::run(world, &call.with_words(words))
    })
}
