//! Checks an installation from its files alone, so that it works while DSH cannot start.

mod checks;
mod profile;

use std::fs;

use base::messages::Text;
use bytesize::ByteSize;
use guard::Settings;
use profile::Profile;
use serde::Serialize;
use vault::Vault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    /// DSH does not start, or the user is unprotected.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Addon,
    Profile,
    Conflicts,
    Config,
    Preset,
    Vault,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub check: Check,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    pub message: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mend: Option<Text>,
}

impl Finding {
    fn ok(check: Check, message: Text) -> Self {
        Self { level: Level::Ok, check, profile: None, message, mend: None }
    }

    fn warning(check: Check, message: Text, mend: Text) -> Self {
        Self { level: Level::Warning, mend: Some(mend), ..Self::ok(check, message) }
    }

    fn error(check: Check, message: Text, mend: Text) -> Self {
        Self { level: Level::Error, ..Self::warning(check, message, mend) }
    }
}

/// Checks the named profile, or else all of them.
pub fn examine(settings: &Settings, only: Option<&str>) -> Vec<Finding> {
    let dsh_home = settings.data_dir.parent().unwrap_or(&settings.data_dir);
    let entries = fs::read_dir(dsh_home.join("profiles")).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter(|entry| entry.path().join("package.json").exists())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.retain(|name| only.is_none_or(|only| only == name));
    names.sort();
    let profiles: Vec<Profile> = names.iter().map(|name| Profile::load(dsh_home, name)).collect();

    let mut findings = vec![Finding::ok(Check::Addon, text!(doctor::addon_loads, version = env!("CARGO_PKG_VERSION")))];
    if !profiles.iter().any(checks::is_installed) {
        let mend = text!(doctor::mend_install, profile = only.unwrap_or("web"));
        findings.push(Finding::error(Check::Profile, text!(doctor::installed_nowhere, path = dsh_home), mend));
    }
    findings.extend(
        analysis::rule_problems(&settings.analysis)
            .into_iter()
            .map(|problem| Finding::warning(Check::Config, problem, text!(doctor::mend_rule_pack))),
    );
    findings.extend(vault(settings));
    for profile in &profiles {
        findings.extend(
            checks::run(profile).into_iter().map(|finding| Finding { profile: Some(profile.name.clone()), ..finding }),
        );
    }
    findings
}

fn vault(settings: &Settings) -> Vec<Finding> {
    let folder = settings.vault.vault_dir();
    if !settings.vault.enabled {
        return vec![Finding::warning(Check::Vault, text!(doctor::vault_off), text!(doctor::mend_vault_off))];
    } else if !folder.exists() {
        return vec![Finding::ok(Check::Vault, text!(doctor::vault_unused))];
    }
    let mend = text!(doctor::mend_vault, path = folder);
    match Vault::open(&settings.vault).and_then(|vault| vault.health()) {
        Err(error) => vec![Finding::error(Check::Vault, error.text(), mend)],
        Ok(health) if health.problems.is_empty() => {
            let used = ByteSize(health.usage.bytes);
            let quota = ByteSize(health.usage.quota);
            vec![Finding::ok(Check::Vault, text!(doctor::vault_sound, used = used, quota = quota))]
        }
        Ok(health) => {
            health.problems.into_iter().map(|problem| Finding::warning(Check::Vault, problem, mend.clone())).collect()
        }
    }
}
