//! What a typed command would destroy. Nothing is run.

use std::path::Path;

use analysis::{Process, Request, Shell};
use base::messages::Text;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Asker};

const MAX_LINES: usize = 12;

#[derive(Deserialize)]
pub struct Question {
    command: String,
    shell: Option<Shell>,
}

impl Asker<'_> {
    pub(super) fn explain(&self, Question { command, shell }: &Question) -> Answer {
        let folder = self.host.workspace.as_deref().ok_or_else(|| text!(web::no_workspace))?;
        let workspace = &base::paths::real(folder);
        let process = Process::inherited(workspace.clone());
        let request = Request::new(command, shell.unwrap_or(Shell::NATIVE), process, workspace.clone());
        let found = self.host.settings.analyse(request);

        let effects = found.effects.iter().map(|effect| {
            let subject = self.path(Path::new(&effect.subject), workspace);
            text!(web::effect, kind = effect.kind.describe(), subject = subject)
        });
        let doubts = found.doubts.iter().map(|doubt| {
            let safer = doubt.safer.as_ref().map(|advice| text!(cli::safer, advice = advice));
            Text::join([doubt.reason.clone()].into_iter().chain(safer), "\n")
        });
        let mut open_points = analysis::rule_problems(&self.host.settings.analysis);
        open_points.extend(doubts);
        let stakes = found.wipes.iter().map(|wipe| wipe.describe()).chain(found.stakes.lines(MAX_LINES));
        Ok(json!({
            "verdict": found.verdict,
            "workspace": self.say(workspace),
            "total": found.stakes.total().map(|total| self.say(total)),
            "stakes": stakes.map(|line| self.say(line)).collect::<Vec<_>>(),
            "doubts": self.first_lines(open_points.into_iter()),
            "effects": self.first_lines(effects),
        }))
    }

    fn first_lines(&self, lines: impl ExactSizeIterator<Item = Text>) -> Vec<String> {
        let more = (lines.len() > MAX_LINES).then(|| text!(analysis::more, count = lines.len() - MAX_LINES));
        lines.take(MAX_LINES).chain(more).map(|line| self.say(line)).collect()
    }
}
