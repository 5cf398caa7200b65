//! Shell wildcards: `*`, `?`, `[…]` and bash's `@(…)` family. Matching follows all positions at once, so no
//! pattern can take exponential time.

use std::collections::BTreeSet;

const MAX_GROUP_DEPTH: usize = 4;

#[derive(Clone, Debug)]
enum Token {
    Literal(char),
    AnyOne,
    AnyRun,
    Set { negated: bool, ranges: Vec<(char, char)>, classes: Vec<String> },
    Group(char, Vec<Vec<Token>>),
}

#[derive(Clone, Debug)]
pub struct Pattern {
    tokens: Vec<Token>,
    ignore_case: bool,
}

type Positions = BTreeSet<usize>;

/// Makes `text` match only itself.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "*?[]\\()|".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

impl Pattern {
    /// A backslash makes the next character literal. Whatever is malformed is literal too, as in a shell.
    pub fn new(pattern: &str) -> Self {
        Self { tokens: parse(&pattern.chars().collect::<Vec<_>>(), 0), ignore_case: false }
    }

    pub fn ignoring_case(self, ignore_case: bool) -> Self {
        Self { ignore_case, ..self }
    }

    /// The only text that matches, if there is no wildcard.
    pub fn literal(&self) -> Option<String> {
        self.tokens
            .iter()
            .map(|token| if let Token::Literal(character) = token { Some(*character) } else { None })
            .collect()
    }

    pub fn starts_with_dot(&self) -> bool {
        matches!(self.tokens.first(), Some(Token::Literal('.')))
    }

    pub fn matches(&self, text: &str) -> bool {
        let text: Vec<char> = text.chars().collect();
        self.prefix_lengths(&text).contains(&text.len())
    }

    /// The lengths of all the prefixes of `text` that match.
    pub fn prefix_lengths(&self, text: &[char]) -> BTreeSet<usize> {
        self.advance(&self.tokens, text, Positions::from([0]))
    }

    fn advance(&self, tokens: &[Token], text: &[char], mut positions: Positions) -> Positions {
        for token in tokens {
            let Some(&first) = positions.first() else { break };
            positions = match token {
                Token::AnyRun => (first..=text.len()).collect(),
                Token::Group(kind, choices) => self.advance_group(*kind, choices, text, positions),
                _ => positions
                    .iter()
                    .filter(|&&at| at < text.len() && self.accepts(token, text[at]))
                    .map(|at| at + 1)
                    .collect(),
            };
        }
        positions
    }

    fn advance_group(&self, kind: char, choices: &[Vec<Token>], text: &[char], from: Positions) -> Positions {
        let once = |from: &Positions| -> Positions {
            choices.iter().flat_map(|choice| self.advance(choice, text, from.clone())).collect()
        };
        if kind == '!' {
            let others = |&start: &usize| {
                let matched = once(&Positions::from([start]));
                (start..=text.len()).filter(move |end| !matched.contains(end))
            };
            return from.iter().flat_map(others).collect();
        }
        let mut reached = once(&from);
        let mut newest = reached.clone();
        while matches!(kind, '*' | '+') && !newest.is_empty() {
            newest = &once(&newest) - &reached;
            reached.extend(&newest);
        }
        if matches!(kind, '*' | '?') { &reached | &from } else { reached }
    }

    fn accepts(&self, token: &Token, character: char) -> bool {
        let mut spellings = [character]
            .into_iter()
            .chain(character.to_lowercase().chain(character.to_uppercase()).filter(|_| self.ignore_case));
        match token {
            Token::Literal(literal) => spellings.any(|spelling| spelling == *literal),
            Token::Set { negated, ranges, classes } => {
                let listed =
                    spellings.any(|spelling| ranges.iter().any(|&(low, high)| (low..=high).contains(&spelling)));
                *negated != (listed || classes.iter().any(|class| in_class(class, character)))
            }
            _ => true,
        }
    }
}

fn in_class(class: &str, character: char) -> bool {
    match class {
        "alpha" => character.is_alphabetic(),
        "digit" => character.is_ascii_digit(),
        "alnum" => character.is_alphanumeric(),
        "upper" => character.is_uppercase(),
        "lower" => character.is_lowercase(),
        "space" | "blank" => character.is_whitespace(),
        "punct" => character.is_ascii_punctuation(),
        "xdigit" => character.is_ascii_hexdigit(),
        "cntrl" => character.is_control(),
        _ => !character.is_control(),
    }
}

fn parse(mut rest: &[char], depth: usize) -> Vec<Token> {
    let mut tokens = Vec::new();
    // Once a search for a closing bracket has failed, every later one would too.
    let mut sets_close = true;
    let mut groups_close = depth < MAX_GROUP_DEPTH;
    while let [first, tail @ ..] = rest {
        let mut compound = None;
        if sets_close && *first == '[' {
            compound = parse_set(tail);
            sets_close = compound.is_some();
        } else if groups_close && "?*+@!".contains(*first) && tail.first() == Some(&'(') {
            compound = parse_group(*first, &tail[1..], depth);
            groups_close = compound.is_some();
        }
        let token;
        (token, rest) = compound.unwrap_or(match (first, tail) {
            ('\\', [escaped, tail @ ..]) => (Token::Literal(*escaped), tail),
            ('*', _) => (Token::AnyRun, tail),
            ('?', _) => (Token::AnyOne, tail),
            _ => (Token::Literal(*first), tail),
        });
        tokens.push(token);
    }
    tokens
}

fn parse_set(text: &[char]) -> Option<(Token, &[char])> {
    let negated = matches!(text.first(), Some('!' | '^'));
    let mut rest = &text[usize::from(negated)..];
    let mut ranges = Vec::new();
    let mut classes = Vec::new();
    loop {
        if let ['[', ':', tail @ ..] = rest
            && let Some(end) = tail.windows(2).take(8).position(|pair| pair == [':', ']'])
        {
            classes.push(tail[..end].iter().collect());
            rest = &tail[end + 2..];
            continue;
        }
        let (low, tail) = match rest {
            [']', tail @ ..] if !(ranges.is_empty() && classes.is_empty()) => {
                return Some((Token::Set { negated, ranges, classes }, tail));
            }
            ['\\', low, tail @ ..] | [low, tail @ ..] => (*low, tail),
            [] => return None,
        };
        let high;
        (high, rest) = match tail {
            ['-', '\\', high, tail @ ..] => (*high, tail),
            ['-', high, tail @ ..] if *high != ']' => (*high, tail),
            _ => (low, tail),
        };
        ranges.push((low, high));
    }
}

fn parse_group(kind: char, text: &[char], depth: usize) -> Option<(Token, &[char])> {
    let mut choices = Vec::new();
    let mut start = 0;
    let mut open = 0;
    let mut at = 0;
    loop {
        match text.get(at)? {
            '\\' => at += 1,
            '(' => open += 1,
            ')' if open > 0 => open -= 1,
            end @ ('|' | ')') if open == 0 => {
                choices.push(parse(&text[start..at], depth + 1));
                start = at + 1;
                if *end == ')' {
                    return Some((Token::Group(kind, choices), &text[start..]));
                }
            }
            _ => {}
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_as_in_bash() {
        let cases = [
            ("*.csv", "a.csv", true),
            ("??.md", "草稿.md", true),
            ("summary[1].csv", "summary[1].csv", false),
            ("summary\\[1].csv", "summary[1].csv", true),
            (".[!.]*", ".env", true),
            ("[]a-c[:digit:]]", "7", true),
            ("[abc", "[abc", true),
            ("!(*.md|src)", "src", false),
            ("!(*.md|src)", "lib", true),
            ("+(ab)c", "ababc", true),
            ("*a*a*a*a*a*a*a*a*a*b", &"a".repeat(200), false),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(Pattern::new(pattern).matches(text), expected, "{pattern} on {text}");
        }
        assert!(Pattern::new("[a-c]*.LOG").ignoring_case(true).matches("B.log"));
    }
}
