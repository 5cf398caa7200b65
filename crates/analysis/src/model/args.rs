//! Splits another program's arguments the way getopt does. Unknown options are kept, never refused.

use super::Word;

#[derive(Debug, Default)]
pub struct Args {
    /// Without dashes, in order.
    pub options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before a `--`, if there was one.
    pub separator: Option<usize>,
}

impl Args {
    /// `valued` names the options that take a value, as in `"t S target-directory suffix"`. Options and operands
    /// may be mixed, as GNU programs allow.
    pub fn parse(words: &[Word], valued: &str) -> Self {
        Self::split(words, valued, false)
    }

    /// Stops at the first operand, as programs that start another program do.
    pub fn parse_leading(words: &[Word], valued: &str) -> Self {
        Self::split(words, valued, true)
    }

    fn split(words: &[Word], valued: &str, stop_at_operand: bool) -> Self {
        let takes_value = |name: &str| valued.split(' ').any(|option| option == name);
        let mut args = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.as_str() == "--" {
                args.separator = Some(args.operands.len());
                break;
            } else if let Some(long) = word.strip_prefix("--") {
                args.options.push(match long.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value.into())),
                    None => (long.to_owned(), takes_value(long).then(|| words.next().cloned()).flatten()),
                });
            } else if let Some(cluster) = word.strip_prefix('-').filter(|cluster| !cluster.is_empty()) {
                for (at, letter) in cluster.char_indices() {
                    let (name, rest) = cluster[at..].split_at(letter.len_utf8());
                    if takes_value(name) {
                        let value = if rest.is_empty() { words.next().cloned() } else { Some(rest.into()) };
                        args.options.push((name.to_owned(), value));
                        break;
                    }
                    args.options.push((name.to_owned(), None));
                }
            } else {
                args.operands.push(word.clone());
                if stop_at_operand {
                    break;
                }
            }
        }
        args.operands.extend(words.cloned());
        args
    }

    /// GNU programs accept the beginning of a long option. This spells out those of `names`.
    pub fn completing(mut self, names: &str) -> Self {
        for (given, _) in self.options.iter_mut().filter(|(given, _)| given.len() > 1) {
            if let Some(name) = names.split(' ').find(|name| name.starts_with(given.as_str())) {
                *given = name.to_owned();
            }
        }
        self
    }

    /// Whether any of `names` was given, as in `"r R recursive"`.
    pub fn has(&self, names: &str) -> bool {
        self.last_of(names).is_some()
    }

    /// Which of `names` came last, for options that cancel each other.
    pub fn last_of(&self, names: &str) -> Option<&str> {
        self.named(names).last().map(|(name, _)| name.as_str())
    }

    pub fn value(&self, names: &str) -> Option<&Word> {
        self.values(names).last()
    }

    pub fn values<'a>(&'a self, names: &str) -> impl Iterator<Item = &'a Word> {
        self.named(names).filter_map(|(_, value)| value.as_ref())
    }

    fn named<'a>(&'a self, names: &str) -> impl Iterator<Item = &'a (String, Option<Word>)> {
        self.options.iter().filter(move |(name, _)| names.split(' ').any(|wanted| wanted == name))
    }
}
