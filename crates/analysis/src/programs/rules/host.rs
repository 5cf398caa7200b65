//! Finds out which machine a command acts on. What it gives never includes a password.

use std::net::Ipv4Addr;

use serde::Deserialize;

use super::pattern::option_values;
use crate::model::{HOLE, Invocation, Process, Word};
use crate::world::{Links, World};

const ENV_FILES: [&str; 3] = [".env", "prisma/.env", ".env.local"];
const HOST_KEYS: [&str; 4] = ["host", "hostaddr", "server", "data source"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HostSources {
    options: Vec<String>,
    variables: Vec<String>,
    /// The program also reads its variables from the project's `.env`.
    dotenv: bool,
}

impl HostSources {
    pub fn new(options: &str, variables: &str) -> Self {
        let list = |names: &str| names.split_whitespace().map(str::to_owned).collect();
        Self { options: list(options), variables: list(variables), dotenv: false }
    }

    /// From an option, a connection string among the arguments, the environment, or `.env`, in that order.
    pub fn find(&self, world: &mut World, call: &Invocation) -> Option<String> {
        let args = call.args();
        let connects = |word: &&Word| {
            let start = word.split([' ', '\'', '"']).next().unwrap_or_default();
            start.contains("://") || ["host=", "dbname="].iter().any(|key| start.starts_with(key))
        };
        let given = self.options.iter().find_map(|option| option_values(args, option).next());
        if let Some(address) = given.or_else(|| args.iter().find(connects).map(Word::as_str)) {
            return host_of(address);
        }
        host_of(&address_in(world, &call.process, &self.variables, self.dotenv)?)
    }
}

/// The value of the first of `variables` that is set, in the environment or else, with `dotenv`, in the project's files.
pub fn address_in(world: &mut World, process: &Process, variables: &[String], dotenv: bool) -> Option<Word> {
    let set = variables.iter().filter_map(|name| process.env.get(name)).find(Word::is_known);
    set.or_else(|| {
        ENV_FILES.iter().filter(|_| dotenv).find_map(|name| {
            let entries = env_file(world, process, name);
            let value_of = |name: &String| entries.iter().find(|(key, value)| key == name && !value.is_empty());
            variables.iter().find_map(value_of).map(|(_, value)| value.as_str().into())
        })
    })
}

/// The variables that a file such as `.env` sets.
pub fn env_file(world: &mut World, process: &Process, name: &str) -> Vec<(String, String)> {
    let file = world.find(process, name, Links::Follow);
    dotenvy::from_read_iter(world.read(&file).text.as_bytes()).flatten().collect()
}

/// Whether `host`, with or without a port, is this machine.
pub fn is_loopback(host: &str) -> bool {
    let host = host.to_ascii_lowercase();
    let name = host.split(':').next().unwrap_or_default();
    let is_own_address = name.parse::<Ipv4Addr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified());
    is_own_address || name == "localhost" || name.ends_with(".localhost") || host.starts_with("[::1]")
}

/// The host of a URL, of a `key=value` connection string or of `user@host`, or a plain name as it is.
pub fn host_of(address: &str) -> Option<String> {
    let lower = address.to_ascii_lowercase();
    let from_key = || {
        HOST_KEYS.iter().find_map(|key| {
            let starts_pair = |at: &usize| *at == 0 || lower[..*at].ends_with([' ', ';']);
            let at = lower.match_indices(&format!("{key}=")).map(|(at, _)| at).find(starts_pair)?;
            address[at + key.len() + 1..].split([' ', ';']).next()
        })
    };
    let secret = ["password=", "pwd=", "token="].iter().filter_map(|key| lower.find(key)).min();
    let public = &address[..secret.unwrap_or(address.len())];
    let after_user = public.rsplit('@').next()?;
    let host = match after_user.split_once("://") {
        None if !public.contains("://") && address.contains('=') => from_key()?,
        None if !public.contains('@') => public,
        rest => rest.map_or(after_user, |(_, rest)| rest).split(['/', '?', ';']).next()?,
    };
    let is_plain = |letter: char| letter != HOLE && (letter.is_alphanumeric() || ".-_:,/\\[]()".contains(letter));
    // In a URL that was cut short, what follows a colon could be the password rather than a port.
    let has_odd_port = public.contains("://")
        && host.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']') && port.parse::<u16>().is_err());
    (!host.is_empty() && host.chars().all(is_plain) && !has_odd_port).then(|| host.to_owned())
}
