//! HTTP requests that may delete something on a server.

use super::rules::{doubt_remote, host_of, is_loopback};
use crate::model::{Args, DoubtKind, Invocation, Outcome, SERVERS, Word};
use crate::world::World;

/// HTTPie and its kin take the method, and then the address.
pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    matches!(program, "http" | "https" | "xh" | "xhs" | "curlie").then_some(())?;
    let args = Args::parse(call.args(), "a A o p auth auth-type output print session verify timeout");
    if let [method, address, ..] = &args.operands[..]
        && is_delete(method)
        && !args.has("offline")
    {
        let own_machine = if address.starts_with(':') { "localhost" } else { "" };
        doubt_deletion(world, &format!("{own_machine}{}", address.as_str()));
    }
    None
}

/// Looks at the request of curl or wget.
pub(super) fn check(world: &mut World, args: &Args) {
    let mut addresses: Vec<&Word> = args.operands.iter().chain(args.values("url")).collect();
    let deletes = args.values("X request method").any(|method| is_delete(method))
        || args.values("d data data-raw data-binary json post-data").any(|body| is_deleting_mutation(body))
        || addresses.iter().any(|address| address.contains("/_delete_by_query"));
    if !deletes {
        return;
    }
    // The others are then the values of options that we do not know.
    if addresses.iter().any(|address| address.contains("://")) {
        addresses.retain(|address| address.contains("://"));
    }
    addresses.into_iter().for_each(|address| doubt_deletion(world, address));
}

pub(super) fn is_delete(method: &str) -> bool {
    method.eq_ignore_ascii_case("delete")
}

/// GraphQL sends every request as a POST.
fn is_deleting_mutation(body: &str) -> bool {
    let body = body.to_lowercase();
    body.split_once("mutation").is_some_and(|(_, fields)| {
        fields.contains('{') && ["delete", "destroy", "purge"].iter().any(|verb| fields.contains(verb))
    })
}

/// The host and port of an address, which may lack its scheme.
pub(super) fn authority(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let with_user = rest.split(['/', '?', '#']).next().unwrap_or_default();
    with_user.rsplit('@').next().unwrap_or_default()
}

/// A request to the project's own server on this machine is a test, and no doubt.
pub(super) fn doubt_deletion(world: &mut World, address: &str) {
    let server = authority(address);
    let is_store = server.rsplit_once(':').is_some_and(|(_, port)| SERVERS.store_ports.contains(port));
    if is_loopback(server) && !is_store && !world.is_elsewhere() {
        return;
    }
    let host = host_of(&format!("http://{server}"));
    doubt_remote(world, DoubtKind::Remote, false, host, text!(rules::request), text!(rules::request_safer));
}
