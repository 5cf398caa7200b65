//! Word expansion: braces, tilde, substitutions, field splitting and wildcards, in bash's order.

use std::rc::Rc;

use rable::{Node, NodeKind};

use super::lexer::{
    Expansion, Piece, Quoting, {self},
};
use super::{Bash, Jump, braces};
use crate::model::pattern::Pattern;
use crate::model::{Content, HOLE, MAX_SCRIPT_BYTES, Output, Word, pattern};
use crate::world::GlobOptions;

/// A word under construction.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub text: String,
    /// The same text, with what was quoted escaped.
    pub pattern: String,
    /// It is a word even if empty.
    solid: bool,
}

#[derive(Default)]
pub struct Fields {
    done: Vec<Field>,
    current: Field,
    /// Absent where bash does not split, as in an assignment.
    separators: Option<String>,
    size: usize,
}

impl Fields {
    pub fn push(&mut self, text: &str, quoted: bool) {
        self.size += text.len();
        if self.size > MAX_SCRIPT_BYTES {
            return self.current.push(&HOLE.to_string(), true);
        }
        let Some(separators) = self.separators.clone().filter(|_| !quoted) else {
            return self.current.push(text, quoted);
        };
        let mut after_blank = false;
        for character in text.chars() {
            if !separators.contains(character) {
                self.current.push(character.encode_utf8(&mut [0; 4]), false);
                after_blank = false;
            } else if character.is_whitespace() {
                after_blank |= self.current.solid;
                self.end_field();
            } else {
                self.current.solid |= !std::mem::take(&mut after_blank);
                self.end_field();
            }
        }
    }

    /// The items of `$@` or an array: each ends the word of the one before.
    pub fn push_each(&mut self, items: &[Word], quoted: bool) {
        for (index, item) in items.iter().enumerate() {
            match (index, &self.separators) {
                (0, _) => {}
                (_, Some(_)) => self.end_field(),
                (_, None) => self.push(" ", true),
            }
            self.push(item, quoted);
        }
    }

    fn end_field(&mut self) {
        let field = std::mem::take(&mut self.current);
        self.done.extend(field.solid.then_some(field));
    }
}

impl Field {
    fn push(&mut self, text: &str, quoted: bool) {
        self.solid |= quoted || !text.is_empty();
        self.text.push_str(text);
        if quoted { self.pattern.push_str(&pattern::escape(text)) } else { self.pattern.push_str(text) }
    }
}

/// The text of a word or test operand, as the parser kept it.
pub fn raw(node: &Node) -> &str {
    match &node.kind {
        NodeKind::Word { value, .. } | NodeKind::CondTerm { value, .. } => value,
        _ => "",
    }
}

impl Bash<'_, '_> {
    /// The words that `raw` becomes as a command's argument.
    pub(super) fn expand(&mut self, raw: &str) -> Vec<Word> {
        if !raw.contains(['$', '`', '\\', '\'', '"', '{', '~', '*', '?', '[', '(']) {
            return vec![raw.into()];
        }
        let raw = self.program.unmask(raw);
        let Some(variants) = braces::expand(lexer::lex(&raw, Quoting::None)) else { return vec![Word::unknown()] };
        let mut words = Vec::new();
        for pieces in variants {
            let separators = self.state.get("IFS").and_then(|given| given.known().map(str::to_owned));
            let mut fields = Fields { separators: separators.or_else(|| Some(" \t\n".into())), ..Fields::default() };
            self.fill(&mut fields, &pieces, false);
            fields.end_field();
            for field in fields.done {
                self.match_files(field, &mut words);
            }
        }
        words
    }

    /// Expands with neither splitting nor wildcards, as in an assignment or a `case`.
    pub(super) fn expand_whole(&mut self, raw: &str, quoting: Quoting) -> Field {
        let raw = self.program.unmask(raw);
        let mut fields = Fields::default();
        self.fill(&mut fields, &lexer::lex(&raw, quoting), false);
        fields.current
    }

    /// The right side of `=~`, in which what was quoted matches only itself.
    pub(super) fn expand_regex(&mut self, raw: &str) -> Word {
        let raw = self.program.unmask(raw);
        let mut regex = String::new();
        for piece in lexer::lex(&raw, Quoting::None) {
            let quoted = matches!(piece, Piece::Quoted(_) | Piece::Expansion { quoted: true, .. });
            let mut fields = Fields::default();
            match piece {
                Piece::Bare(bare) => regex.push(bare),
                piece => self.fill(&mut fields, &[piece], false),
            }
            for character in fields.current.text.chars() {
                regex.extend((quoted && r"\.[]{}()*+?^$|".contains(character)).then_some('\\'));
                regex.push(character);
            }
            if regex.len() > MAX_SCRIPT_BYTES {
                return Word::unknown();
            }
        }
        Word(regex)
    }

    pub(super) fn expand_text(&mut self, raw: &str) -> Word {
        Word(self.expand_whole(raw, Quoting::None).text)
    }

    /// `split_bare` is for the word in `${a:-word}`, whose own spaces split too.
    pub(super) fn fill(&mut self, fields: &mut Fields, pieces: &[Piece], split_bare: bool) {
        let pieces = self.fill_tilde(fields, pieces);
        for piece in pieces {
            match piece {
                Piece::Bare(bare) if split_bare => fields.push(bare.encode_utf8(&mut [0; 4]), false),
                Piece::Bare(bare) => fields.current.push(bare.encode_utf8(&mut [0; 4]), false),
                Piece::Quoted(text) => fields.push(text, true),
                Piece::Expansion { expansion, quoted } => {
                    self.nested((), |bash| bash.fill_expansion(fields, expansion, *quoted))
                }
            }
        }
    }

    fn fill_tilde<'p, 'r>(&mut self, fields: &mut Fields, pieces: &'p [Piece<'r>]) -> &'p [Piece<'r>] {
        let bare: String =
            pieces.iter().map_while(|piece| if let Piece::Bare(bare) = piece { Some(*bare) } else { None }).collect();
        // bash also expands a tilde after the `=` of a word that looks like an assignment, as in `of=~/file`.
        let name = lexer::name_length(&bare);
        let start = if name > 0 && bare[name..].starts_with('=') { name + 1 } else { 0 };
        let Some(after) = bare[start..].strip_prefix('~') else { return pieces };
        let user = after.split('/').next().unwrap_or_default();
        let end = start + 1 + user.chars().count();
        if user.len() == after.len() && end < pieces.len() {
            return pieces;
        }
        let home = self.state.process.home();
        let folder = match user {
            "" => self.state.get("HOME").unwrap_or(home),
            "+" => self.state.process.cwd.as_path().into(),
            "-" => self.state.get("OLDPWD").unwrap_or_else(Word::unknown),
            _ if self.state.get("USER").is_some_and(|name| name.as_str() == user)
                || home.ends_with(&format!("/{user}")) =>
            {
                home
            }
            _ if cfg!(unix) && user == "root" => "/root".into(),
            _ => return pieces,
        };
        fields.push(&format!("{}{}", &bare[..start], folder.as_str()), true);
        &pieces[end..]
    }

    fn fill_expansion(&mut self, fields: &mut Fields, expansion: &Expansion, quoted: bool) {
        match expansion {
            Expansion::Parameter(text) => self.fill_parameter(fields, text, quoted),
            Expansion::Arithmetic(text) => {
                let value = self.calculate(text).map_or_else(Word::unknown, |value| value.to_string().into());
                fields.push(&value, quoted);
            }
            Expansion::Command(text) => {
                let content = self.substitute(text);
                self.state.substituted.extend(content.carries);
                fields.push(content.text.trim_end_matches('\n'), quoted);
            }
            Expansion::Process { text, reads: true } => {
                let content = self.substitute(text);
                fields
                    .push(&self.world.temporary(&self.state.process, crate::model::Node::File(Rc::new(content))), true);
            }
            Expansion::Process { text, reads: false } => {
                let stdin = std::mem::replace(&mut self.stdin, Content::unknown());
                self.substitute(text);
                self.stdin = stdin;
                fields.push("/dev/null", true);
            }
        }
    }

    fn substitute(&mut self, text: &str) -> Content {
        if self.stopped() {
            return Content::unknown();
        }
        let statement = self.statement.clone();
        let within = self.program.text[statement.clone()].find(text).unwrap_or(0);
        let offset = self.program.offset + statement.start + within;
        // `$(< file)` reads the file.
        let text =
            if text.trim_start().starts_with("< ") || text.starts_with('<') { &format!("cat {text}") } else { text };
        let (status, content) = self.capture(Output::Read, |bash| {
            bash.subshell(|bash| {
                bash.state.options.exit_on_error = false;
                bash.run_text(text, offset)
            })
        });
        self.state.status = status;
        self.begin_statement(statement);
        content
    }

    fn match_files(&mut self, field: Field, words: &mut Vec<Word>) {
        let options = &self.state.options;
        if options.no_glob
            || !field.pattern.contains(['*', '?', '[', '('])
            || Pattern::new(&field.pattern).literal().is_some()
        {
            return words.push(Word(field.text));
        }
        // Setting it also turns `dotglob` on.
        let ignored = self.state.get("GLOBIGNORE").filter(|patterns| !patterns.is_empty());
        let glob = GlobOptions { dotfiles: options.glob.dotfiles || ignored.is_some(), ..options.glob };
        let mut matches = self.world.glob(&self.state.process, &field.pattern, glob);
        matches.retain(|path| !ignored.iter().flat_map(|list| list.split(':')).any(|one| matches_path(one, path)));
        match (matches.is_empty(), options.null_glob, options.fail_glob) {
            (true, _, true) => self.jump = Some(Jump::Exit),
            (true, false, _) => words.push(Word(field.text)),
            _ => words.extend(matches),
        }
    }
}

/// No wildcard matches a slash.
fn matches_path(pattern: &str, path: &str) -> bool {
    let parts = pattern.split('/');
    let names = path.split('/');
    parts.clone().count() == names.clone().count()
        && parts.zip(names).all(|(part, name)| Pattern::new(part).matches(name))
}
