//! Matches arguments to parameters: by name, by abbreviation, then by position.

use std::collections::BTreeMap;

use super::value::Value;
use crate::model::Word;

/// An argument, evaluated.
#[derive(Clone, Debug)]
pub enum Given {
    Parameter(String, Option<Value>),
    Value(Value),
    /// Written in quotes, which keeps a native program's argument from being taken as a wildcard.
    Quoted(Value),
    Verbatim(String),
    /// A splatted variable that is unknown, and so could hold any parameters.
    Anything,
}

impl Given {
    /// An argument of `pwsh -File`.
    pub fn from_word(word: &Word) -> Self {
        let Some(name) = word.strip_prefix('-').filter(|name| name.starts_with(char::is_alphabetic)) else {
            return Self::Quoted(word.clone().into());
        };
        match name.split_once(':') {
            Some((name, "$false")) => Self::Parameter(name.to_owned(), Some(false.into())),
            Some((name, value)) => Self::Parameter(name.to_owned(), Some(value.into())),
            None => Self::Parameter(name.to_owned(), None),
        }
    }

    fn is_value(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Quoted(_))
    }

    /// As it reaches `$args` or a native program.
    pub fn as_values(&self) -> Vec<Value> {
        match self {
            Self::Parameter(name, None) => vec![format!("-{name}").into()],
            Self::Parameter(name, Some(value)) => vec![format!("-{name}:{}", value.text().as_str()).into()],
            Self::Value(value) | Self::Quoted(value) => vec![value.clone()],
            Self::Verbatim(text) => vec![text.as_str().into()],
            Self::Anything => vec![Value::unknown()],
        }
    }
}

pub struct Formal<'a> {
    /// Its name and then its aliases, in lower case, with `|` between them.
    pub names: &'a str,
    pub is_switch: bool,
    pub is_positional: bool,
}

const COMMON: &str = "; erroraction|ea warningaction|wa informationaction|infa progressaction|proga errorvariable|ev \
    warningvariable|wv informationvariable|iv outvariable|ov outbuffer|ob pipelinevariable|pv verbose|vb? debug|db? \
    whatif|wi? confirm|cf?";

impl<'a> Formal<'a> {
    /// Reads a signature such as `path destination; literalpath|lp force?`. The positional parameters stand before
    /// the semicolon, and a switch ends in a question mark.
    pub fn list(signature: &'a str) -> Vec<Self> {
        let (positional, named) = signature.split_once(';').unwrap_or((signature, ""));
        let formal = |text: &'a str, is_positional| Self {
            names: text.trim_end_matches('?'),
            is_switch: text.ends_with('?'),
            is_positional,
        };
        let positional = positional.split_whitespace().map(|text| formal(text, true));
        positional.chain(named.split_whitespace().map(|text| formal(text, false))).collect()
    }

    fn name(&self) -> &'a str {
        self.names.split('|').next().unwrap_or_default()
    }
}

#[derive(Debug, Default)]
pub struct Call {
    pub values: BTreeMap<String, Value>,
    /// The arguments that no parameter took.
    pub rest: Vec<Value>,
    /// `None` at the start of a pipeline.
    pub input: Option<Vec<Value>>,
    /// A name was unknown or ambiguous, or its value was missing. A cmdlet then refuses to run.
    pub misnamed: bool,
    /// It may have more parameters than we know of.
    pub open: bool,
}

impl Call {
    pub fn bind(formals: &[Formal], args: Vec<Given>, input: Option<Vec<Value>>) -> Self {
        let mut call = Self { input, ..Self::default() };
        let common = Formal::list(COMMON);
        let mut args = args.into_iter().peekable();
        while let Some(arg) = args.next() {
            match arg {
                Given::Parameter(written, value) => {
                    let Some(formal) = resolve(&written.to_lowercase(), formals, &common) else {
                        call.misnamed = true;
                        continue;
                    };
                    let value = value.or(formal.is_switch.then_some(true.into())).or_else(|| {
                        match args.next_if(Given::is_value) {
                            Some(Given::Value(value) | Given::Quoted(value)) => Some(value),
                            _ => None,
                        }
                    });
                    call.misnamed |= value.is_none();
                    call.values.insert(formal.name().to_owned(), value.unwrap_or_default());
                }
                Given::Value(Value::Text(word)) if word.text.as_str() == "--" => {
                    call.rest.extend(args.by_ref().flat_map(|arg| arg.as_values()));
                }
                Given::Value(value) | Given::Quoted(value) => call.rest.push(value),
                Given::Verbatim(text) => call.rest.push(text.into()),
                Given::Anything => call.open = true,
            }
        }
        let has_literal_path = call.values.contains_key("literalpath");
        for name in formals.iter().filter(|formal| formal.is_positional).map(Formal::name) {
            if call.values.contains_key(name) || (has_literal_path && name == "path") {
                continue;
            } else if !call.rest.is_empty() {
                call.values.insert(name.to_owned(), call.rest.remove(0));
            } else if call.open {
                call.values.insert(name.to_owned(), Value::unknown());
            }
        }
        call
    }

    /// A function passes an unknown name on to `$args`, with the value after it, which so fills no parameter.
    pub fn bind_function(formals: &[Formal], args: Vec<Given>) -> Self {
        let common = Formal::list(COMMON);
        let mut known = Vec::new();
        let mut unknown = Vec::new();
        let mut args = args.into_iter().peekable();
        while let Some(arg) = args.next() {
            match &arg {
                Given::Parameter(written, value) if resolve(&written.to_lowercase(), formals, &common).is_none() => {
                    let following = args.next_if(|next| value.is_none() && next.is_value());
                    unknown.extend([arg].into_iter().chain(following));
                }
                _ => known.push(arg),
            }
        }
        let mut call = Self::bind(formals, known, None);
        call.rest.extend(unknown.iter().flat_map(Given::as_values));
        call
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    pub fn elements(&self, name: &str) -> Vec<Value> {
        self.get(name).map(Value::elements).unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> Option<Word> {
        self.get(name).map(Value::text)
    }

    /// For a switch that makes a command do more.
    pub fn may_have(&self, name: &str) -> bool {
        self.get(name).map_or(self.open, |value| value.truth() != Some(false))
    }

    /// For a switch that makes a command do less.
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.truth() == Some(true))
    }

    /// What came down the pipeline, or else the value of a parameter.
    pub fn input_or(&self, name: &str) -> Vec<Value> {
        self.input.clone().unwrap_or_else(|| self.elements(name))
    }
}

/// An abbreviation must fit one parameter alone, but a command's own parameters win over the common ones.
fn resolve<'f, 'a>(written: &str, own: &'f [Formal<'a>], common: &'f [Formal<'a>]) -> Option<&'f Formal<'a>> {
    let exact = own.iter().chain(common).find(|formal| formal.names.split('|').any(|name| name == written));
    let fitting = |formals: &'f [Formal<'a>]| -> Vec<&'f Formal<'a>> {
        formals.iter().filter(|formal| formal.names.split('|').any(|name| name.starts_with(written))).collect()
    };
    exact.or_else(|| match (fitting(own).as_slice(), fitting(common).as_slice()) {
        ([only], _) | ([], [only]) => Some(*only),
        // `-fi` is Filter to Get-ChildItem, whose File is only added by the provider.
        ([first, second], _) if (first.name(), second.name()) == ("filter", "file") => Some(*first),
        _ => None,
    })
}
