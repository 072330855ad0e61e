//! Running an expression's steps over strips of elements, in buffers that are made once.
//!
//! Interpreting a step costs the same for a strip as for one number, so it vanishes beside the
//! step's loop, and a strip is short enough that the next step finds it in the cache. The idea is
//! numexpr's.

use std::ops::Range;

use super::ChunkError;
use super::expr::Step;
use super::formulas::{self, Real};
use crate::store::elements::filled;
use crate::tensor_ops::simd::vectorized;

/// Steps, each with a buffer to write in.
pub(super) struct StripProgram {
    steps: Vec<Step>,
    /// The slot that holds each step's value. A source has none: it is used where it was read.
    slots: Vec<usize>,
    pub slot_count: usize,
}

impl StripProgram {
    /// Hands each slot on once its value has been used for the last time.
    pub fn new(steps: &[Step]) -> Self {
        let mut last_use = vec![usize::MAX; steps.len()];
        for (position, mut step) in steps.iter().copied().enumerate() {
            for &mut operand in step.operands() {
                last_use[operand] = position;
            }
        }
        let (mut slots, mut free, mut slot_count) = (Vec::new(), Vec::new(), 0);
        let mut new_slot = || {
            slot_count += 1;
            slot_count - 1
        };
        for (position, mut step) in steps.iter().copied().enumerate() {
            slots.push(match step {
                Step::Source(_) => usize::MAX,
                // A number's slot is filled just once, so nothing else may ever write there.
                Step::Number(_) => new_slot(),
                _ => free.pop().unwrap_or_else(&mut new_slot),
            });
            for &mut operand in step.operands() {
                let computed = !matches!(steps[operand], Step::Source(_) | Step::Number(_));
                if computed && last_use[operand] == position && !free.contains(&slots[operand]) {
                    free.push(slots[operand]);
                }
            }
        }
        Self {
            steps: steps.to_vec(),
            slots,
            slot_count,
        }
    }

    /// Makes the slots for strips of up to `length` elements.
    pub fn make_slots<T: Real>(&self, length: usize) -> Result<Vec<Vec<T>>, ChunkError> {
        let slots = (0..self.slot_count).map(|_| filled(&[length], T::zero()));
        let mut slots = slots.collect::<Result<Vec<_>, _>>()?;
        for (&step, &slot) in self.steps.iter().zip(&self.slots) {
            if let Step::Number(bits) = step {
                slots[slot].fill(T::from_float(f64::from_bits(bits)));
            }
        }
        Ok(slots)
    }

    /// The result for `strip` of the `inputs`, of which there is one for each source.
    pub fn run<'a, T: Real>(
        &self,
        inputs: &'a [Vec<T>],
        strip: Range<usize>,
        slots: &'a mut [Vec<T>],
    ) -> &'a [T] {
        for (&step, &slot) in self.steps.iter().zip(&self.slots) {
            if matches!(step, Step::Source(_) | Step::Number(_)) {
                continue;
            }
            let mut out = std::mem::take(&mut slots[slot]);
            let value = |position| self.value(position, inputs, &strip, slots);
            vectorized(
                #[inline(always)]
                || match step {
                    Step::Unary(op, [x]) => formulas::unary(op, &mut out, value(x)),
                    Step::Binary(op, xs) => formulas::binary(op, &mut out, xs.map(value)),
                    Step::IfElse(xs) => formulas::if_else(&mut out, xs.map(value)),
                    Step::Source(_) | Step::Number(_) => {}
                },
            );
            slots[slot] = out;
        }
        self.value(self.steps.len() - 1, inputs, &strip, slots)
    }

    fn value<'a, T>(
        &self,
        position: usize,
        inputs: &'a [Vec<T>],
        strip: &Range<usize>,
        slots: &'a [Vec<T>],
    ) -> &'a [T] {
        match self.steps[position] {
            Step::Source(source) => &inputs[source][strip.clone()],
            _ => &slots[self.slots[position]][..strip.len()],
        }
    }
}
