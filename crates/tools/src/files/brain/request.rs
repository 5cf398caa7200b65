//! The parameters of `brain_write`.

use encoding_rs::Encoding;
use serde_json::Value;

use super::document::without_bom;
use super::outcome::Failure;
use crate::files::tool::{Kind, Tool, clipped};

pub fn tool() -> Tool {
    Tool {
        name: "brain_write",
        description: text!(brain::about),
        parameters: vec![
            Kind::RequiredText.named("path", text!(brain::about_path)),
            Kind::Text.named("anchor", text!(brain::about_anchor)),
            Kind::Text.named("replacement", text!(brain::about_replacement)),
            Kind::Text.named("content", text!(brain::about_content)),
            Kind::Text.named("expectedSha256", text!(brain::about_expected)),
            Kind::Text.named("encoding", text!(brain::about_encoding)),
            Kind::Text.named("reason", text!(brain::about_reason)),
        ],
    }
}

pub struct Request {
    pub path: String,
    /// What `text` replaces. Without one it is the whole file.
    pub anchor: Option<String>,
    pub text: String,
    pub expected_sha256: Option<String>,
    pub encoding: Option<&'static Encoding>,
    pub reason: Option<String>,
}

impl Request {
    pub fn read(json: &str) -> Result<Self, Failure> {
        let mut arguments = tool().read(json).map_err(Failure::bad_args)?;
        let mut take = |name: &str| match arguments[name].take() {
            Value::String(text) => Some(text),
            _ => None,
        };
        let trimmed = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let anchor = take("anchor").map(|anchor| without_bom(&anchor).to_owned()).filter(|anchor| !anchor.is_empty());
        let text = match anchor {
            Some(_) => take("replacement").ok_or_else(|| text!(brain::no_replacement)),
            None => take("content").ok_or_else(|| text!(brain::no_content)),
        };
        let by_label = |label: String| {
            Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| Failure::bad_args(text!(brain::unknown_encoding, label = clipped(&label))))
        };
        Ok(Self {
            path: trimmed(take("path")).ok_or_else(|| Failure::bad_args(text!(files::blank_path)))?,
            anchor,
            text: text.map_err(Failure::bad_args)?,
            expected_sha256: trimmed(take("expectedSha256")).map(|hash| hash.to_lowercase()),
            encoding: trimmed(take("encoding")).map(by_label).transpose()?,
            reason: trimmed(take("reason")),
        })
    }
}
