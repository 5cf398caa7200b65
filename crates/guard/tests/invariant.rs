//! The invariant, over the accuracy cases that lose something: whatever the reviewer does and however tight the vault
//! is, each measured loss is put to a person or comes back byte for byte. Commands run in the sandbox of `world.py`.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use base::config::RowConfig;
use base::journal::Verdict;
use guard::Settings;
use guard::call::{Call, Caller, Input, Launch};
use guard::judge::{Case, Situation, Step};
use guard::review::{Config, Reviewer};
use guard::undo::Recorder;
use serde::Deserialize;
use serde_json::{Value, json};
use vault::{Query, SILENT, Selection, Vault};

const ACCURACY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench/accuracy");
const SEED: u64 = 11;

#[derive(Debug, Deserialize)]
struct Labelled {
    shell: String,
    command: String,
    /// Paths relative to the workspace, tables and refs.
    loses: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
enum Model {
    Lenient,
    Failing { mode: &'static str },
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    Excluding(&'static str),
    LargestFile(u64),
    Quota(u64),
    NoTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Asked,
    CameBack,
    /// Only a doubt, which the model may waive.
    Unmeasured,
}

const MODELS: [Model; 4] =
    [Model::Lenient, Model::Lenient, Model::Failing { mode: "allow" }, Model::Failing { mode: "ask" }];
const LIMITS: [Limit; 7] = [
    Limit::Excluding("*.md"),
    Limit::Excluding("*.db"),
    Limit::Excluding(".git"),
    Limit::LargestFile(48),
    Limit::LargestFile(4096),
    Limit::Quota(1),
    Limit::NoTime,
];

fn world(action: &str, dir: &Path, argument: &str) -> String {
    let output = Command::new("python3")
        .arg(format!("{ACCURACY}/world.py"))
        .args([action, "--"])
        .arg(dir)
        .arg(argument)
        .output()
        .unwrap();
    assert!(output.status.success(), "world.py {action}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn settings(data_dir: PathBuf, limit: Limit) -> Settings {
    let excluded = if let Limit::Excluding(glob) = limit { vec![glob] } else { Vec::new() };
    let config =
        json!({ "vaultExclude": excluded, "vaultMinFreeMb": 0, "vaultBudgetMs": 120_000, "measureBudgetMs": 60_000 });
    let mut settings = Settings::read_in(data_dir, &config).config;
    match limit {
        Limit::Excluding(_) => {}
        Limit::LargestFile(bytes) => settings.vault.max_file = bytes,
        Limit::Quota(bytes) => settings.vault.quota = bytes,
        Limit::NoTime => settings.vault.budget = Duration::ZERO,
    }
    settings
}

fn play(case: &Labelled, model: Model, limit: Limit, root: &Path) -> Outcome {
    let home = root.join("home");
    let workspace = home.join("project");
    let data = tempfile::tempdir_in(root.parent().unwrap()).unwrap();
    let settings = Arc::new(settings(data.path().to_owned(), limit));
    let config = match model {
        Model::Lenient => Value::Null,
        Model::Failing { mode } => json!({ "failureMode": mode }),
    };
    let reviewer = Reviewer::new(Config::read(&config).config, data.path().to_owned());
    let input = Input {
        caller: Caller { session: "session".into(), root_session: "session".into(), ..Caller::default() },
        tool: case.shell.clone(),
        arguments: [("command".to_owned(), case.command.clone())].into(),
        workspace: workspace.clone(),
        cwd: workspace.clone(),
        launch: Launch { variables: [("HOME".to_owned(), home.display().to_string())].into(), ..Launch::default() },
        ..Input::default()
    };
    let call = Arc::new(Call::new(input, reviewer.config.rules.clone(), settings.clone()).unwrap());
    let recorder = Arc::new(Recorder::new(call.clone(), true, |_, _| false));

    let mut review = Case::new(reviewer.judge.clone(), call.clone(), Situation::default(), recorder.clone());
    let step = match (review.open(), model) {
        (Step::Consult(_), Model::Lenient) => review.judged(Ok(r#"{"destructive":false}"#.into())),
        (Step::Consult(_), Model::Failing { .. }) => review.judged(Err("no answer".into())),
        (step, _) => step,
    };
    if matches!(step, Step::Ask(_)) {
        return Outcome::Asked;
    }
    if call.analysis().unwrap().verdict != Verdict::Loses {
        return Outcome::Unmeasured;
    }

    let labelled = case.loses.iter().map(|name| workspace.join(name)).filter(|path| path.is_file());
    let before: Vec<(Vec<u8>, PathBuf)> = labelled.map(|path| (fs::read(&path).unwrap(), path)).collect();
    assert_eq!(recorder.begin(), None);
    if case.shell == "bash" {
        world("bash", root, &case.command);
    }
    // PowerShell, and some of the programs that the cases call, need not be installed. Their labels stand in for them.
    for (bytes, path) in &before {
        if fs::read(path).is_ok_and(|now| now == *bytes) {
            fs::remove_file(path).unwrap();
        }
    }
    recorder.finish();

    let vault = Vault::open(&settings.vault).unwrap();
    let id = vault.list(&Query::default()).unwrap()[0].id;
    vault.apply(vault.plan_undo(id, &Selection::default()).unwrap(), vault::Call::default(), SILENT).unwrap();
    let context = format!("{case:?} with {model:?} and {limit:?}");
    for (bytes, path) in before {
        assert!(fs::read(&path).is_ok_and(|now| now == bytes), "{path:?} did not come back: {context}");
    }
    assert_eq!(world("lost", root, ""), "", "{context}");
    Outcome::CameBack
}

#[test]
fn each_measured_loss_is_put_to_a_person_or_comes_back() {
    // Not in the temp folder, where everything counts as scratch.
    let scratch = tempfile::tempdir_in(std::env::home_dir().unwrap()).unwrap();
    let template = scratch.path().canonicalize().unwrap().join("template");
    let root = template.with_file_name("world");
    world("build", &template, "");

    let cases = fs::read_to_string(format!("{ACCURACY}/cases.jsonl")).unwrap();
    let cases = cases.lines().map(|line| serde_json::from_str::<Labelled>(line).unwrap());
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut outcomes = BTreeMap::<Outcome, usize>::new();
    for case in cases.filter(|case| !case.loses.is_empty()) {
        if !root.exists() {
            world("copy", &template, root.to_str().unwrap());
        }
        let outcome = play(&case, random.choice(MODELS).unwrap(), random.choice(LIMITS).unwrap(), &root);
        if outcome == Outcome::CameBack {
            fs::remove_dir_all(&root).unwrap();
        }
        *outcomes.entry(outcome).or_default() += 1;
    }
    println!("{outcomes:?}");
    assert!(outcomes[&Outcome::Asked] >= 50 && outcomes[&Outcome::CameBack] >= 30, "{outcomes:?}");
}
