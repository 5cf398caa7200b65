//! Parses the expression of `find`.

use crate::model::pattern::Pattern;
use crate::model::{MAX_NESTING, Word};

/// Tests and options that take one value. Any other unknown word takes none.
const VALUED: &[&str] = &[
    "-type",
    "-xtype",
    "-size",
    "-mtime",
    "-mmin",
    "-atime",
    "-amin",
    "-ctime",
    "-cmin",
    "-newer",
    "-anewer",
    "-cnewer",
    "-perm",
    "-user",
    "-group",
    "-uid",
    "-gid",
    "-links",
    "-inum",
    "-samefile",
    "-fstype",
    "-lname",
    "-ilname",
    "-regex",
    "-iregex",
    "-regextype",
    "-maxdepth",
    "-mindepth",
    "-printf",
    "-fprint",
    "-fprint0",
    "-fls",
    "-used",
];

pub enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    /// `None` when the pattern is not known.
    Name {
        pattern: Option<Pattern>,
        whole_path: bool,
    },
    Run {
        words: Vec<Word>,
        batched: bool,
        in_folder: bool,
    },
    Other(Word, Word),
}

pub struct Parser<'a> {
    words: &'a [Word],
    depth: usize,
}

impl<'a> Parser<'a> {
    /// `None` if find would refuse the expression.
    pub fn parse(words: &'a [Word]) -> Option<Expression> {
        let mut parser = Self { words, depth: 0 };
        parser.any().filter(|_| parser.words.is_empty())
    }

    fn next(&mut self) -> Option<&'a Word> {
        self.words.split_off_first()
    }

    fn take(&mut self, choices: &[&str]) -> bool {
        self.words.first().is_some_and(|word| choices.contains(&word.as_str())) && self.next().is_some()
    }

    fn any(&mut self) -> Option<Expression> {
        let mut choices = vec![self.all()?];
        while self.take(&["-o", "-or"]) {
            choices.push(self.all()?);
        }
        Some(Expression::Any(choices))
    }

    fn all(&mut self) -> Option<Expression> {
        let mut parts = Vec::new();
        while self.words.first().is_some_and(|word| !matches!(word.as_str(), "-o" | "-or" | ")")) {
            if !self.take(&["-a", "-and", ","]) {
                self.depth += 1;
                parts.push((self.depth <= MAX_NESTING).then(|| self.one()).flatten()?);
                self.depth -= 1;
            }
        }
        Some(Expression::All(parts))
    }

    fn one(&mut self) -> Option<Expression> {
        let mut negated = false;
        while self.take(&["!", "-not"]) {
            negated = !negated;
        }
        let word = self.next()?;
        let expression = match word.as_str() {
            "(" => self.any().filter(|_| self.take(&[")"]))?,
            name @ ("-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-iwholename") => Expression::Name {
                pattern: self
                    .next()?
                    .known()
                    .map(|pattern| Pattern::new(&pattern.replace('(', "\\(")).ignoring_case(name.starts_with("-i"))),
                whole_path: !matches!(name, "-name" | "-iname"),
            },
            name @ ("-exec" | "-execdir" | "-ok" | "-okdir") => {
                let ends = |at: &usize| {
                    self.words[*at].as_str() == ";"
                        || (self.words[*at].as_str() == "+" && self.words[at - 1].as_str() == "{}")
                };
                let end = (1..self.words.len()).find(ends)?;
                let words = self.words[..end].to_vec();
                let batched = self.words[end].as_str() == "+";
                self.words = &self.words[end + 1..];
                // With no terminal, nobody confirms.
                if name.starts_with("-ok") {
                    Expression::Any(Vec::new())
                } else {
                    Expression::Run { words, batched, in_folder: name == "-execdir" }
                }
            }
            name if VALUED.contains(&name) || name.starts_with("-newer") => {
                Expression::Other(word.clone(), self.next()?.clone())
            }
            name if name.starts_with('-') || !word.is_known() => Expression::Other(word.clone(), Word::default()),
            _ => return None,
        };
        Some(if negated { Expression::Not(Box::new(expression)) } else { expression })
    }
}

impl Expression {
    /// Every test and action, in order.
    pub fn leaves(&self) -> Vec<&Expression> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::leaves).collect(),
            Self::Not(inner) => inner.leaves(),
            leaf => vec![leaf],
        }
    }

    /// The value of the option `name`, if it was given.
    pub fn option(&self, name: &str) -> Option<&Word> {
        self.leaves().into_iter().find_map(|leaf| match leaf {
            Self::Other(option, value) if option.as_str() == name => Some(value),
            _ => None,
        })
    }
}
