//! `test` and `[`. An answer that cannot be told is `None`.

use crate::model::{HOLE, Process, Status, Word};
use crate::world::{Kind, Links, World};

const MAX_WORDS: usize = 200;

pub fn evaluate(world: &mut World, process: &Process, words: &[Word]) -> Status {
    let split = |operator: &str| {
        words.iter().rposition(|word| word.as_str() == operator).filter(|&at| at > 0 && at + 1 < words.len())
    };
    match words {
        [] => Status::Failure,
        [word] => is_filled(word).into(),
        _ if words.len() > MAX_WORDS => Status::Unknown,
        [left, operator, right] if is_comparison(operator) => binary(world, process, left, operator, right).into(),
        [open, inner @ .., close] if open.as_str() == "(" && close.as_str() == ")" => evaluate(world, process, inner),
        _ if let Some(at) = split("-o") => {
            evaluate(world, process, &words[..at]).or(evaluate(world, process, &words[at + 1..]))
        }
        _ if let Some(at) = split("-a") => {
            evaluate(world, process, &words[..at]).and(evaluate(world, process, &words[at + 1..]))
        }
        [not, rest @ ..] if not.as_str() == "!" => !evaluate(world, process, rest),
        [operator, operand] => unary(world, process, operator, operand).into(),
        _ if words.iter().all(Word::is_known) => Status::Failure,
        _ => Status::Unknown,
    }
}

fn is_comparison(operator: &str) -> bool {
    ["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"].contains(&operator)
}

fn is_filled(word: &Word) -> Option<bool> {
    if word.chars().any(|character| character != HOLE) { Some(true) } else { word.known().map(|_| false) }
}

pub fn unary(world: &mut World, process: &Process, operator: &str, operand: &Word) -> Option<bool> {
    match operator {
        "-n" => return is_filled(operand),
        "-z" => return is_filled(operand).map(|filled| !filled),
        "-t" => return Some(false),
        _ => {}
    }
    let place = world.find(process, operand, if matches!(operator, "-L" | "-h") { Links::Keep } else { Links::Follow });
    if !place.exists()? {
        // An unread program may have made it.
        return (!world.ran_unknown || operand.is_empty()).then_some(false);
    }
    match operator {
        "-e" | "-a" | "-r" | "-w" => Some(true),
        "-f" => place.is(Kind::File),
        "-d" => place.is(Kind::Dir),
        "-L" | "-h" => place.is(Kind::Link),
        "-s" => world.size(&place).map(|size| size > 0),
        _ => None,
    }
}

pub fn binary(world: &mut World, process: &Process, left: &Word, operator: &str, right: &Word) -> Option<bool> {
    let left = left.known()?;
    let right = right.known()?;
    let order = match operator {
        "=" | "==" | "!=" | "<" | ">" => left.cmp(right),
        "-nt" | "-ot" | "-ef" => {
            let [left, right] = [left, right].map(|name| world.find(process, name, Links::Follow));
            left.exists().zip(right.exists())?;
            if operator == "-ef" {
                left.path.cmp(&right.path)
            } else {
                world.modified(&left).cmp(&world.modified(&right))
            }
        }
        _ => left.trim().parse::<i64>().ok()?.cmp(&right.trim().parse().ok()?),
    };
    Some(match operator {
        "=" | "==" | "-eq" | "-ef" => order.is_eq(),
        "!=" | "-ne" => order.is_ne(),
        "<" | "-lt" | "-ot" => order.is_lt(),
        ">" | "-gt" | "-nt" => order.is_gt(),
        "-le" => order.is_le(),
        _ => order.is_ge(),
    })
}
