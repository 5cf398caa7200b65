//! The tables in `rules/tables`, which describe their own fields.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

pub static PROGRAMS: LazyLock<Programs> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../../rules/tables/programs.yml")).expect("a test reads this table")
});

pub static SERVERS: LazyLock<Servers> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../../rules/tables/servers.yml")).expect("a test reads this table")
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Servers {
    pub store_ports: HashSet<String>,
    pub http_clients: HashSet<String>,
    pub drivers: Vec<Driver>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Driver {
    pub libraries: HashSet<String>,
    pub variables: Vec<String>,
    pub queries: HashSet<String>,
    pub erasers: HashSet<String>,
    pub bare_erasers: HashSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Programs {
    readers: Vec<Reader>,
    side_effects: Vec<SideEffects>,
    launchers: Vec<Launcher>,
    copiers: Vec<Copier>,
    pub cmdlets: Cmdlets,
}

#[derive(Deserialize)]
pub struct Copier {
    programs: Vec<String>,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub selects: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reader {
    programs: Vec<String>,
    #[serde(default)]
    pub passes_input: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SideEffects {
    programs: Vec<String>,
    pub options: String,
    pub valued: String,
    pub words: Vec<String>,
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

    pub fn side_effects(&self, program: &str) -> Option<&SideEffects> {
        self.side_effects.iter().find(|entry| entry.programs.iter().any(|name| name == program))
    }

    pub fn copier(&self, program: &str) -> Option<&Copier> {
        self.copiers.iter().find(|copier| copier.programs.iter().any(|name| name == program))
    }

    pub fn launcher(&self, program: &str) -> Option<&Launcher> {
        self.launchers.iter().find(|launcher| launcher.program == program)
    }
}
