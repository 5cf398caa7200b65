//! `log`: prints the audit log, oldest first, and can follow it.

use std::time::Duration;

use anstyle::{AnsiColor, Style};
use base::journal::audit;
use base::journal::audit::{Action, Entry, MAX_PAGE, Query};
use base::messages::one_line;
use clap::ValueEnum;

use super::{Context, Outcome};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = text!(cli::log_text))]
    text: Option<String>,
    #[arg(long, value_delimiter = ',', help = text!(cli::log_action))]
    action: Vec<Action>,
    #[arg(long, value_name = "ID", help = text!(cli::log_session))]
    session: Option<String>,
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50, help = text!(cli::log_limit))]
    limit: usize,
    #[arg(short, long, help = text!(cli::log_follow))]
    follow: bool,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Outcome {
        let query = Query { text: self.text, actions: self.action, session: self.session, ..Query::default() };
        let page = |offset| {
            audit::read(&context.settings.data_dir, &Query { offset, ..query.clone() }).map(|page| page.entries)
        };
        let print = |entries: &[Entry]| entries.iter().rev().try_for_each(|entry| context.print(entry, || line(entry)));

        let mut known = page(0)?;
        while known.len() < self.limit && known.len() % MAX_PAGE == 0 {
            let older = page(known.len())?;
            if older.is_empty() {
                break;
            }
            known.extend(older);
        }
        print(&known[..known.len().min(self.limit)])?;
        if known.is_empty() && !self.follow && !context.json {
            eprintln!("{}", text!(cli::log_empty));
        }
        if !self.follow {
            return Ok(());
        }
        // Comparing entries, unlike remembering an offset, works across a rotation.
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let latest = page(0)?;
            print(&latest[..latest.iter().take_while(|entry| known.first() != Some(entry)).count()])?;
            known = latest;
        }
    }
}

fn line(entry: &Entry) -> String {
    let colour = match entry.action {
        Action::Allow | Action::Resume => AnsiColor::Green,
        Action::Ask | Action::AllowOnError => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let style = colour.on_default();
    let dim = Style::new().dimmed();
    let action = entry.action.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    let local = |at: jiff::Timestamp| at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string();
    let at = entry.at.parse().map_or_else(|_| one_line(&entry.at), local);
    let why = entry.error.as_ref().or(entry.reason.as_ref()).map(|why| format!("\n    {dim}{}{dim:#}", one_line(why)));
    format!("{dim}{at}{dim:#}  {style}{action:14}{style:#}  {}{}", one_line(&entry.command), why.unwrap_or_default())
}
