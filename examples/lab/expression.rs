//! Arithmetic that is typed in, such as `x * sigmoid(y) - 2`, worked out on scalars as it is read.

use anyhow::{Context, Result, bail, ensure};
use matchstick::scalar::Scalar;

/// This also bounds how deep the reading can recurse.
const MOST_CHARACTERS: usize = 80;

/// The value of `text`, with its history, where each name of `variables` stands for its scalar.
pub fn evaluate(text: &str, variables: &[(&str, &Scalar)]) -> Result<Scalar> {
    ensure!(
        text.chars().count() <= MOST_CHARACTERS,
        "an expression may have {MOST_CHARACTERS} characters"
    );
    let mut reader = Reader {
        rest: text,
        variables,
    };
    let value = reader.sum()?;
    let rest = reader.rest.trim();
    ensure!(rest.is_empty(), "expected +, -, * or / before {rest:?}");
    Ok(value)
}

struct Reader<'a> {
    rest: &'a str,
    variables: &'a [(&'a str, &'a Scalar)],
}

impl Reader<'_> {
    /// Moves past `sign`, if it comes next.
    fn take(&mut self, sign: char) -> bool {
        let after = self.rest.trim_start().strip_prefix(sign);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn sum(&mut self) -> Result<Scalar> {
        let mut value = self.product()?;
        loop {
            value = match () {
                () if self.take('+') => value + self.product()?,
                () if self.take('-') => value - self.product()?,
                () => return Ok(value),
            };
        }
    }

    fn product(&mut self) -> Result<Scalar> {
        let mut value = self.factor()?;
        loop {
            value = match () {
                () if self.take('*') => value * self.factor()?,
                () if self.take('/') => match self.factor()? {
                    divisor if divisor.value() == 0.0 => undefined(),
                    divisor => value / divisor,
                },
                () => return Ok(value),
            };
        }
    }

    fn bracketed(&mut self) -> Result<Scalar> {
        let value = self.sum()?;
        ensure!(self.take(')'), "a ( is not closed");
        Ok(value)
    }

    fn factor(&mut self) -> Result<Scalar> {
        if self.take('-') {
            return Ok(-self.factor()?);
        }
        if self.take('(') {
            return self.bracketed();
        }
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '.');
        let word = &text[..text.len() - self.rest.len()];
        ensure!(!text.is_empty(), "the expression ends too soon");
        ensure!(
            !word.is_empty(),
            "expected a number or a name before {text:?}"
        );
        if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            let number = word.parse().ok();
            return number
                .map(Scalar::new)
                .with_context(|| format!("{word:?} is not a number"));
        }
        if let Some(&(_, variable)) = self.variables.iter().find(|(name, _)| *name == word) {
            return Ok(variable.clone());
        }
        let function = match word {
            "exp" => Scalar::exp,
            "inv" => Scalar::inv,
            "log" => Scalar::log,
            "relu" => Scalar::relu,
            "sigmoid" => Scalar::sigmoid,
            _ => {
                let names: Vec<&str> = self.variables.iter().map(|(name, _)| *name).collect();
                let names = names.join(", ");
                bail!("{word:?} is unknown: use {names}, exp, inv, log, relu or sigmoid")
            }
        };
        ensure!(self.take('('), "expected ( after {word}");
        let argument = self.bracketed()?;
        let is_defined = match word {
            "log" => argument.value() > 0.0,
            "inv" => argument.value() != 0.0,
            _ => true,
        };
        Ok(if is_defined {
            function(&argument)
        } else {
            undefined()
        })
    }
}

/// The operators may assume that their input is in their domain, so they are not called outside it.
fn undefined() -> Scalar {
    Scalar::new(f64::NAN)
}
