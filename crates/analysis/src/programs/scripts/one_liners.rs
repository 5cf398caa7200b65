//! Perl and Ruby on the command line. Only calls that delete, overwrite or start a program are looked for, and only
//! literal arguments are understood.

use super::{run_wrapped, system_shell};
use crate::model::{Content, DoubtKind, HOLE, Invocation, Outcome, Word};
use crate::programs;
use crate::world::{GlobOptions, Links, World};

#[derive(Debug, PartialEq)]
enum Token {
    Name(String),
    Text(Word),
    /// In backticks.
    Command(Word),
    Mark(char),
}

pub fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let mut code = Vec::new();
    let mut backup = None;
    let mut switches = String::new();
    let mut words = call.args().iter().peekable();
    while let Some(option) = words.next_if(|word| word.starts_with('-') && word.len() > 1) {
        // These letters take the rest of the word.
        let at = option.find(['e', 'E', 'i', 'M', 'm', 'I', 'F', 'r']).unwrap_or(option.len());
        switches.push_str(&option[..at]);
        if at == option.len() || option.starts_with("--") {
            continue;
        }
        match option[at..].split_at(1) {
            ("e" | "E", "") => code.extend(words.next().cloned()),
            ("e" | "E", attached) => code.push(attached.into()),
            ("i", suffix) => backup = Some(suffix),
            ("I" | "r", "") => drop(words.next()),
            _ => {}
        }
    }
    let files: Vec<Word> = words.skip(usize::from(code.is_empty())).cloned().collect();
    let code = Word::join(&code, "\n");
    let tokens = tokenize(&code, program == "perl");
    // With `-n`, only what the code prints is written back.
    let prints = ["print", "say", "puts", "write"].iter().any(|verb| code.contains(verb));
    let empties = switches.contains('n')
        && !switches.contains('p')
        && code.known().is_some_and(|code| !code.is_empty())
        && !prints;
    for name in files.iter().filter(|_| backup.is_some()) {
        let file = world.find(&call.process, name, Links::Follow);
        if let Some(suffix) = backup.filter(|suffix| !suffix.is_empty()) {
            let copy = world.find(&call.process, &format!("{}{suffix}", name.as_str()), Links::Keep);
            world.copy(&file, &copy);
        }
        if empties {
            world.write(&file, Content::default())
        } else {
            world.edit(&file)
        };
    }

    for at in 0..tokens.len() {
        if world.gives_up_at(at) {
            world.doubt(DoubtKind::Limit, text!(analysis::too_many_steps));
            break;
        }
        follow(world, call, &tokens, at, &files);
    }
    Some(programs::unknown(world, call))
}

fn follow(world: &mut World, call: &Invocation, tokens: &[Token], at: usize, argv: &[Word]) {
    let name = match &tokens[at] {
        Token::Command(line) => return drop(system_shell(world, line, call)),
        Token::Name(name) => name.rsplit("::").next().unwrap_or(name).trim_start_matches("FileUtils."),
        _ => return,
    };
    let removes_tree = matches!(name, "rmtree" | "remove_tree" | "rm_rf" | "rm_r" | "remove_dir" | "remove_entry");
    let removes = removes_tree || matches!(name, "unlink" | "rm" | "rm_f" | "File.delete" | "File.unlink");
    if !removes
        && !matches!(
            name,
            "system"
                | "exec"
                | "rename"
                | "File.rename"
                | "mv"
                | "cp"
                | "open"
                | "File.open"
                | "File.write"
                | "truncate"
        )
    {
        return;
    }
    let mut values = arguments(world, call, &tokens[at + 1..], argv);
    let mut place = |name: &str, links| world.find(&call.process, name, links);
    match (name, &mut values[..]) {
        (_, []) if removes => {
            let unknown = place(&Word::unknown(), Links::Keep);
            world.remove_file(&unknown);
        }
        (_, names) if removes => {
            for name in names {
                let target = world.find(&call.process, name, Links::Keep);
                if removes_tree {
                    world.remove(&target)
                } else {
                    world.remove_file(&target)
                };
            }
        }
        ("system" | "exec", [line]) => drop(system_shell(world, line, call)),
        ("system" | "exec", words) => drop(run_wrapped(world, call, words)),
        ("rename" | "File.rename" | "mv" | "cp", [from, to]) => {
            run_wrapped(
                world,
                call,
                &[if name == "cp" { "cp" } else { "mv" }.into(), "--".into(), from.clone(), to.clone()],
            );
        }
        (_, values) => {
            let written = match (name, &*values) {
                ("open", [_, mode, path]) if mode.starts_with('>') && !mode.starts_with(">>") => Some(path.as_str()),
                ("open", [_, both]) => {
                    both.strip_prefix('>').filter(|path| !path.starts_with(['>', '&'])).map(str::trim)
                }
                ("File.open", [path, mode, ..]) if mode.starts_with('w') => Some(path.as_str()),
                ("File.write" | "truncate", [path, ..]) => Some(path.as_str()),
                _ => None,
            };
            // A name that comes up twice is presumed to be read and written back.
            let mentions = |path: &str| tokens.iter().filter(|token| **token == Token::Text(path.into())).count();
            if let Some(path) = written {
                let file = place(path, Links::Follow);
                if mentions(path) > 1 {
                    world.edit(&file)
                } else {
                    world.write(&file, Content::unknown())
                };
            }
        }
    }
}

/// The arguments of the call whose name comes just before `tokens`.
fn arguments(world: &mut World, call: &Invocation, tokens: &[Token], argv: &[Word]) -> Vec<Word> {
    let mut depth = 0;
    let within = |token: &&Token| {
        match token {
            Token::Mark('(' | '[') => depth += 1,
            Token::Mark(')' | ']') => depth -= 1,
            _ => {}
        }
        let ends = match token {
            Token::Mark(mark) => matches!(mark, ';' | '\n' | '{' | '}' | '|' | '&'),
            Token::Name(name) => matches!(name.as_str(), "or" | "and" | "if" | "unless" | "do"),
            _ => false,
        };
        depth >= 0 && !ends
    };
    let given: Vec<&Token> =
        tokens.iter().take_while(within).filter(|token| !matches!(token, Token::Mark('(' | ')' | '[' | ']'))).collect();
    let mut glob = |wildcards: &str| -> Vec<Word> {
        let options = GlobOptions { globstar: true, ..GlobOptions::default() };
        wildcards.split(' ').flat_map(|wildcard| world.glob(&call.process, wildcard, options)).collect()
    };
    let values = given.split(|token| **token == Token::Mark(',')).filter(|_| !given.is_empty()).flat_map(|argument| {
        match argument {
            [Token::Text(text)] => vec![text.clone()],
            [Token::Name(name), Token::Text(wildcards)] if matches!(name.as_str(), "glob" | "Dir.glob" | "Dir") => {
                glob(wildcards)
            }
            [Token::Name(name), Token::Text(list)] if name == "qw" => list.split_whitespace().map(Word::from).collect(),
            [Token::Name(name)] if matches!(name.as_str(), "@ARGV" | "ARGV") => argv.to_vec(),
            // Ruby's keyword arguments, such as `force: true`.
            [Token::Name(name), ..] if name.ends_with(':') => Vec::new(),
            _ => vec![Word::unknown()],
        }
    });
    // An empty name, which nothing has, tells a wildcard without matches from a call without arguments.
    let values: Vec<Word> = values.collect();
    if values.is_empty() && !given.is_empty() { vec![Word::default()] } else { values }
}

fn tokenize(code: &str, is_perl: bool) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut rest = code;
    while let Some(letter) = rest.chars().next() {
        let after = &rest[letter.len_utf8()..];
        let follows_value = matches!(tokens.last(), Some(Token::Text(_) | Token::Mark(')' | ']')))
            || matches!(tokens.last(), Some(Token::Name(name)) if name.starts_with(|first: char| first == '$' || first.is_numeric()));
        match letter {
            ' ' | '\t' | '\r' => rest = after,
            '#' => rest = after.trim_start_matches(|letter| letter != '\n'),
            '/' if !follows_value => rest = delimited(rest).1,
            '\'' | '"' | '`' | '<' if letter != '<' || (is_perl && !follows_value) => {
                let body;
                (body, rest) = delimited(rest);
                let text = if letter == '\'' { body.into() } else { interpolate(body, is_perl) };
                tokens.extend((letter == '<').then(|| Token::Name("glob".into())));
                tokens.push(if letter == '`' { Token::Command(text) } else { Token::Text(text) });
            }
            _ if letter.is_alphanumeric() || matches!(letter, '$' | '@' | '_') => {
                let in_name = |letter: char| {
                    letter.is_alphanumeric() || matches!(letter, '_' | ':') || (letter == '.' && !is_perl)
                };
                let name = &rest[..rest.len() - after.trim_start_matches(in_name).len()];
                rest = &rest[name.len()..];
                let quotes = is_perl
                    && rest.starts_with(|next: char| {
                        next.is_ascii_punctuation() && !matches!(next, '=' | ',' | ';' | ')')
                    });
                match name {
                    "s" | "tr" | "y" if quotes => {
                        let (pattern, after) = delimited(rest);
                        // Unless it is a bracket, the delimiter that ends the pattern begins the replacement.
                        let is_bracket = rest.starts_with(['(', '{', '[', '<']);
                        rest = delimited(if is_bracket { after } else { &rest[pattern.len() + 1..] }).1;
                    }
                    "m" | "qr" | "q" | "qq" | "qw" | "qx" if quotes => {
                        let body;
                        (body, rest) = delimited(rest);
                        tokens.extend((name == "qw").then(|| Token::Name(name.into())));
                        let text = interpolate(body, is_perl);
                        tokens.push(if name == "qx" { Token::Command(text) } else { Token::Text(text) });
                    }
                    _ => tokens.push(Token::Name(name.into())),
                }
            }
            _ => {
                tokens.push(Token::Mark(letter));
                rest = after;
            }
        }
    }
    tokens
}

/// What is between the first character of `text` and its partner, and what comes after.
fn delimited(text: &str) -> (&str, &str) {
    let mut letters = text.char_indices();
    let Some((_, open)) = letters.next() else { return ("", "") };
    let close = "(){}[]<>".find(open).filter(|at| at % 2 == 0).map_or(open, |at| char::from(b"(){}[]<>"[at + 1]));
    let mut depth = 0;
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            _ if letter == close && depth == 0 => return (&text[open.len_utf8()..at], &text[at + close.len_utf8()..]),
            _ if letter == close => depth -= 1,
            _ if letter == open => depth += 1,
            _ => {}
        }
    }
    (&text[open.len_utf8()..], "")
}

/// From the first variable on, the text is unknown.
fn interpolate(body: &str, is_perl: bool) -> Word {
    let variable = if is_perl { body.find(['$', '@']) } else { body.find("#{") };
    variable.map_or(body.into(), |at| format!("{}{HOLE}", &body[..at]).into())
}

#[cfg(test)]
mod tests {
    use super::{Token, tokenize};

    #[test]
    fn any_text_is_split_without_a_panic_and_nothing_in_quotes_becomes_a_name() {
        let mut random = fastrand::Rng::with_seed(14);
        let pieces =
            ["s", "qw", "/", "{", "}", "(", "<", ">", "\\", "\"", "`", "$", "#", " ", "文", "unlink", ";", "\n"];
        for _ in 0..3000 {
            let code: String = (0..random.usize(..10)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let is_perl = random.bool();
            assert!(tokenize(&code, is_perl).len() <= 2 * code.len());
            let quoted = code.replace('\\', "");
            assert_eq!(tokenize(&format!("'{quoted}'"), is_perl), [Token::Text(quoted.into())]);
        }
    }
}
