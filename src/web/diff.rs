//! A file of a receipt as it was before the call, against what is on disk now.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use base::journal::mask_secrets;
use base::messages::Text;
use bytesize::ByteSize;
use regex::Regex;
use serde_json::{Value, json};
use similar::TextDiff;
use vault::{Change, Entry, EntryQuery, Error, Id, Vault};

use super::{Answer, Asker};

const MAX_BYTES: usize = 1 << 20;
const MAX_LINES: usize = 1000;
const MAX_LINE_CHARS: usize = 2000;
const CONTEXT_LINES: usize = 3;
/// Past it the diff is still right, but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// Over a path with forward slashes. A backup such as `id_rsa.bak` or `server.key~` is as secret as its original.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let folders = r"/\.(ssh|aws|azure|gnupg|kube|docker|git)/|/secrets?/";
    let names = r"id_(rsa|dsa|ecdsa|ed25519)|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|dev\.vars|my\.cnf)|kubeconfig";
    let endings = "env|envrc|pem|key|ppk|p8|p12|pfx|jks|keystore|kdbx|tfvars|tfstate";
    let words = "secret|credential|password|密码|密钥";
    Regex::new(&format!(r"(?i){folders}|(/({names})|\.({endings})([^a-z/]|$)|{words})[^/]*$"))
        .expect("the pattern is valid")
});

impl Asker<'_> {
    pub(super) fn diff(&self, id: Id, entry: u32) -> Answer {
        let vault = self.vault()?;
        let found = vault.entries(id, &EntryQuery { from: entry, limit: Some(1), change: None })?.pop();
        let entry = found.filter(|found| found.id == entry).ok_or(Error::UnknownEntry { id, entry })?;
        let (hunks, note) = match versions(&vault, id, &entry) {
            Ok((before, now)) if before == now => (Vec::new(), Some(text!(web::diff_same))),
            Ok((before, now)) => compare(&for_page(&before), &for_page(&now)),
            Err(note) => (Vec::new(), Some(note)),
        };
        Ok(json!({ "hunks": hunks, "note": note.map(|note| self.say(note)) }))
    }
}

/// A file that does not exist is empty. The error says why there is nothing to show.
fn versions(vault: &Vault, id: Id, entry: &Entry) -> Result<(String, String), Text> {
    // A folder above it may have become a link since.
    if entry.git || is_secret(&entry.path) || is_secret(&base::paths::real(&entry.path)) {
        return Err(text!(web::diff_secret));
    }
    let before = match entry.change {
        Change::Appeared => Vec::new(),
        _ => vault.earlier_bytes(id, entry.id, MAX_BYTES + 1)?.bytes,
    };
    Ok((decode(&before)?, decode(&read_now(&entry.path)?)?))
}

fn is_secret(path: &Path) -> bool {
    SECRET.is_match(&path.to_string_lossy().replace('\\', "/"))
}

fn read_now(path: &Path) -> Result<Vec<u8>, Text> {
    let mut bytes = Vec::new();
    let read = match fs::symlink_metadata(path) {
        Ok(metadata) if !metadata.is_file() => return Err(text!(web::diff_no_file)),
        Ok(_) => File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(0),
        Err(error) => Err(error),
    };
    read.map(|_| bytes).map_err(|cause| text!(web::diff_unreadable, cause = cause))
}

fn decode(bytes: &[u8]) -> Result<String, Text> {
    if bytes.len() > MAX_BYTES {
        return Err(text!(web::diff_too_large, limit = ByteSize(MAX_BYTES as u64)));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') { Err(text!(web::diff_not_text)) } else { Ok(text.into_owned()) }
}

fn for_page(text: &str) -> String {
    mask_secrets(text).lines().flat_map(|line| [line, "\n"]).collect()
}

fn compare(before: &str, now: &str) -> (Vec<Vec<Value>>, Option<Text>) {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(before, now);
    let mut hunks = Vec::new();
    let mut room = MAX_LINES;
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut changes = group.iter().flat_map(|operation| diff.iter_changes(operation));
        let lines: Vec<Value> = changes.by_ref().take(room).map(|change| line(&change)).collect();
        room -= lines.len();
        hunks.push(lines);
        if changes.next().is_some() {
            return (hunks, Some(text!(web::diff_cut, limit = MAX_LINES)));
        }
    }
    let note = hunks.is_empty().then(|| text!(web::diff_invisible));
    (hunks, note)
}

fn line(change: &similar::Change<&str>) -> Value {
    let text = change.value().trim_end_matches('\n');
    let cut = text.char_indices().nth(MAX_LINE_CHARS).map(|(end, _)| format!("{}…", &text[..end]));
    json!({
        "sign": change.tag().to_string(),
        "old": change.old_index().map(|index| index + 1),
        "new": change.new_index().map(|index| index + 1),
        "text": cut.as_deref().unwrap_or(text),
    })
}
