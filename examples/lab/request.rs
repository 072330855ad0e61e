//! What a page asks for. Every setting arrives as the text of a control.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

const MOST_AXES: usize = 3;
const MOST_ELEMENTS: usize = 144;

#[derive(Deserialize)]
pub struct Request {
    pub page: String,
    settings: BTreeMap<String, String>,
    /// The files in which the reference stands in for the student.
    #[serde(default)]
    pub borrowed: Vec<String>,
    /// See [`Sheet::fact`](crate::sheet::Sheet::fact).
    #[serde(default)]
    pub is_for_facts: bool,
}

impl Request {
    pub fn is_set(&self, name: &str) -> bool {
        !self.text(name).trim().is_empty()
    }

    /// A setting that is absent is empty.
    pub fn text(&self, name: &str) -> &str {
        self.settings.get(name).map_or("", String::as_str)
    }

    pub fn number<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        let (text, least, most) = (self.text(name), range.start(), range.end());
        let number = text.trim().parse().ok().filter(|it| range.contains(it));
        number.with_context(|| format!("{name} must be from {least} to {most}, not {text:?}"))
    }

    /// Up to three whole numbers, written as `2, 3`, `[2, 3]` or `2 x 3`.
    pub fn numbers(&self, name: &str) -> Result<Vec<usize>> {
        let words = self
            .text(name)
            .split([' ', ',', 'x', '×', '[', ']', '(', ')']);
        let parse = |word: &str| {
            let refusal = || format!("{name}: {word:?} is not a small whole number");
            word.parse::<u16>()
                .map(usize::from)
                .ok()
                .with_context(refusal)
        };
        let numbers = words.filter(|word| !word.is_empty()).map(parse);
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        ensure!(
            numbers.len() <= MOST_AXES,
            "{name}: the limit is {MOST_AXES} axes"
        );
        Ok(numbers)
    }

    /// A shape that is small enough to draw.
    pub fn shape(&self, name: &str) -> Result<Vec<usize>> {
        let shape = self.numbers(name)?;
        can_be_drawn(name, &shape)?;
        Ok(shape)
    }

    /// A range and a step for each axis of `shape`, from text such as `1:3, ::2` or `[-2:, 1..3]`.
    /// Axes that are left out are whole.
    pub fn slices(&self, name: &str, shape: &[usize]) -> Result<Vec<(Range<usize>, usize)>> {
        let text = self.text(name).replace("..", ":");
        let text = text.trim_matches([' ', '[', ']', '(', ')']);
        let parts: Vec<&str> = text.split_terminator(',').collect();
        ensure!(
            parts.len() <= shape.len(),
            "{name}: {shape:?} has no axis {}",
            shape.len()
        );
        let along = |(axis, &length): (usize, &usize)| {
            let text = parts.get(axis).map_or(":", |part| part.trim());
            let refusal = || format!("{name}: {text:?} is not start:end or start:end:step");
            let fields: Vec<&str> = text.split(':').map(str::trim).collect();
            ensure!((2..=3).contains(&fields.len()), refusal());
            let field = |i: usize, absent: i32| match fields.get(i) {
                None | Some(&"") => Ok(absent),
                Some(digits) => digits.parse::<i32>().ok().with_context(refusal),
            };
            let length = length as i32;
            let [start, end] = [field(0, 0)?, field(1, length)?]
                .map(|place| if place < 0 { place + length } else { place });
            let step = field(2, 1)?;
            ensure!(
                0 <= start && start < end && end <= length && step > 0,
                "{name}: {text:?} must pick some of 0:{length}, with a step of at least 1"
            );
            Ok((start as usize..end as usize, step as usize))
        };
        shape.iter().enumerate().map(along).collect()
    }
}

/// Refuses a shape with no elements, or too many. `name` says whose it is.
pub fn can_be_drawn(name: &str, shape: &[usize]) -> Result<()> {
    let size: usize = shape.iter().product();
    ensure!(
        (1..=MOST_ELEMENTS).contains(&size),
        "{name}: {shape:?} has {size} elements, and there must be 1 to {MOST_ELEMENTS}"
    );
    Ok(())
}
