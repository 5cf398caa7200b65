//! Two states of a file: as lines, or as pictures.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytesize::ByteSize;
use guard::undo::Diff;
use serde::Deserialize;
use serde_json::{Value, json};
use vault::{Contents, EntryQuery, Error, Id, Moment, Vault};

use super::files::known_versions;
use super::{Answer, Asker};

const MAX_IMAGE_BYTES: usize = 8 << 20;
const SIGNATURE_BYTES: usize = 16;
/// Where a format's mark stands, the mark, and the format. None of these can carry a script.
const IMAGE_FORMATS: [(usize, &[u8], &str); 7] = [
    (0, b"\x89PNG\r\n\x1a\n", "png"),
    (0, b"\xff\xd8\xff", "jpeg"),
    (0, b"GIF87a", "gif"),
    (0, b"GIF89a", "gif"),
    (8, b"WEBPVP8", "webp"),
    (4, b"ftypavif", "avif"),
    (0, b"\0\0\x01\0", "x-icon"),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfEntry {
    id: Id,
    entry: u32,
    /// In place of what the call left.
    #[serde(default)]
    against_now: bool,
}

#[derive(Deserialize)]
pub struct OfVersions {
    path: PathBuf,
    from: Moment,
    /// `None` is what is on the disk now.
    to: Option<Moment>,
}

impl Asker<'_> {
    pub(super) fn diff(&self, &OfEntry { id, entry, against_now }: &OfEntry) -> Answer {
        let vault = self.vault()?;
        let found = vault.entries(id, &EntryQuery { from: entry, limit: Some(1), change: None })?.pop();
        let entry = found.filter(|found| found.id == entry).ok_or(Error::UnknownEntry { id, entry })?;
        if entry.git {
            return Ok(json!({ "hunks": [], "note": self.say(text!(web::diff_secret)) }));
        }
        Ok(self.compare(&vault, &entry.path, id.into(), (!against_now).then(|| Moment::after(id))))
    }

    pub(super) fn compare_versions(&self, OfVersions { path, from, to }: &OfVersions) -> Answer {
        let vault = self.vault()?;
        known_versions(&vault, path, 1)?;
        Ok(self.compare(&vault, path, *from, *to))
    }

    fn compare(&self, vault: &Vault, path: &Path, from: Moment, to: Option<Moment>) -> Value {
        let read = |limit| Diff::sides(vault, path, from, to, limit).ok().filter(are_images);
        let Some(sides) = read(SIGNATURE_BYTES).and_then(|_| read(MAX_IMAGE_BYTES)) else {
            let Diff { hunks, note } = Diff::between(vault, path, from, to);
            return json!({ "hunks": hunks, "note": note.map(|note| self.say(note)) });
        };
        let images = sides.each_ref().map(|side| match side {
            Contents::File { bytes, size } => json!({ "bytes": size, "url": data_url(bytes) }),
            _ => Value::Null,
        });
        let note = if images.iter().any(|image| image.is_object() && image["url"].is_null()) {
            Some(text!(history::image_too_large, limit = ByteSize(MAX_IMAGE_BYTES as u64)))
        } else {
            (sides[0] == sides[1]).then(|| text!(history::diff_same))
        };
        json!({ "hunks": [], "images": images, "note": note.map(|note| self.say(note)) })
    }
}

fn image_format(bytes: &[u8]) -> Option<&'static str> {
    let has = |(at, mark, _): &&(usize, &[u8], &str)| bytes.get(*at..).is_some_and(|rest| rest.starts_with(mark));
    IMAGE_FORMATS.iter().find(has).map(|(.., format)| *format)
}

/// One side may be absent.
fn are_images(sides: &[Contents; 2]) -> bool {
    let is_image = |side: &Contents| matches!(side, Contents::File { bytes, .. } if image_format(bytes).is_some());
    sides.iter().any(is_image) && sides.iter().all(|side| is_image(side) || *side == Contents::Absent)
}

fn data_url(bytes: &[u8]) -> Option<String> {
    let format = image_format(bytes).filter(|_| bytes.len() <= MAX_IMAGE_BYTES)?;
    Some(format!("data:image/{format};base64,{}", BASE64_STANDARD.encode(bytes)))
}
