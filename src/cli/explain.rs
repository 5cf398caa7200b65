//! `explain`: what a command would destroy. It runs nothing and asks no model.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::time::Instant;

use analysis::{Analysis, Process, Request, Shell};
use anstyle::{AnsiColor, Style};
use base::journal::Verdict;
use base::messages::{Text, one_line};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Context, Outcome};

const MAX_LINES_PER_LIST: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, help = text!(cli::shell))]
    shell: Option<Shell>,
    #[arg(long, value_name = "DIR", default_value = ".", help = text!(cli::cwd))]
    cwd: PathBuf,
    #[arg(long, conflicts_with = "command", help = text!(cli::batch))]
    batch: bool,
    #[arg(required_unless_present = "batch", help = text!(cli::command))]
    command: Option<String>,
}

#[derive(Deserialize)]
struct BatchLine {
    shell: Option<Shell>,
    command: String,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Outcome {
        let workspace = super::existing_folder(&self.cwd)?;
        let process = Process::inherited(workspace.clone());
        let analyse = |command: &str, shell: Option<Shell>| {
            let shell = shell.or(self.shell).unwrap_or(Shell::NATIVE);
            let request = Request::new(command, shell, process.clone(), workspace.clone());
            context.settings.analyse(request)
        };
        let pack_problems = analysis::rule_problems(&context.settings.analysis);
        let Some(command) = &self.command else { return batch(analyse, &pack_problems) };
        let analysis = analyse(command, None);
        context.print(&to_json(&analysis, &pack_problems), || for_people(&analysis, &pack_problems))
    }
}

/// A verdict means less if a rule was left out, so each answer says which.
fn to_json(analysis: &Analysis, pack_problems: &[Text]) -> Value {
    let mut answer = analysis.to_json();
    answer["packProblems"] = json!(pack_problems);
    answer
}

/// A bad line gets an answer with `error`, so that the others keep theirs, and fails the run at the end.
fn batch(analyse: impl Fn(&str, Option<Shell>) -> Analysis, pack_problems: &[Text]) -> Outcome {
    let mut first_error = None;
    let mut stdout = io::stdout().lock();
    let input = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin());
    for (index, line) in io::BufReader::new(input).split(b'\n').enumerate() {
        let line = line?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let parsed = serde_json::from_slice::<Value>(&line);
        let id = parsed.as_ref().map_or(Value::Null, |line| line["id"].clone());
        let mut answer = match parsed.and_then(BatchLine::deserialize) {
            Ok(BatchLine { shell, command }) => {
                let start = Instant::now();
                let analysis = analyse(&command, shell);
                let micros = start.elapsed().as_nanos().div_ceil(1000);
                let mut answer = to_json(&analysis, pack_problems);
                answer["micros"] = json!(micros);
                answer
            }
            Err(error) => {
                let error = text!(cli::bad_batch_line, line = index + 1, cause = error.to_string());
                first_error.get_or_insert_with(|| error.clone());
                json!({ "error": error })
            }
        };
        answer["id"] = id;
        stdout.write_all(format!("{answer}\n").as_bytes())?;
    }
    first_error.map_or(Ok(()), |error| Err(error.into()))
}

fn for_people(analysis: &Analysis, pack_problems: &[Text]) -> String {
    let (colour, verdict) = match analysis.verdict {
        Verdict::Safe => (AnsiColor::Green, text!(cli::verdict_safe)),
        Verdict::Unsure => (AnsiColor::Yellow, text!(cli::verdict_unsure)),
        Verdict::Loses => (AnsiColor::Red, text!(cli::verdict_loses)),
    };
    let effects =
        analysis.effects.iter().map(|effect| format!("{}  {}", effect.kind.describe(), one_line(&effect.subject)));
    let stakes = &analysis.stakes;
    let wipes = analysis.wipes.iter().map(|wipe| wipe.describe().to_string());
    let losses = stakes.losses.iter().map(|loss| loss.description.to_string());
    let files = stakes
        .files
        .iter()
        .map(|file| text!(analysis::one_file, path = file.path, size = bytesize::ByteSize(file.bytes)).to_string());
    let at_stake = stakes.total().map_or(text!(cli::at_stake), |total| text!(cli::at_stake_total, total = total));
    let doubts = analysis.doubts.iter().map(|doubt| {
        let safer = doubt.safer.as_ref().map(|safer| format!("\n    {}", text!(cli::safer, advice = safer)));
        format!("{}{}", doubt.reason, safer.unwrap_or_default())
    });
    let style = colour.on_default().bold();
    [
        section(text!(cli::effects), effects.collect()),
        section(at_stake, wipes.chain(losses).chain(files).collect()),
        section(text!(cli::doubts), doubts.collect()),
        section(text!(cli::pack_problems), pack_problems.iter().map(Text::to_string).collect()),
        format!("{style}{verdict}{style:#}"),
    ]
    .concat()
}

fn section(title: Text, lines: Vec<String>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let bold = Style::new().bold();
    let more = lines.len().checked_sub(MAX_LINES_PER_LIST).filter(|&count| count > 0);
    let shown = lines
        .into_iter()
        .take(MAX_LINES_PER_LIST)
        .chain(more.map(|count| text!(analysis::more, count = count).to_string()));
    format!("{bold}{title}{bold:#}\n{}\n", shown.map(|line| format!("  {line}\n")).collect::<String>())
}
