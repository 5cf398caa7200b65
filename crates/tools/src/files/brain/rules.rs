//! The five path rules of `brain_write`. The first that applies wins.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::messages::one_line;
use base::paths;
use base::sandbox::resolve::LastLink;
use base::sandbox::{Sandbox, resolve};
use regex::Regex;

use super::outcome::{Failure, PathRule};

const SENSITIVE: [&str; 6] = [".ssh", ".aws", ".gnupg", ".azure", ".git", ".env"];
/// `.env.example` and its like are meant to be committed, and hold no secrets.
const ENV_TEMPLATES: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// A long hive name as any part, or a short one as the first. `hku/` is also a university.
static REGISTRY: LazyLock<Regex> = LazyLock::new(|| {
    let long = r"(^|[\\/:])HKEY_(LOCAL_MACHINE|CURRENT_USER|CLASSES_ROOT|USERS|CURRENT_CONFIG)[\\/:]";
    let short = r"(^[\\/]*|::)(HK(LM|CU|CR|CC)[\\/:]|HKU([\\:]|/S-1-|/\.DEFAULT))";
    Regex::new(&format!("(?i){long}|{short}")).expect("the pattern is valid")
});

/// The resolved file that `text` names, a relative one from `base`. With `limit`, it must lie in that folder.
pub fn target(text: &str, base: &Path, limit: Option<&Path>, sandbox: &Sandbox) -> Result<PathBuf, Failure> {
    if REGISTRY.is_match(text) {
        return Err(Failure::forbidden(PathRule::Registry, text!(brain::registry, path = one_line(text))));
    }
    if text.split(['/', '\\']).any(|part| part == "..") {
        return Err(Failure::forbidden(PathRule::Traversal, text!(brain::traversal, path = one_line(text))));
    }
    let written = resolve::absolute(text, base).map_err(|reason| match resolve::is_device_spelling(text) {
        true => Failure::forbidden(PathRule::SystemDir, reason),
        false => Failure::bad_args(reason),
    })?;
    let real = resolve::resolve(&written, LastLink::Follow)?;
    for path in [&written, &real] {
        sandbox.refuse_system(path).map_err(|refusal| Failure::forbidden(PathRule::SystemDir, refusal.reason))?;
        if let Some(part) = path.iter().map(|part| part.to_string_lossy()).find(|part| is_sensitive(part)) {
            return Err(Failure::forbidden(
                PathRule::Sensitive,
                text!(brain::sensitive, path = path, part = one_line(&part)),
            ));
        }
    }
    if let Some(root) = limit.filter(|root| !resolve::within(&real, &paths::real(root))) {
        return Err(Failure::outside(text!(files::outside, path = real, root = root)));
    }
    sandbox.refuse_outside(&real).map_err(|refusal| Failure::outside(refusal.reason))?;
    if text.ends_with(std::path::is_separator) {
        return Err(Failure::bad_args(text!(brain::is_folder, path = real)));
    }
    resolve::check_creatable(&real).map_err(Failure::bad_args)?;
    Ok(real)
}

fn is_sensitive(part: &str) -> bool {
    let part = if cfg!(any(windows, target_os = "macos")) { part.to_lowercase() } else { part.to_owned() };
    SENSITIVE.contains(&part.as_str())
        || (part.starts_with(".env.") && !ENV_TEMPLATES.iter().any(|ending| part.ends_with(ending)))
}
