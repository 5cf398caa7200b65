//! Cmdlets that read and write what is in files.

use super::super::paths::{Selection, Target};
use super::super::value::{as_lines, join};
use super::{Call, Cmdlet, Flow, PowerShell, Stop, Value};
use crate::model::{Content, DoubtKind, Invocation, MAX_SCRIPT_BYTES, Output, Status, Word};
use crate::world::{Kind, Links, Place};

const SET_CONTENT: &str = "path value; literalpath|pspath|lp passthru? filter include exclude force? credential \
    nonewline? encoding asbytestream? stream";

pub const WRITING: &[Cmdlet] = &[
    Cmdlet("set-content", SET_CONTENT, |shell, call| set_content(shell, call, false)),
    Cmdlet("add-content", SET_CONTENT, |shell, call| set_content(shell, call, true)),
    Cmdlet(
        "clear-content",
        "path; literalpath|pspath|lp filter include exclude force? credential stream",
        clear_content,
    ),
    Cmdlet(
        "out-file",
        "path|filepath encoding; literalpath|pspath|lp append? force? noclobber|nooverwrite? width nonewline? inputobject",
        |shell, call| out_file(shell, call, as_lines(&call.input_or("inputobject"))),
    ),
    Cmdlet(
        "export-csv export-clixml",
        "path delimiter; literalpath|pspath|lp inputobject force? noclobber|nooverwrite? encoding append? useculture? \
            includetypeinformation|iti? notypeinformation|nti? quotefields|qf usequotes|uq noheader? depth",
        |shell, call| out_file(shell, call, Value::made_from(&call.input_or("inputobject")).content()),
    ),
    Cmdlet("tee-object", "path|filepath; literalpath|pspath|lp inputobject append? encoding variable", tee_object),
];

pub const READING: &[Cmdlet] = &[
    Cmdlet(
        "get-content",
        "path; literalpath|pspath|lp totalcount|first|head tail|last raw? encoding force? filter include exclude readcount delimiter",
        get_content,
    ),
    Cmdlet("import-csv import-clixml", "path delimiter; literalpath|pspath|lp encoding header", |shell, call| {
        let content = read(shell, call)?;
        shell.emit(Content::carrying(content.carries));
        Ok(())
    }),
    Cmdlet(
        "select-string",
        "pattern path; literalpath|pspath|lp inputobject context encoding include exclude",
        |shell, call| {
            let searched = if call.get("path").is_some() && shell.output != Output::Ignored {
                vec![read(shell, call)?.into()]
            } else {
                call.input_or("inputobject")
            };
            shell.emit(Value::made_from(&searched));
            Ok(())
        },
    ),
    Cmdlet(
        "invoke-webrequest invoke-restmethod",
        "uri; outfile method|custommethod headers body contenttype timeoutsec resume?",
        request,
    ),
    Cmdlet("start-bitstransfer", "source destination", |shell, call| download(shell, call, "destination")),
];

fn files(shell: &mut PowerShell, call: &Call) -> Flow<Vec<Place>> {
    let selection = Selection::of(call);
    let mut files = Vec::new();
    for Target { place, matched, .. } in shell.targets(call)? {
        let file = shell.world.follow(&place);
        if selection.accepts(&place) && !(matched && file.kind == Kind::Dir) {
            files.push(file);
        }
    }
    Ok(files)
}

fn read(shell: &mut PowerShell, call: &Call) -> Flow<Content> {
    let mut content = Content::default();
    for file in files(shell, call)? {
        shell.report(call, file.is(Kind::File).into())?;
        if shell.output == Output::Ignored || file.is(Kind::File) == Some(false) {
            continue;
        }
        content.append(shell.world.read(&file));
        let is_bare_utf8 =
            |bytes: Vec<u8>| !bytes.is_ascii() && !bytes.starts_with(b"\xEF\xBB\xBF") && str::from_utf8(&bytes).is_ok();
        if shell.legacy
            && call.get("encoding").is_none()
            && file.kind == Kind::File
            && shell.world.disk.read(&file.path, MAX_SCRIPT_BYTES).is_some_and(is_bare_utf8)
        {
            shell.misread.push(file.path.clone());
        }
        shell.streaming.push(file.path);
    }
    Ok(content)
}

fn get_content(shell: &mut PowerShell, call: &Call) -> Flow {
    let content = read(shell, call)?;
    if call.has("raw") {
        shell.emit(content);
        return Ok(());
    }
    let count = |name: &str| call.get(name).and_then(Value::number).map(|count| count as usize);
    let lines = super::objects::first_and_last(Value::lines(content), count("totalcount"), count("tail"));
    shell.out.extend(lines);
    Ok(())
}

fn store(shell: &mut PowerShell, call: &Call, file: &Place, content: Content, appends: bool) -> Flow {
    if shell.changes_provider(file, false) {
        return Ok(());
    } else if shell.misread.contains(&file.path) && !appends && !content.carries.is_empty() {
        let reason = text!(windows::garbles_text, path = file.path);
        shell.world.doubt_with_advice(DoubtKind::UnknownTarget, reason, Some(text!(windows::name_the_encoding)));
    }
    let status = if appends || call.get("stream").is_some() {
        shell.world.append(file, content)
    } else {
        shell.world.write(file, content)
    };
    shell.report(call, status)
}

fn set_content(shell: &mut PowerShell, call: &Call, appends: bool) -> Flow {
    let values = call.get("value").map(Value::elements).or_else(|| call.input.clone()).ok_or(Stop::Error)?;
    if call.input.as_ref().is_some_and(Vec::is_empty) {
        return Ok(());
    }
    let content = if call.has("nonewline") { join(&values, "") } else { as_lines(&values) };
    files(shell, call)?.iter().try_for_each(|file| store(shell, call, file, content.clone(), appends))
}

fn clear_content(shell: &mut PowerShell, call: &Call) -> Flow {
    files(shell, call)?.iter().try_for_each(|file| match file.exists() {
        Some(false) => shell.fail(call),
        _ => store(shell, call, file, Content::default(), false),
    })
}

/// It empties its file before the pipeline's first stage has read anything.
fn out_file(shell: &mut PowerShell, call: &Call, content: Content) -> Flow {
    let name = call.text("literalpath").or(call.text("path")).filter(|name| !name.is_empty()).ok_or(Stop::Error)?;
    let file = shell.one_place(&name, call.get("literalpath").is_some(), Links::Follow)?;
    if call.has("noclobber") && !call.has("append") && file.exists() == Some(true) {
        return Err(Stop::Error);
    }
    let content = if shell.streaming.contains(&file.path) { Content::default() } else { content };
    store(shell, call, &file, content, call.has("append") || call.has("noclobber"))
}

fn tee_object(shell: &mut PowerShell, call: &Call) -> Flow {
    let values = call.input_or("inputobject");
    match call.text("variable") {
        Some(name) => shell.assign(&name.to_lowercase(), Value::collected(values.clone()))?,
        None => out_file(shell, call, as_lines(&values))?,
    }
    shell.out.extend(values);
    Ok(())
}

/// One with a method is judged as the same request by curl.
fn request(shell: &mut PowerShell, call: &Call) -> Flow {
    if let Some(method) = call.text("method") {
        let address = call.text("uri").unwrap_or_else(Word::unknown);
        let body = call.text("body").unwrap_or_default();
        let words = vec!["curl".into(), "-X".into(), method, "-d".into(), body, "--url".into(), address];
        shell.programs.run(shell.world, &Invocation::new(words, &shell.state.process));
    }
    download(shell, call, "outfile")
}

fn download(shell: &mut PowerShell, call: &Call, parameter: &str) -> Flow {
    shell.surprises += 1;
    shell.world.may_write();
    shell.status = Status::Unknown;
    let Some(name) = call.text(parameter) else {
        shell.emit(Value::unknown());
        return Ok(());
    };
    let mut file = shell.place(&name, Links::Follow);
    if file.kind == Kind::Dir {
        let address = call.text("uri").or(call.text("source")).unwrap_or_else(Word::unknown);
        file = shell.world.child(&file, super::super::members::split_path(&address).1);
    }
    store(shell, call, &file, Content::unknown(), call.has("resume"))
}
