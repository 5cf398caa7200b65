//! Finds out which machine a command acts on. What it gives never includes a password.

use serde::Deserialize;

use crate::model::{HOLE, Invocation, Word};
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
        let given = self.options.iter().find_map(|option| option_value(args, option));
        if let Some(address) = given.or_else(|| args.iter().find(connects).map(Word::as_str)) {
            return host_of(address);
        }
        let set = self.variables.iter().filter_map(|name| call.process.env.get(name)).find(|value| value.is_known());
        if let Some(address) = set {
            return host_of(&address);
        }
        ENV_FILES.iter().filter(|_| self.dotenv).find_map(|name| {
            let file = world.find(&call.process, name, Links::Follow);
            let text = world.read(&file).text;
            let entries: Vec<(String, String)> = dotenvy::from_read_iter(text.as_bytes()).flatten().collect();
            self.variables.iter().find_map(|name| host_of(&entries.iter().find(|(key, _)| key == name)?.1))
        })
    }
}

pub fn option_value<'a>(args: &'a [Word], option: &str) -> Option<&'a str> {
    let is_short = option.len() == 2;
    args.iter().enumerate().find_map(|(at, word)| {
        if word.as_str() == option || (!is_short && word.eq_ignore_ascii_case(option)) {
            return args.get(at + 1).map(Word::as_str);
        }
        let rest = word.strip_prefix(option)?;
        rest.strip_prefix('=').or(is_short.then_some(rest))
    })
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
