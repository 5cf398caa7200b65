//! The refs of a repository. gix cannot read those in a reftable, so there the user's own git is asked.

use std::time::Duration;

use gix::ObjectId;

use super::{Opened, run};

const GIT_TIMEOUT: Duration = Duration::from_secs(2);

/// Where `HEAD` is. It has no commit on a new branch, and no branch when detached.
pub struct HeadState {
    pub commit: Option<ObjectId>,
    pub branch: Option<String>,
}

fn id_of(hex: &str) -> Option<ObjectId> {
    ObjectId::from_hex(hex.trim().as_bytes()).ok()
}

impl Opened {
    fn has_reftable(&self) -> bool {
        self.location.common_dir.join("reftable").is_dir()
    }

    fn ask_git(&self, subcommand: &str, args: &[&str]) -> Option<String> {
        String::from_utf8(run(&self.location.git_dir, subcommand, args, GIT_TIMEOUT).ok()?).ok()
    }

    /// Each ref that is not symbolic, a tag with what it leads to. `None` if they cannot be read while `in_time`.
    pub fn refs(&self, in_time: impl Fn() -> bool) -> Option<Vec<(String, ObjectId)>> {
        if self.has_reftable() {
            let listed =
                self.ask_git("for-each-ref", &["--format=%(refname) %(symref) %(objectname) %(*objectname)"])?;
            let parse = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
                [name, "", direct, peeled] => Some((name.to_owned(), id_of(peeled).or(id_of(direct))?)),
                _ => None,
            };
            return Some(listed.lines().filter_map(parse).collect());
        }
        let mut refs = Vec::new();
        for mut reference in self.repository.references().ok()?.all().ok()?.flatten() {
            in_time().then_some(())?;
            let name = reference.name().as_bstr().to_string();
            let Some(direct) = reference.try_id().map(gix::Id::detach) else { continue };
            let peeled = name.starts_with("refs/tags/").then(|| reference.peel_to_id().ok()).flatten();
            refs.push((name, peeled.map_or(direct, gix::Id::detach)));
        }
        Some(refs)
    }

    /// `None` if it cannot be read.
    pub fn head(&self) -> Option<HeadState> {
        if self.has_reftable() {
            let answer = self.ask_git("rev-parse", &["HEAD", "--symbolic-full-name", "HEAD"])?;
            let (commit, name) = answer.trim().split_once('\n')?;
            return Some(HeadState { commit: id_of(commit), branch: (name != "HEAD").then(|| name.to_owned()) });
        }
        let branch = self.repository.head_name().ok()?.map(|name| name.as_bstr().to_string());
        Some(HeadState { commit: self.repository.head_id().ok().map(gix::Id::detach), branch })
    }

    /// The commits that the ref `name` has been at, newest first.
    pub fn reflog(&self, name: &str) -> Vec<ObjectId> {
        if self.has_reftable() {
            let listed = self.ask_git("rev-list", &["--walk-reflogs", "--end-of-options", name, "--"]);
            return listed.unwrap_or_default().lines().filter_map(id_of).collect();
        }
        let log = std::fs::read(self.location.git_dir.join("logs").join(name)).unwrap_or_default();
        let lines = gix::refs::file::log::iter::forward(&log).flatten();
        let mut ids: Vec<ObjectId> = lines.map(|line| line.new_oid()).collect();
        ids.reverse();
        ids
    }

    /// The commit or tree that a revision names on the disk.
    pub fn resolve(&self, revision: &str) -> Option<ObjectId> {
        let id = match self.has_reftable() {
            true => id_of(&self.ask_git("rev-parse", &["--verify", "--quiet", "--end-of-options", revision])?)?,
            false => self.repository.rev_parse_single(revision).ok()?.detach(),
        };
        Some(self.repository.find_object(id).ok()?.peel_tags_to_end().ok()?.id)
    }
}
