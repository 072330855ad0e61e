//! Arithmetic that is typed in, such as `x * sigmoid(y) - 2`.

use anyhow::{Context, Result, bail, ensure};
use matchstick::scalar::Scalar;

use crate::sheet::short;

/// This also bounds how deep the reading can recurse.
const MOST_CHARACTERS: usize = 80;
pub const SCALAR_FUNCTIONS: &[&str] = &["exp", "inv", "log", "relu", "sigmoid"];

/// Its terms, each after its inputs, so that the last is the whole.
pub struct Expression(pub Vec<Term>);

pub struct Term {
    pub kind: Kind,
    /// Their positions in the expression.
    pub inputs: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number(f64),
    /// The position of its name. However often it is used, it is one term.
    Variable(usize),
    /// A function's name, or `neg`, `+`, `-`, `*`, `/` or `@`.
    Operation(&'static str),
    SumAlong(usize),
}

impl Expression {
    pub fn read(text: &str, variables: &[&str], functions: &[&'static str]) -> Result<Self> {
        ensure!(
            text.chars().count() <= MOST_CHARACTERS,
            "an expression may have {MOST_CHARACTERS} characters"
        );
        // These come with a formula that is copied from the book.
        let text = text.replace('−', "-").replace(['×', '·'], "*");
        let mut reader = Reader {
            rest: &text,
            variables,
            functions,
            terms: Vec::new(),
        };
        reader.sum()?;
        let rest = reader.rest.trim();
        ensure!(rest.is_empty(), "expected +, -, * or / before {rest:?}");
        Ok(Self(reader.terms))
    }

    /// Each term's value, which `apply` finds from those of its inputs.
    pub fn evaluate<T>(&self, mut apply: impl FnMut(Kind, &[&T]) -> Result<T>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for Term { kind, inputs } in &self.0 {
            let value = apply(*kind, &Vec::from_iter(inputs.iter().map(|&i| &values[i])))?;
            values.push(value);
        }
        Ok(values)
    }

    /// Its value on scalars, with its history.
    pub fn of(&self, variables: &[Scalar]) -> Result<Scalar> {
        Ok(self.scalars(variables)?.pop().expect("it has a term"))
    }

    /// Whether rounding, which differs between right solutions, cannot matter at this point. It does
    /// after a sigmoid that is all but 0 or 1, and beside numbers that are huge or nearly cancel.
    pub fn is_tame(&self, point: &[f64]) -> bool {
        let variables = Vec::from_iter(point.iter().copied().map(Scalar::new));
        self.scalars(&variables).is_ok_and(|values| {
            self.0.iter().all(|Term { kind, inputs }| {
                let size = inputs.last().map_or(0.0, |&it| values[it].value().abs());
                match kind {
                    Kind::Operation("sigmoid") => size < 20.0,
                    Kind::Operation("inv" | "log" | "/") => size > 1e-8,
                    _ => inputs.iter().all(|&it| values[it].value().abs() < 1e8),
                }
            })
        })
    }

    fn scalars(&self, variables: &[Scalar]) -> Result<Vec<Scalar>> {
        self.evaluate(|kind, inputs: &[&Scalar]| {
            let operation = match kind {
                Kind::Number(number) => return Ok(Scalar::new(number)),
                Kind::Variable(number) => return Ok(variables[number].clone()),
                Kind::Operation(name) => name,
                Kind::SumAlong(_) => unreachable!("`sum` is not among the functions"),
            };
            let (x, y) = (inputs[0], inputs[inputs.len() - 1]);
            check_domain(operation, &[y.value()])?;
            Ok(match operation {
                "+" => x + y,
                "-" => x - y,
                "*" => x * y,
                "/" => x / y,
                "neg" => -x,
                "exp" => x.exp(),
                "inv" => x.inv(),
                "log" => x.log(),
                "relu" => x.relu(),
                "sigmoid" => x.sigmoid(),
                _ => bail!("{operation} multiplies matrices: here, use *"),
            })
        })
    }
}

/// The operators may assume that their `last` input is in their domain, so they get no other.
pub fn check_domain(operation: &str, last: &[f64]) -> Result<()> {
    for &x in last {
        match operation {
            "log" if x <= 0.0 => bail!("log needs a positive input, and gets {}", short(x)),
            "inv" if x == 0.0 => bail!("inv needs an input that is not 0"),
            "/" if x == 0.0 => bail!("a division needs a divisor that is not 0"),
            _ => {}
        }
    }
    Ok(())
}

/// Its methods read some text, and return the position of the term that it stands for.
struct Reader<'a> {
    rest: &'a str,
    variables: &'a [&'a str],
    functions: &'a [&'static str],
    terms: Vec<Term>,
}

impl<'a> Reader<'a> {
    /// Moves past `sign`, if it comes next.
    fn take(&mut self, sign: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(sign);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn add(&mut self, kind: Kind, inputs: Vec<usize>) -> usize {
        self.terms.push(Term { kind, inputs });
        self.terms.len() - 1
    }

    /// Operands with any of `signs` between them, grouped from the left.
    fn chain(
        &mut self,
        signs: &[&'static str],
        operand: fn(&mut Self) -> Result<usize>,
    ) -> Result<usize> {
        let mut left = operand(self)?;
        while let Some(sign) = signs.iter().find(|sign| self.take(sign)) {
            let right = operand(self)?;
            left = self.add(Kind::Operation(sign), vec![left, right]);
        }
        Ok(left)
    }

    fn sum(&mut self) -> Result<usize> {
        self.chain(&["+", "-"], |it| it.chain(&["*", "/", "@"], Self::factor))
    }

    fn closed(&mut self, term: usize) -> Result<usize> {
        ensure!(self.take(")"), "a ( is not closed");
        Ok(term)
    }

    /// A name, or a number with any exponent.
    fn word(&mut self) -> Result<&'a str> {
        let text = self.rest.trim_start();
        let is_letter = |c: char| c.is_alphanumeric() || c == '.';
        self.rest = text.trim_start_matches(is_letter);
        let stem = &text[..text.len() - self.rest.len()];
        if is_number(stem) && stem.ends_with(['e', 'E']) {
            let exponent = self.rest.strip_prefix(['+', '-']).unwrap_or(self.rest);
            self.rest = exponent.trim_start_matches(is_letter);
        }
        ensure!(!text.is_empty(), "the expression ends too soon");
        ensure!(
            !stem.is_empty(),
            "expected a number or a name before {text:?}"
        );
        Ok(&text[..text.len() - self.rest.len()])
    }

    fn factor(&mut self) -> Result<usize> {
        if self.take("-") {
            let input = self.factor()?;
            return Ok(self.add(Kind::Operation("neg"), vec![input]));
        }
        if self.take("(") {
            let inner = self.sum()?;
            return self.closed(inner);
        }
        let word = self.word()?;
        if is_number(word) {
            let number = word.parse().ok().filter(|x: &f64| x.is_finite());
            let number = number.with_context(|| format!("{word:?} is not a number"))?;
            return Ok(self.add(Kind::Number(number), Vec::new()));
        }
        if let Some(number) = self.variables.iter().position(|name| *name == word) {
            let kind = Kind::Variable(number);
            let earlier = self.terms.iter().position(|term| term.kind == kind);
            return Ok(earlier.unwrap_or_else(|| self.add(kind, Vec::new())));
        }
        let Some(&function) = self.functions.iter().find(|name| **name == word) else {
            let names = [self.variables, self.functions].concat().join(", ");
            bail!("{word:?} is unknown: use {names}")
        };
        ensure!(self.take("("), "expected ( after {word}");
        let input = self.sum()?;
        let kind = match function == "sum" && self.take(",") {
            true => Kind::SumAlong(self.word()?.parse().ok().context("an axis is 0, 1 or 2")?),
            false => Kind::Operation(function),
        };
        let call = self.add(kind, vec![input]);
        self.closed(call)
    }
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || c == '.')
}
