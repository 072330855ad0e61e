//! What the vectorised functions need of f32 and f64, so that each is written once for both.

use num_traits::Float;

use crate::tensor_ops::Element;

pub trait Real: Element + Float {
    /// The first for f32, and the second for f64.
    fn by_type(single: f32, double: f64) -> Self;

    /// The polynomial with this type's coefficients, the highest power's first, by Horner's rule.
    fn polynomial(self, single: &[f32], double: &[f64]) -> Self;

    /// The whole number n nearest to this times `factor`, and 2^(n + `more`). The second is right only
    /// where it is a normal number.
    fn nearest_and_power(self, factor: f64, more: f64) -> (Self, Self);

    /// This times 2ⁿ, for a whole `n` of up to twice the largest exponent.
    fn times_2_to(self, n: Self) -> Self;

    /// The top bits of its distance from 0, which are in the order of those distances, with NaN above all.
    fn size_bits(self) -> u32;

    /// The `(m, n)` for which this positive normal number is m × 2ⁿ, with m from √½ to √2.
    fn split(self) -> (Self, Self);

    /// The nearest whole number, and its two lowest bits as `[is odd, has a 2]`. It must be small.
    fn nearest(self) -> (Self, [bool; 2]);

    fn round_ties_even(self) -> Self;

    #[inline(always)]
    fn of(number: f64) -> Self {
        Self::by_type(number as f32, number)
    }
}

macro_rules! real {
    ($float:ident, $bits:ty, $choose:expr) => {
        const _: () = {
            const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
            const BIAS: $float = ($float::MAX_EXP - 1) as $float;
            /// Adding this pushes a fraction off the end, and leaves an integer in the low bits.
            const ROUNDER: $float = 1.5 * (1_u64 << FRACTION) as $float;

            impl Real for $float {
                #[inline(always)]
                fn by_type(single: f32, double: f64) -> Self {
                    $choose(single, double)
                }

                #[inline(always)]
                fn polynomial(self, single: &[f32], double: &[f64]) -> Self {
                    let coefficients: &[Self] = $choose(single, double);
                    let mut value = coefficients[0];
                    for &coefficient in &coefficients[1..] {
                        value = value.mul_add(self, coefficient);
                    }
                    value
                }

                #[inline(always)]
                fn times_2_to(self, n: Self) -> Self {
                    // At either end of the range 2ⁿ is no float, but its two halves are.
                    let both = (n + (ROUNDER + 2.0 * BIAS)).to_bits();
                    let (half, rest) = (both >> 1, both - (both >> 1));
                    self * Self::from_bits(half << FRACTION) * Self::from_bits(rest << FRACTION)
                }

                #[inline(always)]
                fn nearest_and_power(self, factor: f64, more: f64) -> (Self, Self) {
                    let offset = ROUNDER + BIAS + more as $float;
                    let sum = self.mul_add(factor as $float, offset);
                    (sum - offset, Self::from_bits(sum.to_bits() << FRACTION))
                }

                #[inline(always)]
                fn size_bits(self) -> u32 {
                    (self.abs().to_bits() >> (<$bits>::BITS - 32)) as u32
                }

                #[inline(always)]
                fn split(self) -> (Self, Self) {
                    const LOWEST: $bits = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                    let moved = self.to_bits().wrapping_add(Self::to_bits(1.0) - LOWEST);
                    let n = Self::from_bits(moved >> FRACTION | ROUNDER.to_bits());
                    let m = Self::from_bits((moved & ((1 << FRACTION) - 1)) + LOWEST);
                    (m, n - (ROUNDER + BIAS))
                }

                #[inline(always)]
                fn round_ties_even(self) -> Self {
                    $float::round_ties_even(self)
                }

                #[inline(always)]
                fn nearest(self) -> (Self, [bool; 2]) {
                    let shifted = self + ROUNDER;
                    let bits = shifted.to_bits();
                    (shifted - ROUNDER, [bits & 1 != 0, bits & 2 != 0])
                }
            }
        };
    };
}

real!(f32, u32, |single, _| single);
real!(f64, u64, |_, double| double);
