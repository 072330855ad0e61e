//! Sines and angles, branch-free for the same reason as the functions in [`math`](super::math).

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

use super::real::Real;

/// The sine and the cosine, or NaN where `x` is too large to reduce accurately.
///
/// Range reduction takes whole quarter turns from `x`, each of which only swaps the two or changes a
/// sign. π/2 is held in three parts, since what is left may be far smaller than `x` (Cody and Waite).
#[inline(always)]
#[rustfmt::skip]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    let x = if x.abs() < T::by_type(1e5, 1e9) { x } else { T::nan() };
    let (turns, [is_odd, is_opposite]) = (x * T::of(FRAC_2_PI)).nearest();
    let r = (-turns).mul_add(T::of(FRAC_PI_2), x);
    let r = turns.mul_add(T::by_type(4.371139e-8, -6.123233995736766e-17), r);
    let r = turns.mul_add(T::by_type(1.7151245e-15, 1.4973849048591698e-33), r);
    let square = r * r;
    let sine = (r * square).mul_add(square.polynomial(
        &[-0.00019508178, 0.008332118, -0.16666654],
        &[
            1.589270047369597e-10, -2.50506941541456e-8, 2.7557313338572894e-6,
            -0.00019841269829004146, 0.008333333333321799, -0.16666666666666632,
        ],
    ), r);
    let cosine = square.polynomial(
        &[2.4379397e-5, -0.0013886658, 0.04166662, -0.5, 1.0],
        &[
            -1.1351621317941677e-11, 2.0875554519902693e-9, -2.755731295916395e-7,
            2.4801587283782164e-5, -0.0013888888888862177, 0.041666666666666484, -0.5, 1.0,
        ],
    );
    // The sums above turn −0 into 0.
    let sine = if x == T::zero() { x } else { sine };
    let (sine, cosine) = if is_odd { (cosine, -sine) } else { (sine, cosine) };
    if is_opposite { (-sine, -cosine) } else { (sine, cosine) }
}

/// The angle of the point `(x, y)`, or NaN if both are 0 or both infinite.
#[inline(always)]
#[rustfmt::skip]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let is_steep = y.abs() > x.abs();
    let (rise, run) = if is_steep { (x, y) } else { (y, x) };
    let slope = (rise / run).abs();
    let angle = (slope * slope * slope).mul_add((slope * slope).polynomial(
        &[
            0.0030529238, -0.016902417, 0.044091042, -0.076276615, 0.10701935, -0.14220347,
            0.19994941, -0.33333206,
        ],
        &[
            1.429331794151079e-5, -0.0001629410589532206, 0.0008816723890025456,
            -0.003029330577954425, 0.007481063939411192, -0.014308906525356872, 0.02242621628592335,
            -0.030270423131219113, 0.03687845774700384, -0.04231093834126544, 0.04727002862020782,
            -0.05254944108920947, 0.05880860622638019, -0.06666462567648614, 0.07692287386564998,
            -0.0909090769075876, 0.11111111048878684, -0.14285714284131032, 0.19999999999981644,
            -0.3333333333333328,
        ],
    ), slope);
    let angle = if is_steep { T::of(FRAC_PI_2) - angle } else { angle };
    (if x < T::zero() { T::of(PI) - angle } else { angle }).copysign(y)
}
