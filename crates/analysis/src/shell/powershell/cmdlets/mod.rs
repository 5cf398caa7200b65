//! The built-in commands. One that is not listed here is followed as an unknown program.

mod code;
mod content;
mod listing;
mod objects;
mod removal;
mod session;
mod transfer;

use super::binding::{Call, Formal, Given};
use super::commands::Input;
use super::syntax::Stop;
use super::value::Value;
use super::{Flow, PowerShell};
use crate::model::PROGRAMS;
use crate::world::windows::System;

type Action = fn(&mut PowerShell, &Call) -> Flow;

/// A name, a signature as [`Formal::list`] reads it, and what the cmdlet does.
struct Cmdlet(&'static str, &'static str, Action);

/// These refuse arguments that do not fit their signature, and honour `-WhatIf`.
const WRITING: &[&[Cmdlet]] = &[removal::CMDLETS, transfer::CMDLETS, content::WRITING];
/// Their signatures list only what matters to us.
const OTHERS: &[&[Cmdlet]] = &[listing::CMDLETS, content::READING, objects::CMDLETS, session::CMDLETS, code::CMDLETS];

const ALIASES: &str = "?=where-object %=foreach-object cd=set-location chdir=set-location \
    clc=clear-content cli=clear-item cls=clear-host clv=clear-variable copy=copy-item cpi=copy-item cvpa=convert-path \
    del=remove-item dir=get-childitem echo=write-output epcsv=export-csv erase=remove-item fl=format-list \
    foreach=foreach-object ft=format-table fw=format-wide gal=get-alias gc=get-content gci=get-childitem \
    gcm=get-command gdr=get-psdrive gi=get-item gl=get-location gm=get-member gmo=get-module gp=get-itemproperty \
    gps=get-process group=group-object gu=get-unique gv=get-variable icm=invoke-command iex=invoke-expression \
    ipcsv=import-csv ipmo=import-module irm=invoke-restmethod iwr=invoke-webrequest measure=measure-object \
    mi=move-item move=move-item nal=new-alias ni=new-item nv=new-variable oh=out-host popd=pop-location \
    pushd=push-location pwd=get-location rd=remove-item ren=rename-item ri=remove-item rni=rename-item \
    rp=remove-itemproperty rv=remove-variable rvpa=resolve-path sajb=start-job sal=set-alias saps=start-process \
    select=select-object set=set-variable si=set-item sl=set-location sls=select-string sv=set-variable \
    type=get-content where=where-object";
/// Elsewhere these names run the system's own programs.
const WINDOWS_ALIASES: &str = "ac=add-content cat=get-content clear=clear-host compare=compare-object cp=copy-item \
    diff=compare-object ls=get-childitem mkdir=md mv=move-item ps=get-process rm=remove-item rmdir=remove-item \
    sleep=start-sleep sort=sort-object start=start-process tee=tee-object write=write-output";
const LEGACY_ALIASES: &str = "curl=invoke-webrequest sc=set-content wget=invoke-webrequest";

impl PowerShell<'_, '_> {
    /// The command that a name in lower case stands for.
    pub(super) fn full_name(&self, name: &str) -> String {
        let name = name
            .strip_prefix("microsoft.powershell.")
            .and_then(|rest| rest.split_once('\\'))
            .map_or(name, |(_, name)| name);
        let name = self.aliases.get(name).map_or(name, String::as_str);
        let tables =
            [(ALIASES, true), (WINDOWS_ALIASES, self.system == System::Windows), (LEGACY_ALIASES, self.legacy)];
        let mut aliases = tables.into_iter().filter(|(_, applies)| *applies).flat_map(|(table, _)| table.split(' '));
        aliases.find_map(|alias| alias.strip_prefix(name)?.strip_prefix('=')).unwrap_or(name).to_owned()
    }
}

fn find(tables: &[&'static [Cmdlet]], name: &str) -> Option<&'static Cmdlet> {
    tables.iter().copied().flatten().find(|cmdlet| cmdlet.0.split(' ').any(|known| known == name))
}

pub(super) fn exists(name: &str) -> bool {
    find(WRITING, name).or(find(OTHERS, name)).is_some()
        || PROGRAMS.cmdlets.reporting.contains(name)
        || PROGRAMS.cmdlets.silent.contains(name)
}

pub(super) fn run(shell: &mut PowerShell, name: &str, args: Vec<Given>, input: Input) -> Flow {
    let writing = find(WRITING, name);
    let cmdlet = writing.or(find(OTHERS, name));
    let call = Call::bind(&Formal::list(cmdlet.map_or("; inputobject", |cmdlet| cmdlet.1)), args, input);
    for variable in ["outvariable", "errorvariable", "pipelinevariable"].iter().filter_map(|name| call.text(name)) {
        shell.set_local(&variable.trim_start_matches('+').to_lowercase(), Value::unknown());
    }
    let pretends =
        call.get("whatif").cloned().unwrap_or_else(|| shell.variable("whatifpreference")).truth() == Some(true);
    match cmdlet {
        // `-Confirm` cannot be answered, as nobody is at the prompt.
        Some(_)
            if writing.is_some()
                && (call.misnamed || !call.rest.iter().all(Value::is_vague) || call.has("confirm")) =>
        {
            Err(Stop::Error)
        }
        Some(_) if writing.is_some() && pretends => Ok(()),
        Some(cmdlet) => cmdlet.2(shell, &call),
        None if PROGRAMS.cmdlets.silent.contains(name) => Ok(()),
        None => {
            shell.surprises += 1;
            shell.emit(Value::made_from(call.input_or("inputobject").iter().chain(&call.rest)));
            Ok(())
        }
    }
}
