//! The `dsh-safekeep` command line. It runs the same code as the plugin, with DSH stopped.

mod doctor;
mod explain;
mod log;
mod vault;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::default_data_dir;
use base::messages::{Language, Text};
use clap::{ArgAction, Parser, Subcommand, ValueEnum};
use guard::Settings;
use serde::Serialize;

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(name = "dsh-safekeep", version, about = text!(cli::about))]
#[command(disable_help_flag = true, disable_version_flag = true, disable_help_subcommand = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true, help = text!(cli::json))]
    json: bool,
    #[arg(long, global = true, help = text!(cli::language))]
    language: Option<Language>,
    #[arg(short, long, global = true, action = ArgAction::Help, help = text!(cli::help))]
    help: Option<bool>,
    #[arg(short = 'V', long, action = ArgAction::Version, help = text!(cli::version))]
    version: Option<bool>,
}

#[derive(Subcommand)]
enum Command {
    #[command(about = text!(cli::explain))]
    Explain(explain::Arguments),
    #[command(flatten)]
    Vault(vault::Command),
    #[command(about = text!(cli::log))]
    Log(log::Arguments),
    #[command(about = text!(doctor::about))]
    Doctor(doctor::Arguments),
}

/// What every subcommand is given.
pub struct Context {
    settings: Arc<Settings>,
    json: bool,
}

impl Context {
    /// Prints `value` as one line of JSON, or else the text for people. Colours are dropped off a terminal.
    fn print(&self, value: &impl Serialize, for_people: impl FnOnce() -> String) -> Outcome {
        if self.json {
            writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?;
        } else {
            writeln!(anstream::stdout(), "{}", for_people())?;
        }
        Ok(())
    }
}

/// Returns the exit code: 0 on success, 1 for a failure and 2 for wrong usage.
pub fn run(args: Vec<String>) -> i32 {
    let data_dir = default_data_dir();
    let mut settings = Settings::read_in(data_dir.clone(), &Settings::saved_config(&data_dir)).config;
    settings.language = language_flag(&args).or(settings.language);
    settings.make_current();

    let arguments = match Arguments::try_parse_from(["dsh-safekeep".to_owned()].into_iter().chain(args)) {
        Ok(arguments) => arguments,
        Err(usage) => return usage.print().map_or(1, |()| usage.exit_code()),
    };
    let context = Context { settings: Settings::current(), json: arguments.json };
    let outcome = match arguments.command {
        Command::Explain(arguments) => arguments.run(&context),
        Command::Vault(command) => command.run(&context),
        Command::Log(arguments) => arguments.run(&context),
        Command::Doctor(arguments) => arguments.run(&context),
    };
    let reader_left = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match outcome {
        Err(error) if !error.downcast_ref().is_some_and(reader_left) => {
            eprintln!("dsh-safekeep: {error}");
            1
        }
        _ => 0,
    }
}

/// Read ahead of the parser, whose help texts depend on it.
fn language_flag(args: &[String]) -> Option<Language> {
    let position = args.iter().position(|arg| arg == "--language" || arg.starts_with("--language="))?;
    let value = args[position].strip_prefix("--language=").or(args.get(position + 1).map(String::as_str))?;
    Language::from_str(value, true).ok()
}

/// Resolves a `--cwd`.
fn existing_folder(path: &Path) -> Result<PathBuf, Text> {
    dunce::canonicalize(path).ok().filter(|path| path.is_dir()).ok_or_else(|| text!(cli::no_folder, path = path))
}
