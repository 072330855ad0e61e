//! Einstein summation, as diagonals, sums and batched matrix products.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use crate::profile;
use crate::tensor::Tensor;
use crate::tensor::operand::{check_devices, common_dtype};

/// An axis's name. Those under an ellipsis are numbered from its right, so that they broadcast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Ellipsis(isize),
    Letter(char),
}

/// A tensor, and the name of each of its axes.
struct Term(Tensor, Vec<Label>);

impl Tensor {
    /// A sum of products, in Einstein's notation: `"ij,jk->ik"` is a matrix product.
    ///
    /// Each tensor has a letter for each axis, and `...` may stand for several. Axes with one letter
    /// go in step, or broadcast, and those that the result lacks are summed. With no arrow, the result
    /// has the letters that occur once, in alphabetical order. Tensors are multiplied from left to right.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let (queries, keys) = (Tensor::ones([8, 5, 16]), Tensor::ones([8, 7, 16]));
    /// assert_eq!(Tensor::einsum("bqd,bkd->bqk", &[&queries, &keys]).shape(), [8, 5, 7]);
    /// ```
    #[track_caller]
    pub fn einsum(equation: &str, tensors: &[impl Borrow<Tensor>]) -> Tensor {
        let _name = profile::operation("einsum");
        let tensors: Vec<&Tensor> = tensors.iter().map(Borrow::borrow).collect();
        let (inputs, output) = match parse(equation, &tensors) {
            Ok(labels) => labels,
            Err(fault) => {
                let shapes = Vec::from_iter(tensors.iter().map(|x| x.shape()));
                panic!("cannot take the einsum {equation:?} of {shapes:?}: {fault}")
            }
        };
        let mut dtype = tensors[0].dtype();
        for tensor in &tensors {
            check_devices("multiply", tensors[0], tensor);
            dtype = common_dtype("multiply", dtype, tensor.dtype());
        }
        let mut product: Option<Term> = None;
        for (i, tensor) in tensors.iter().enumerate() {
            let term = Term(tensor.to_dtype(dtype), inputs[i].clone()).diagonals();
            let needed = [&output[..], &inputs[i + 1..].concat()].concat();
            product = Some(match product {
                Some(product) => product.times(term, &needed),
                None => term.keeping(&needed),
            });
        }
        let product = product.expect("an equation has a term");
        product.arranged(&output).to_dtype(dtype)
    }
}

impl Term {
    fn axis(&self, label: &Label) -> Option<usize> {
        self.1.iter().position(|own| own == label)
    }

    fn length(&self, label: &Label) -> Option<usize> {
        Some(self.0.length(self.axis(label)?))
    }

    /// With each label once.
    fn diagonals(mut self) -> Self {
        while let Some(second) = (0..self.1.len()).find(|&i| self.axis(&self.1[i]) != Some(i)) {
            let label = self.1.remove(second);
            let first = self.axis(&label).expect("it was there twice");
            self.1.remove(first);
            self.1.push(label);
            self.0 = self.0.diagonal(0, first, second);
        }
        self
    }

    /// Summed along every axis that is not `needed`.
    #[track_caller]
    fn keeping(self, needed: &[Label]) -> Self {
        let (kept, summed): (Vec<_>, Vec<_>) =
            (0..self.1.len()).partition(|&axis| needed.contains(&self.1[axis]));
        let labels = kept.iter().map(|&axis| self.1[axis]).collect();
        Self(self.0.sum(summed), labels)
    }

    fn arranged(&self, order: &[Label]) -> Tensor {
        let axes = order.iter().filter_map(|label| self.axis(label));
        self.0.permute(Vec::from_iter(axes))
    }

    #[track_caller]
    fn times(self, other: Self, needed: &[Label]) -> Self {
        let [left, right] = [
            self.without_stretched(&other),
            other.without_stretched(&self),
        ];
        let left = left.keeping(&[needed, &right.1].concat());
        let right = right.keeping(&[needed, &left.1].concat());
        let (shared, rows): (Vec<Label>, Vec<Label>) =
            left.1.iter().partition(|label| right.1.contains(label));
        let (batch, inner): (Vec<Label>, Vec<Label>) =
            shared.iter().partition(|label| needed.contains(label));
        let mut columns = right.1.clone();
        columns.retain(|label| !shared.contains(label));

        let length = |label| left.length(label).or(right.length(label)).unwrap_or(1);
        let matrices = |term: &Self, groups: [&Vec<Label>; 3]| {
            let sizes = groups.map(|group| {
                group
                    .iter()
                    .map(|label| term.length(label).unwrap_or(1))
                    .product::<usize>()
            });
            (term.arranged(&groups.map(|group| &group[..]).concat())).reshape(sizes)
        };
        let product = matrices(&left, [&batch, &rows, &inner])
            .matmul(&matrices(&right, [&batch, &inner, &columns]));
        let labels = [&batch[..], &rows, &columns].concat();
        let product = product.reshape(Vec::from_iter(labels.iter().map(length)));
        Self(product, labels)
    }

    /// Without the axes of size 1 that broadcast against those of `other`.
    fn without_stretched(&self, other: &Self) -> Self {
        let stays = |label: &Label| {
            self.length(label) != Some(1) || other.length(label).is_none_or(|length| length == 1)
        };
        let labels: Vec<Label> = self.1.iter().copied().filter(stays).collect();
        let shape = Vec::from_iter(labels.iter().filter_map(|label| self.length(label)));
        Self(self.0.reshape(shape), labels)
    }
}

/// The labels of each tensor and of the result, or why the equation does not fit the tensors.
fn parse(equation: &str, tensors: &[&Tensor]) -> Result<(Vec<Vec<Label>>, Vec<Label>), String> {
    let equation = equation.replace(' ', "");
    let (terms, result) = match equation.split_once("->") {
        Some((terms, result)) => (terms, Some(result)),
        None => (&equation[..], None),
    };
    let count = terms.split(',').count();
    if count != tensors.len() {
        return Err(format!("it has terms for {count} tensors"));
    }
    let (mut inputs, mut lengths) = (Vec::new(), BTreeMap::new());
    for (term, tensor) in terms.split(',').zip(tensors) {
        let letters = term.replace("...", "").chars().count();
        let labels = labels(term, tensor.dims().saturating_sub(letters))?;
        if labels.len() != tensor.dims() {
            return Err(format!("{term:?} does not name {} axes", tensor.dims()));
        }
        let mut own = BTreeMap::new();
        for (&label, &length) in labels.iter().zip(tensor.shape()) {
            let (twin, known) = (own.insert(label, length), lengths.entry(label).or_insert(1));
            let other = twin.unwrap_or(*known);
            if other != length && (twin.is_some() || other != 1 && length != 1) {
                let name = match label {
                    Label::Letter(letter) => letter.to_string(),
                    Label::Ellipsis(_) => "an axis under the ellipsis".into(),
                };
                return Err(format!("{name} is both {other} and {length} long"));
            }
            *known = if length == 1 { *known } else { length };
        }
        inputs.push(labels);
    }
    let is_spare = |label: &Label| matches!(label, Label::Ellipsis(_));
    let Some(result) = result else {
        let is_lone = |label: &Label| inputs.concat().iter().filter(|&it| it == label).count() == 1;
        let output = Vec::from_iter(lengths.into_keys().filter(|it| is_spare(it) || is_lone(it)));
        return Ok((inputs, output));
    };
    let output = labels(result, lengths.keys().filter(|it| is_spare(it)).count())?;
    match output.iter().all(|label| lengths.remove(label).is_some()) {
        true => Ok((inputs, output)),
        false => Err("each letter of the result must be there once, and in a term".into()),
    }
}

/// The labels of one term, in which an ellipsis stands for `spare` axes.
fn labels(term: &str, spare: usize) -> Result<Vec<Label>, String> {
    let letters = |text: &str| match text.chars().find(|c| !c.is_ascii_alphabetic()) {
        Some(other) => Err(format!("{other:?} is not a letter or part of one `...`")),
        None => Ok(Vec::from_iter(text.chars().map(Label::Letter))),
    };
    let Some((before, after)) = term.split_once("...") else {
        return letters(term);
    };
    let middle = (-(spare as isize)..0).map(Label::Ellipsis).collect();
    Ok([letters(before)?, middle, letters(after)?].concat())
}
