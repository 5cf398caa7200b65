//! `doctor`: what is wrong with the installation, and how to mend it.

use anstyle::AnsiColor;
use serde_json::json;

use super::{Context, Outcome};
use crate::doctor;
use crate::doctor::{Check, Finding, Level};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, value_name = "NAME", help = text!(doctor::profile_flag))]
    profile: Option<String>,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Outcome {
        let findings = doctor::examine(&context.settings, self.profile.as_deref());
        let errors = findings.iter().filter(|finding| finding.level == Level::Error).count();
        let for_people = || findings.iter().map(line).collect::<Vec<_>>().join("\n");
        context.print(&json!({ "ok": errors == 0, "findings": findings }), for_people)?;
        if errors == 0 { Ok(()) } else { Err(text!(doctor::errors, count = errors).into()) }
    }
}

fn line(finding: &Finding) -> String {
    let (mark, colour) = match finding.level {
        Level::Ok => ('✓', AnsiColor::Green),
        Level::Warning => ('!', AnsiColor::Yellow),
        Level::Error => ('✗', AnsiColor::Red),
    };
    let check = match finding.check {
        Check::Addon => text!(doctor::check_addon),
        Check::Profile => text!(doctor::check_profile),
        Check::Conflicts => text!(doctor::check_conflicts),
        Check::Config => text!(doctor::check_config),
        Check::Preset => text!(doctor::check_preset),
        Check::Vault => text!(doctor::check_vault),
    };
    let style = colour.on_default().bold();
    let profile = finding.profile.as_ref().map(|name| format!("[{name}] ")).unwrap_or_default();
    let mend = finding.mend.as_ref().map(|mend| format!("\n    → {mend}")).unwrap_or_default();
    format!("{style}{mark}{style:#} {profile}{}{mend}", text!(doctor::line, check = check, message = finding.message))
}
