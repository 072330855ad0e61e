//! Built-in functions on whole vectors, composed from formulas on single words.

use naga::BinaryOperator::{Add, Divide, LogicalAnd, LogicalOr, Multiply, ShiftLeft, Subtract};
use naga::{MathFunction, RelationalFunction, ScalarKind};

use super::{Compiler, Words};
use crate::kernel_check::Fault;
use crate::kernel_check::formulas::{BIT_FIELD, MERGE_BITS, binary, componentwise};
use crate::kernel_check::layout::variant_name;
use crate::kernel_check::program::{Register, WordFn};

impl Compiler<'_> {
    /// Applies a formula to each component. A scalar among vectors serves for every component.
    pub(super) fn map(&mut self, formula: WordFn, operands: &[&[Register]]) -> Words {
        let size = operands.iter().map(|words| words.len()).max().unwrap_or(0);
        let mut result = Vec::new();
        for component in 0..size {
            let from: Words = operands.iter().map(|it| it[component % it.len()]).collect();
            result.push(self.compute(formula, &from));
        }
        result
    }

    fn fold(&mut self, formula: WordFn, words: &[Register]) -> Words {
        let step = |total, &word| self.compute(formula, &[total, word]);
        vec![words[1..].iter().fold(words[0], step)]
    }

    pub(super) fn relational(
        &mut self,
        function: RelationalFunction,
        words: &[Register],
    ) -> Result<Words, Fault> {
        let operator = match function {
            RelationalFunction::All => LogicalAnd,
            RelationalFunction::Any => LogicalOr,
            other => return Err(self.unsupported(&variant_name(&other))),
        };
        Ok(self.fold(binary(operator, ScalarKind::Bool), words))
    }

    pub(super) fn math(
        &mut self,
        function: MathFunction,
        kind: ScalarKind,
        operands: &[Words],
    ) -> Result<Words, Fault> {
        let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
        if let Some(formula) = componentwise(function, kind) {
            return Ok(self.map(formula, &operands));
        }
        Ok(match (function, &operands[..]) {
            (MathFunction::Dot, &[a, b]) => self.dot(kind, a, b),
            (MathFunction::Length, &[a]) => self.norm(a),
            (MathFunction::Distance, &[a, b]) => {
                let difference = self.map(binary(Subtract, kind), &[a, b]);
                self.norm(&difference)
            }
            (MathFunction::Normalize, &[a]) => {
                let norm = self.norm(a);
                self.map(binary(Divide, kind), &[a, &norm])
            }
            (MathFunction::Cross, &[a, b]) => {
                let [forward, backward] = [(a, b), (b, a)].map(|(a, b)| {
                    self.map(
                        binary(Multiply, kind),
                        &[&[a[1], a[2], a[0]], &[b[2], b[0], b[1]]],
                    )
                });
                self.map(binary(Subtract, kind), &[&forward, &backward])
            }
            (MathFunction::InsertBits, &[old, new, offset, count]) => {
                let field = self.map(BIT_FIELD, &[offset, count]);
                let shifted = self.map(binary(ShiftLeft, kind), &[new, offset]);
                self.map(MERGE_BITS, &[old, &shifted, &field])
            }
            _ => return Err(self.unsupported(&variant_name(&function))),
        })
    }

    fn dot(&mut self, kind: ScalarKind, a: &[Register], b: &[Register]) -> Words {
        let products = self.map(binary(Multiply, kind), &[a, b]);
        self.fold(binary(Add, kind), &products)
    }

    fn norm(&mut self, a: &[Register]) -> Words {
        let root = componentwise(MathFunction::Sqrt, ScalarKind::Float).expect("sqrt is supported");
        let square = self.dot(ScalarKind::Float, a, a);
        self.map(root, &[&square])
    }
}
