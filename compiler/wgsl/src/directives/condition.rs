//! Evaluates a condition as C's preprocessor does, in 64-bit integers.

use crate::{lexer, problem::Problem};

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const MOST_NESTED: usize = 200;

/// `None` after a division by zero or an overflow, which matter only if the result needs them.
type Value = Option<i64>;

struct Parser<'a> {
    rest: &'a str,
    is_on: &'a dyn Fn(&str) -> Result<bool, Problem>,
    depth: usize,
}

/// `condition` has no comments. `is_on` gives the value of each name in it.
pub fn holds(condition: &str, is_on: &dyn Fn(&str) -> Result<bool, Problem>) -> Result<bool, Problem> {
    let mut parser = Parser { rest: condition.trim(), is_on, depth: 0 };
    let value = parser.choice()?;
    if !parser.rest.is_empty() {
        return Err(parser.unexpected());
    }
    value.map(|value| value != 0).ok_or_else(|| invalid("this condition divides by zero or overflows".into()))
}

/// A whole number, in WGSL's spelling or C's.
pub fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U', 'i', 'l', 'L']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

impl Parser<'_> {
    fn choice(&mut self) -> Result<Value, Problem> {
        let test = self.binary(0)?;
        if !self.take("?") {
            return Ok(test);
        }
        let yes = self.nested(Self::choice)?;
        self.expect(":")?;
        let no = self.nested(Self::choice)?;
        Ok(test.and_then(|test| if test != 0 { yes } else { no }))
    }

    fn binary(&mut self, loosest: usize) -> Result<Value, Problem> {
        let mut left = self.operand()?;
        while let Some((level, operator)) = self.next_operator().filter(|&(level, _)| level >= loosest) {
            self.take(operator);
            left = apply(left, operator, self.binary(level + 1)?);
        }
        Ok(left)
    }

    fn next_operator(&self) -> Option<(usize, &'static str)> {
        let all = OPERATORS.iter().enumerate().flat_map(|(level, all)| all.iter().map(move |&one| (level, one)));
        all.filter(|(_, operator)| self.rest.starts_with(operator)).max_by_key(|(_, operator)| operator.len())
    }

    fn operand(&mut self) -> Result<Value, Problem> {
        let token = lexer::tokens(self.rest).next().ok_or_else(|| self.unexpected())?;
        let literal = match token.text {
            "(" | "!" | "-" | "+" | "~" => None,
            "true" | "false" => Some((token.text == "true").into()),
            name if token.is_name() => Some((self.is_on)(name)?.into()),
            number => Some(integer(number).ok_or_else(|| self.unexpected())?),
        };
        self.rest = self.rest[token.end()..].trim_start();
        Ok(match token.text {
            "(" => {
                let value = self.nested(Self::choice)?;
                self.expect(")")?;
                value
            }
            "!" => self.nested(Self::operand)?.map(|value| (value == 0).into()),
            "-" => self.nested(Self::operand)?.and_then(i64::checked_neg),
            "+" => self.nested(Self::operand)?,
            "~" => self.nested(Self::operand)?.map(|value| !value),
            _ => literal,
        })
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Value, Problem>) -> Result<Value, Problem> {
        if self.depth == MOST_NESTED {
            return Err(invalid(format!("this condition is nested more than {MOST_NESTED} deep")));
        }
        self.depth += 1;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, symbol: &str) -> Result<(), Problem> {
        if self.take(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Problem {
        invalid(match lexer::tokens(self.rest).next() {
            Some(token) => format!("unexpected `{}` in this condition", token.text),
            None => "this condition ends too early".into(),
        })
    }
}

fn apply(left: Value, operator: &str, right: Value) -> Value {
    let left = left?;
    match operator {
        "||" => Some((left != 0 || right? != 0).into()),
        "&&" => Some((left != 0 && right? != 0).into()),
        "|" => Some(left | right?),
        "^" => Some(left ^ right?),
        "&" => Some(left & right?),
        "==" => Some((left == right?).into()),
        "!=" => Some((left != right?).into()),
        "<=" => Some((left <= right?).into()),
        ">=" => Some((left >= right?).into()),
        "<" => Some((left < right?).into()),
        ">" => Some((left > right?).into()),
        "<<" => left.checked_shl(right?.try_into().ok()?),
        ">>" => left.checked_shr(right?.try_into().ok()?),
        "+" => left.checked_add(right?),
        "-" => left.checked_sub(right?),
        "*" => left.checked_mul(right?),
        "/" => left.checked_div(right?),
        _ => left.checked_rem(right?),
    }
}

fn invalid(message: String) -> Problem {
    Problem::new(message).with_help("a condition is made of names, whole numbers and C's operators")
}
