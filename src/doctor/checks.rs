//! What can be wrong with one profile.

use std::env::consts::{ARCH, OS};
use std::fs;

use base::config::RowConfig;
use base::messages::Text;
use guard::{Settings, review};
use serde_json::Value;
use tools::{cleanup, files};

use super::profile::{Layer, Profile, Row};
use super::{Check, Finding};

const PACKAGE: &str = "dsh-safekeep";
const PRESET: &str = "loose-review";
const REPLACED: [&str; 4] = ["dsh-loose-review", "dsh-fs-extra", "dsh-brain-kit", "dsh-turn-cleanup"];

type ReadNotices = fn(&Value) -> Vec<Text>;

const fn row<T: RowConfig>() -> (&'static str, ReadNotices) {
    (T::ROW, |raw| T::read(raw).notices)
}

const ROWS: [(&str, ReadNotices); 5] = [
    row::<Settings>(),
    row::<review::Config>(),
    row::<files::fsx::Config>(),
    row::<files::brain::Config>(),
    row::<cleanup::Config>(),
];

pub fn is_installed(profile: &Profile) -> bool {
    profile.rows.iter().any(is_ours)
}

fn is_ours(row: &Row) -> bool {
    row.name.contains(PACKAGE) || row.inserted_by == Layer::Bundle(PACKAGE.into())
}

pub fn run(profile: &Profile) -> Vec<Finding> {
    let unreadable = |(path, problem): &(_, Text)| {
        Finding::error(
            Check::Profile,
            problem.clone(),
            text!(doctor::mend_unreadable, path = path, profile = profile.name),
        )
    };
    let mut findings: Vec<Finding> = profile.unreadable.iter().map(unreadable).collect();
    if !is_installed(profile) {
        findings.push(Finding::warning(
            Check::Profile,
            text!(doctor::not_installed),
            text!(doctor::mend_install, profile = profile.name),
        ));
        return findings;
    }
    let checks = [
        (Check::Addon, addon(profile)),
        (Check::Conflicts, conflicts(profile)),
        (Check::Config, config(profile)),
        (Check::Preset, preset(profile)),
    ];
    for (check, found) in checks {
        findings.extend(if found.is_empty() { vec![Finding::ok(check, text!(doctor::in_order))] } else { found });
    }
    findings
}

/// The copy in the profile may be another than the one that is running.
fn addon(profile: &Profile) -> Vec<Finding> {
    let package = profile.package_dir(PACKAGE);
    let system = match OS {
        "windows" => "win32",
        "macos" => "darwin",
        other => other,
    };
    let platform = format!("{system}-{}", if ARCH == "aarch64" { "arm64" } else { "x64" });
    let folders = [package.join("native"), profile.dir.join("node_modules")];
    let mut entries = folders.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let is_addon = |name: &str| name.starts_with(PACKAGE) && name.contains(&platform);
    if !package.exists() || entries.any(|entry| is_addon(&entry.file_name().to_string_lossy())) {
        return Vec::new();
    }
    vec![Finding::error(
        Check::Addon,
        text!(doctor::no_addon, path = package, platform = platform),
        text!(doctor::mend_addon, profile = profile.name),
    )]
}

fn conflicts(profile: &Profile) -> Vec<Finding> {
    let foreign = profile.rows.iter().filter(|row| row.inserted_by != Layer::Bundle(PACKAGE.into()));
    let check = |row: &Row| {
        let mend = match &row.inserted_by {
            Layer::Bundle(package) => text!(doctor::mend_remove_bundle, profile = profile.name, package = package),
            Layer::File(path) => text!(doctor::mend_remove_row, path = path, row = row.id),
        };
        let repeats =
            profile.rows.iter().any(|other| !std::ptr::eq(other, row) && other.id == row.id && is_ours(other));
        if repeats {
            return Some(Finding::error(
                Check::Conflicts,
                text!(doctor::repeated_row, row = row.id, name = row.name),
                mend,
            ));
        }
        let replaced = REPLACED.iter().find(|package| !row.disabled && row.name.contains(*package))?;
        Some(Finding::warning(Check::Conflicts, text!(doctor::replaced_plugin, package = replaced, row = row.id), mend))
    };
    foreign.filter_map(check).collect()
}

fn config(profile: &Profile) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (id, read_notices) in ROWS {
        let Some(row) = profile.row(id).filter(|row| is_ours(row)) else { continue };
        let mend = text!(doctor::mend_config, row = id, place = place(&row.configured_by));
        if row.disabled || row.config["enabled"] == false {
            findings.push(Finding::warning(
                Check::Config,
                text!(doctor::row_off, row = id),
                text!(doctor::mend_row_off, row = id),
            ));
        }
        findings.extend(
            read_notices(&row.config).into_iter().map(|notice| Finding::warning(Check::Config, notice, mend.clone())),
        );
        for (_, name, layer) in profile.skipped.iter().filter(|(skipped, ..)| skipped == id) {
            let mend = text!(doctor::mend_skipped, place = place(layer));
            findings.push(Finding::warning(
                Check::Config,
                text!(doctor::skipped_override, row = id, name = name),
                mend,
            ));
        }
    }
    findings
}

fn preset(profile: &Profile) -> Vec<Finding> {
    let Some(permission) = profile.row("permission") else { return Vec::new() };
    let presets = &permission.config["presets"];
    let place = place(&permission.configured_by);
    let mend = text!(doctor::mend_preset, place = place);
    match permission.config["defaultPreset"].as_str() {
        Some(default) if presets[default].is_null() && (presets.is_object() || default == PRESET) => {
            vec![Finding::error(Check::Preset, text!(doctor::unknown_default, preset = default), mend)]
        }
        _ if presets[PRESET].is_null() => vec![Finding::warning(Check::Preset, text!(doctor::no_preset), mend)],
        _ if presets[PRESET]["approval"] == "never" => {
            vec![Finding::warning(Check::Preset, text!(doctor::preset_never_asks), mend)]
        }
        _ => Vec::new(),
    }
}

fn place(layer: &Layer) -> Text {
    match layer {
        Layer::Bundle(package) => text!(doctor::in_bundle, package = package),
        Layer::File(path) => text!(doctor::in_file, path = path),
    }
}
