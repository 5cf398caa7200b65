//! `rules/tables/programs.yml`, which describes its own fields.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

pub static PROGRAMS: LazyLock<Programs> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../../rules/tables/programs.yml")).expect("a test reads this table")
});

#[derive(Deserialize)]
pub struct Programs {
    readers: Vec<Reader>,
    launchers: Vec<Launcher>,
    pub cmdlets: Cmdlets,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reader {
    programs: Vec<String>,
    #[serde(default)]
    pub unless: String,
    #[serde(default)]
    pub passes_input: bool,
}

#[derive(Deserialize)]
pub struct Launcher {
    program: String,
    #[serde(default)]
    pub valued: String,
    #[serde(default)]
    pub operands: usize,
    #[serde(default)]
    pub writes: bool,
}

#[derive(Deserialize)]
pub struct Cmdlets {
    pub reporting: HashSet<String>,
    pub silent: HashSet<String>,
}

impl Programs {
    pub fn reader(&self, program: &str) -> Option<&Reader> {
        self.readers.iter().find(|reader| reader.programs.iter().any(|name| name == program))
    }

    pub fn launcher(&self, program: &str) -> Option<&Launcher> {
        self.launchers.iter().find(|launcher| launcher.program == program)
    }
}
