//! The exponential and its relatives, written so that a loop over them can be vectorised.
//!
//! The standard library's versions are calls, with branches and lookup tables. These are branch-free:
//! each `if` computes both sides and picks one. Every polynomial is a minimax fit, which makes its
//! largest error least. The manual gives each function's accuracy, to which tests hold it.

use std::f64::consts::{FRAC_2_PI, LN_2, LOG2_E, SQRT_2};
use std::hint::select_unpredictable;

use super::real::Real;

/// What rounding ln 2 leaves out.
#[inline(always)]
fn rest_of_ln_2<T: Real>() -> T {
    T::by_type(-1.9046542e-9, 2.3190468138462996e-17)
}

/// Range reduction: writes x as n ln 2 + r, with r small. It gives `[n, 2^(n + more), (eʳ − 1) / r, r]`.
#[inline(always)]
#[rustfmt::skip]
fn reduced<T: Real>(x: T, more: f64) -> [T; 4] {
    let (n, power) = x.nearest_and_power(LOG2_E, more);
    let r = n.mul_add(-rest_of_ln_2::<T>(), n.mul_add(T::of(-LN_2), x));
    let quotient = r.polynomial(
        &[0.0013946024, 0.008366365, 0.04166629, 0.16666545, 0.5, 1.0],
        &[
            2.0924181325139014e-9, 2.51086777924127e-8, 2.7557243761980897e-7, 2.755724532162667e-6,
            2.4801587359128032e-5, 0.00019841269884918877, 0.0013888888888867758,
            0.008333333333322162, 0.0416666666666667, 0.16666666666666677, 0.5, 1.0,
        ],
    );
    [n, power, quotient, r]
}

/// The lesser of the two, or `x` if that is NaN.
#[inline(always)]
fn at_most<T: Real>(x: T, most: T) -> T {
    if x > most { most } else { x }
}

/// eˣ, which is 2ⁿ eʳ. The first factor is bits in an exponent, and the second a short polynomial.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    // Arithmetic that underflows is very slow on some CPUs, and masked scores are all −∞.
    let vanishes = x < T::by_type(-104.0, -746.0);
    let x = if vanishes { T::zero() } else { x };
    let [n, _, quotient, r] = reduced(at_most(x, T::by_type(89.0, 710.0)), 0.0);
    let value = quotient.mul_add(r, T::one()).times_2_to(n);
    if vanishes { T::zero() } else { value }
}

/// [`exp`] where the result is a normal number, which takes little over half the instructions.
#[inline(always)]
pub fn moderate_exp<T: Real>(x: T) -> T {
    let [_, power, quotient, r] = reduced(x, 0.0);
    quotient.mul_add(r, T::one()) * power
}

/// [`exp`] for x ≤ 0, which takes a quarter fewer instructions.
#[inline(always)]
pub fn decay<T: Real>(x: T) -> T {
    // 2ⁿ may be subnormal, and then is not just bits in an exponent.
    let [_, power, quotient, r] = reduced(x, 64.0);
    let raised = quotient.mul_add(r, T::one()) * power;
    let vanishes = x < T::by_type(-104.0, -746.0);
    select_unpredictable(vanishes, T::zero(), raised) * T::of(0.5_f64.powi(64))
}

/// eˣ − 1, which is 2ⁿ (eʳ − 1) + (2ⁿ − 1).
#[inline(always)]
pub fn expm1<T: Real>(x: T) -> T {
    let within = -at_most(-at_most(x, T::by_type(89.0, 710.0)), T::of(40.0));
    let [n, _, quotient, r] = reduced(within, 0.0);
    // Halved, the power is a float even where the result only just is.
    let half = T::of(0.5).times_2_to(n);
    let value = half.mul_add(quotient * r, half - T::of(0.5)) * T::of(2.0);
    if x.abs() < T::of(1e-20) { x } else { value }
}

/// The natural logarithm. That of m × 2ⁿ is n ln 2 + 2 artanh((m − 1) / (m + 1)).
#[inline(always)]
#[rustfmt::skip]
pub fn log<T: Real>(x: T) -> T {
    let is_subnormal = x < T::min_positive_value();
    let (m, n) = (if is_subnormal { x * T::of(2_f64.powi(54)) } else { x }).split();
    let n = if is_subnormal { n - T::of(54.0) } else { n };
    let f = m - T::one();
    let s = f / (m + T::one());
    let higher_terms = (s * s).polynomial(
        &[0.29821405, 0.39979735, 0.6666675],
        &[
            0.14734061944688398, 0.1532055204249519, 0.18183295440736283, 0.22222204095031975,
            0.2857142868428122, 0.399999999997016, 0.6666666666666685,
        ],
    );
    // The first term, 2s, is f − sf. So the rounding of `s` spoils only a small part of the sum.
    let small = s.mul_add((s * s).mul_add(higher_terms, -f), n * rest_of_ln_2());
    let value = n.mul_add(T::of(LN_2), f + small);
    let value = if x < T::infinity() { value } else { x };
    let value = if x == T::zero() { T::neg_infinity() } else { value };
    if x < T::zero() { T::nan() } else { value }
}

/// ln(1 + x): the logarithm of the rounded sum, plus its slope times what the rounding lost.
#[inline(always)]
pub fn log1p<T: Real>(x: T) -> T {
    let sum = x + T::one();
    let correction = (x - (sum - T::one())) / sum;
    let is_needed = correction.abs() > T::zero();
    let value = log(sum) + if is_needed { correction } else { T::zero() };
    if x == T::zero() { x } else { value }
}

/// `base` to the power `exponent`, or NaN where that is not a plain case.
#[inline(always)]
pub fn power(base: f32, exponent: f32) -> f32 {
    // The exponential magnifies the logarithm's error, so f32 would lose digits.
    let size = exp(f64::from(exponent) * log(f64::from(base.abs()))) as f32;
    let is_whole = |x: f32| x == x.floor();
    let of_negative = if is_whole(0.5 * exponent) {
        size
    } else {
        -size
    };
    let of_negative = if is_whole(exponent) && exponent.abs() >= 1.0 {
        of_negative
    } else {
        f32::NAN
    };
    if base.is_sign_negative() {
        of_negative
    } else {
        size
    }
}

/// What is left after a division that rounds down, or NaN where the quotient is too large to be exact.
#[inline(always)]
pub fn remainder<T: Real>(x: T, y: T) -> T {
    let quotient = (x / y).floor();
    let rest = (-quotient).mul_add(y, x);
    // A quotient that was rounded up to a whole number is one too many.
    let is_over = (rest < T::zero()) != (y < T::zero());
    let rest = if rest == T::zero() {
        T::zero().copysign(x)
    } else if is_over {
        rest + y
    } else {
        rest
    };
    let is_exact = quotient.abs() < T::epsilon().recip();
    if is_exact { rest } else { T::nan() }
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid<T: Real>(x: T) -> T {
    let small = decay(-x.abs());
    (if x < T::zero() { small } else { T::one() }) / (T::one() + small)
}

/// The logarithm of the sigmoid.
#[inline(always)]
pub fn log_sigmoid<T: Real>(x: T) -> T {
    at_most(x, T::zero()) - log1p(decay(-x.abs()))
}

/// The hyperbolic tangent.
#[inline(always)]
#[rustfmt::skip]
pub fn tanh<T: Real>(x: T) -> T {
    let (size, square) = (x.abs(), x * x);
    let correction = square.polynomial(
        &[-0.005763211, 0.02069692, -0.053759824, 0.13331725, -0.33333296],
        &[
            -1.637499128707031e-5, 7.780598245709677e-5, -0.00022919060163145702,
            0.0005866525200139729, -0.0014550711059054132, 0.0035920133361135214,
            -0.00886322435563979, 0.02186948786714519, -0.053968253946018396, 0.1333333333330001,
            -0.33333333333333204,
        ],
    );
    // Near 0 the subtraction in the second would cancel most of its digits.
    let near = (correction * square).mul_add(size, size);
    let far = T::one() - T::of(2.0) / (exp(size + size) + T::one());
    (if size < T::of(0.625) { near } else { far }).copysign(x)
}

/// The probability that a standard normal draw is above `size`, which is not negative.
#[inline(always)]
#[rustfmt::skip]
fn normal_tail<T: Real>(size: T) -> T {
    let size = at_most(size, T::by_type(15.0, 39.0));
    // It is the normal density times a factor that falls like 1 / size, and is smooth in `t`.
    let t = T::of(4.0) / (T::of(4.0) + size);
    let factor = t * (t - T::of(0.5)).polynomial(
        &[
            0.01717711, 0.011178222, -0.050189067, -0.05616338, 0.060192037, 0.24161395, 0.37304732,
            0.3871369, 0.30394828, 0.18882129,
        ],
        &[
            -0.0012546653346310764, 0.00017777263545350072, 0.003832282423401823,
            -0.0021062427184353454, -0.005060055335606278, 0.005131215311395286,
            0.004327905562223511, -0.008371055381005759, -0.002560935100209727,
            0.012124183239028419, 0.0007321348620227431, -0.017994019688724414,
            -0.000488408051513338, 0.029580147676886527, 0.008534031905265495,
            -0.052186190505012345, -0.055675077785703596, 0.06032151173148282, 0.24158629956266503,
            0.37304371591933083, 0.3871374007422195, 0.30394832098594604, 0.18882128260393788,
        ],
    );
    let square = size * size;
    let rounding = size.mul_add(size, -square);
    decay(T::of(-0.5) * square) * (T::of(-0.5) * rounding).mul_add(factor, factor)
}

/// The probability that a standard normal draw is below `x`.
#[inline(always)]
pub fn normal_cdf<T: Real>(x: T) -> T {
    let tail = normal_tail(x.abs());
    if x > T::zero() { T::one() - tail } else { tail }
}

/// The error function.
#[inline(always)]
#[rustfmt::skip]
pub fn erf<T: Real>(x: T) -> T {
    let correction = (x * x).polynomial(
        &[7.8891266e-5, -0.0008020843, 0.0051895357, -0.026854444, 0.112836, -0.37612626, 0.12837917],
        &[
            -7.801195070642392e-10, 1.372297757600242e-8, -1.6209175675781916e-7,
            1.6447517565016381e-6, -1.492474464638977e-5, 0.00012055295319132976,
            -0.0008548325989632198, 0.005223977607421645, -0.026866170643275927,
            0.11283791670945251, -0.3761263890318355, 0.12837916709551256,
        ],
    );
    let far = normal_tail(x.abs() * T::of(SQRT_2)).mul_add(T::of(-2.0), T::one());
    if x.abs() < T::one() { correction.mul_add(x, x) } else { far.copysign(x) }
}

/// GELU's 1 + tanh(u) is twice the sigmoid of 2u. This is 2u, and its derivative.
#[inline(always)]
pub fn gelu_gate<T: Real>(x: T) -> (T, T) {
    let (linear, square) = (2.0 * FRAC_2_PI.sqrt(), x * x);
    let cubic = 0.044715 * linear;
    (
        x * square.mul_add(T::of(cubic), T::of(linear)),
        square.mul_add(T::of(3.0 * cubic), T::of(linear)),
    )
}

/// The derivative of x × sigmoid(gate), given that of the gate.
#[inline(always)]
pub fn gated_slope<T: Real>(x: T, (gate, slope): (T, T)) -> T {
    let small = decay(-gate.abs());
    let larger = (T::one() + small).recip();
    let smaller = small * larger;
    let open = if gate < T::zero() { smaller } else { larger };
    (smaller * larger * x).mul_add(slope, open)
}
