//! Cmdlets that run other code.

use super::super::statements::ignoring;
use super::super::value::join;
use super::{Call, Cmdlet, Flow, Given, PowerShell, Stop, Value};
use crate::model::{Content, DoubtKind, Invocation, Output, Word};
use crate::world::Links;

pub const CMDLETS: &[Cmdlet] = &[
    Cmdlet("invoke-expression", "command", |shell, call| {
        call.input_or("command").iter().try_for_each(|code| match code.is_vague() {
            true => {
                shell.unknown_code();
                Ok(())
            }
            false => shell.run_text(&code.text(), Vec::new(), None),
        })
    }),
    Cmdlet(
        "invoke-command start-job start-threadjob measure-command",
        "scriptblock|command|expression; argumentlist|args filepath computername|cn session hostname credential name",
        invoke_command,
    ),
    Cmdlet(
        "start-process",
        "filepath|pspath|path argumentlist|args; credential workingdirectory nonewwindow|nnw? passthru? wait? verb \
            redirectstandarderror|rse redirectstandardinput|rsi redirectstandardoutput|rso windowstyle environment",
        start_process,
    ),
    Cmdlet("import-module", "name; force?", |shell, call| {
        shell.world.may_write();
        let Some(name) = call.text("name").filter(|name| name.to_lowercase().ends_with(".psm1")) else { return Ok(()) };
        let file = shell.place(&name, Links::Follow);
        shell.run_file(&file, Vec::new(), None)
    }),
    Cmdlet("new-object", "typename argumentlist|args; comobject property", |shell, call| {
        let name = call.text("typename").unwrap_or_default().to_lowercase();
        let made = match call.get("property") {
            Some(properties) => properties.clone(),
            None => shell.static_method(name.trim_start_matches("system."), "new", &call.elements("argumentlist"))?,
        };
        shell.out.push(made);
        Ok(())
    }),
];

fn invoke_command(shell: &mut PowerShell, call: &Call) -> Flow {
    let code = call.rest.first().or(call.get("scriptblock")).or(call.get("filepath")).cloned().unwrap_or_default();
    let is_remote =
        !call.rest.is_empty() || ["computername", "session", "hostname"].iter().any(|name| call.get(name).is_some());
    let args = call.elements("argumentlist").into_iter().map(Given::Value).collect();
    let state = shell.state.clone();
    if is_remote {
        // Nothing is known of the other machine's files, so whatever the code destroys there is a doubt.
        let text = code.text().to_lowercase();
        let mut words = text.split(|character: char| !character.is_alphanumeric() && character != '-');
        let destroys = |name: String| {
            ["remove-", "clear-", "format-volume", "set-content"].iter().any(|verb| name.starts_with(verb))
        };
        if words.any(|word| destroys(shell.full_name(word)) || matches!(word, "rm" | "rmdir" | "delete")) {
            let reason = text!(windows::deletes_remotely, command = "Invoke-Command");
            shell.world.doubt_certain(DoubtKind::Remote, reason, None);
        }
        shell.world.may_write();
        shell.emit(Value::unknown());
        return Ok(());
    }
    let flow = shell.command(&code, args, call.input.clone(), false);
    shell.state.process = state.process;
    ignoring(Stop::Exit, flow)
}

/// Its arguments are joined with spaces, and never quoted.
fn start_process(shell: &mut PowerShell, call: &Call) -> Flow {
    let program = call.text("filepath").ok_or(Stop::Error)?;
    let mut invocation = Invocation::new(vec![Word(program.replace('\\', "/"))], &shell.state.process);
    if let Some(dir) = call.text("workingdirectory") {
        invocation.process.cwd = shell.place(&dir, Links::Follow).path;
    }
    for name in ["redirectstandardoutput", "redirectstandarderror"].iter().filter_map(|name| call.text(name)) {
        let file = shell.place(&name, Links::Follow);
        shell.world.write(&file, Content::unknown());
    }
    shell.world.may_write();
    shell.surprises += 1;
    // An address or a document is only opened.
    if !program.contains("://") {
        shell.programs.start(
            shell.world,
            &Invocation { output: Output::Ignored, ..invocation },
            &join(&call.elements("argumentlist"), " ").text,
        );
    }
    shell.out.extend(call.has("passthru").then(Value::unknown));
    Ok(())
}
