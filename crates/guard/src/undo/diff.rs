//! The lines that differ between two versions of a file, with secrets masked.

use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use base::journal::mask_secrets;
use base::messages::{Text, one_line};
use bytesize::ByteSize;
use regex::Regex;
use serde::Serialize;
use similar::TextDiff;
use vault::{Change, Contents, FileChange, Moment, Record, Vault, shown};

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

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    /// `+`, `-` or a space.
    pub sign: String,
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Diff {
    pub hunks: Vec<Vec<Line>>,
    /// Why there are no lines, or not all of them.
    pub note: Option<Text>,
}

impl Diff {
    /// With `to` as `None`, against what is on the disk now. A file that does not exist is empty.
    pub fn between(vault: &Vault, path: &Path, from: Moment, to: Option<Moment>) -> Self {
        let compared = || {
            let [before, after] = Self::sides(vault, path, from, to, MAX_BYTES)?;
            if before == after && !matches!(before, Contents::File { size, .. } if size > MAX_BYTES as u64) {
                return Err(if to.is_none() { text!(web::diff_same) } else { text!(history::diff_same) });
            }
            if let Some(note) = without_lines(&before, &after) {
                return Err(note);
            }
            Ok(compare(&masked(&decode(before)?), &masked(&decode(after)?)))
        };
        compared().unwrap_or_else(|note| Self { hunks: Vec::new(), note: Some(note) })
    }

    /// What [`Diff::between`] compares, unmasked. A file of over `limit` bytes is cut to one more.
    pub fn sides(
        vault: &Vault,
        path: &Path,
        from: Moment,
        to: Option<Moment>,
        limit: usize,
    ) -> Result<[Contents; 2], Text> {
        // A folder above it may have become a link since.
        if is_secret(path) || is_secret(&base::paths::real(path)) {
            return Err(text!(web::diff_secret));
        }
        let before = vault.contents(from, path, limit + 1)?;
        let after = match to.map(|moment| vault.contents(moment, path, limit + 1)) {
            None => read_now(path, limit + 1)?,
            Some(Err(vault::Error::NotHeld(_))) => return Err(text!(history::diff_later_not_held)),
            Some(held) => held?,
        };
        Ok([before, after])
    }
}

/// What some calls did to the first few of their files.
#[derive(Serialize)]
pub struct Patch {
    pub files: Vec<FilePatch>,
    /// With those that are left out.
    pub total: usize,
}

#[derive(Serialize)]
pub struct FilePatch {
    #[serde(flatten)]
    pub file: FileChange,
    #[serde(flatten)]
    pub diff: Diff,
}

impl Patch {
    /// Of the files at or below the absolute `paths`, or of all if there are none. Build output comes last.
    pub fn of(vault: &Vault, calls: &[Record], paths: &[PathBuf], limit: usize) -> Result<Self, Text> {
        let mut changes = vault.changes(calls).map_err(|error| error.text())?;
        let is_below = |file: &FileChange, path: &PathBuf| {
            file.path.starts_with(base::paths::normalize(path)) || file.path.starts_with(base::paths::real(path))
        };
        if let Some(path) = paths.iter().find(|path| !changes.iter().any(|file| is_below(file, path))) {
            return Err(text!(history::diff_unchanged, path = path));
        }
        changes.retain(|file| paths.is_empty() || paths.iter().any(|path| is_below(file, path)));
        changes.sort_by_key(|file| file.regenerable);
        let total = changes.len();
        let compare =
            |file: FileChange| FilePatch { diff: Diff::between(vault, &file.path, file.from, Some(file.to)), file };
        Ok(Self { files: changes.into_iter().take(limit).map(compare).collect(), total })
    }

    /// In the unified format. No line can drive a terminal.
    pub fn lines(&self, workspace: &Path) -> Vec<Text> {
        let mut lines = Vec::new();
        for FilePatch { file, diff } in &self.files {
            let name = one_line(&base::paths::with_slashes(&shown(&file.path, workspace).to_string_lossy()));
            let side = |prefix, is_absent| {
                if is_absent { "/dev/null".to_owned() } else { format!("{prefix}/{}", name.trim_start_matches('/')) }
            };
            let mut plain = vec![
                format!("--- {}", side("a", file.change == Change::Appeared)),
                format!("+++ {}", side("b", file.change == Change::Vanished)),
            ];
            for hunk in &diff.hunks {
                plain.push(format!("@@ -{} +{} @@", range(hunk, |line| line.old), range(hunk, |line| line.new)));
                let printable = |text: &str| text.split('\t').map(one_line).collect::<Vec<_>>().join("\t");
                plain.extend(hunk.iter().map(|line| format!("{}{}", line.sign, printable(&line.text))));
            }
            lines.extend(plain.into_iter().map(|line| Text::join([line], "")).chain(diff.note.clone()));
        }
        let left_out = self.total - self.files.len();
        lines.extend((left_out > 0).then(|| text!(history::diff_more, count = left_out)));
        lines.extend((self.total == 0).then(|| text!(history::diff_no_files)));
        lines
    }
}

fn range(hunk: &[Line], number: fn(&Line) -> Option<usize>) -> String {
    let mut numbers = hunk.iter().filter_map(number).peekable();
    format!("{},{}", numbers.peek().copied().unwrap_or(0), numbers.count())
}

fn is_secret(path: &Path) -> bool {
    SECRET.is_match(&path.to_string_lossy().replace('\\', "/"))
}

fn read_now(path: &Path, limit: usize) -> Result<Contents, Text> {
    let read = || match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_symlink() => fs::read_link(path).map(Contents::Link),
        Ok(metadata) if !metadata.is_file() => Ok(Contents::Folder),
        Ok(metadata) => {
            let mut bytes = Vec::new();
            base::reading::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
            Ok(Contents::File { bytes, size: metadata.len() })
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Contents::Absent),
        Err(error) => Err(error),
    };
    read().map_err(|cause| text!(web::diff_unreadable, cause = cause))
}

/// What happened, where that is no matter of lines.
fn without_lines(before: &Contents, after: &Contents) -> Option<Text> {
    let describe = |contents: &Contents| match contents {
        Contents::Absent => text!(history::was_absent),
        Contents::Folder => text!(history::was_folder),
        Contents::Link(target) => text!(history::was_link, target = target),
        Contents::File { size: 0, .. } => text!(history::was_empty),
        Contents::File { size, .. } => text!(history::was_file, size = ByteSize(*size)),
    };
    let is_no_file = |contents: &&Contents| matches!(contents, Contents::Folder | Contents::Link(_));
    let is_blank = |contents: &&Contents| matches!(contents, Contents::Absent | Contents::File { size: 0, .. });
    let sides = [before, after];
    (sides.iter().any(is_no_file) || sides.iter().all(is_blank))
        .then(|| text!(history::diff_states, before = describe(before), after = describe(after)))
}

fn decode(contents: Contents) -> Result<String, Text> {
    let Contents::File { bytes, .. } = contents else { return Ok(String::new()) };
    if bytes.len() > MAX_BYTES {
        return Err(text!(web::diff_too_large, limit = ByteSize(MAX_BYTES as u64)));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') { Err(text!(web::diff_not_text)) } else { Ok(text.into_owned()) }
}

fn masked(text: &str) -> String {
    mask_secrets(text).lines().flat_map(|line| [line, "\n"]).collect()
}

fn compare(before: &str, after: &str) -> Diff {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(before, after);
    let mut hunks = Vec::new();
    let mut room = MAX_LINES;
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut changes = group.iter().flat_map(|operation| diff.iter_changes(operation));
        let lines: Vec<Line> = changes.by_ref().take(room).map(|change| line(&change)).collect();
        room -= lines.len();
        hunks.extend((!lines.is_empty()).then_some(lines));
        if changes.next().is_some() {
            return Diff { hunks, note: Some(text!(web::diff_cut, limit = MAX_LINES)) };
        }
    }
    Diff { note: hunks.is_empty().then(|| text!(web::diff_invisible)), hunks }
}

fn line(change: &similar::Change<&str>) -> Line {
    let text = change.value().trim_end_matches('\n');
    let cut = text.char_indices().nth(MAX_LINE_CHARS).map(|(end, _)| format!("{}…", &text[..end]));
    Line {
        sign: change.tag().to_string(),
        old: change.old_index().map(|index| index + 1),
        new: change.new_index().map(|index| index + 1),
        text: cut.unwrap_or_else(|| text.to_owned()),
    }
}
