// Functions for formulas to call.
//
// WGSL promises nothing about infinities and NaN, or about a built-in function outside its domain,
// and a compiler may assume that `x != x` is false. So such cases are found from a number's bits.

// Metal compiles with fast math, which may throw away whatever it can see to be infinite or NaN.
fn from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits | walk.zero);
}

fn nan() -> f32 {
    return from_bits(0x7fc00000u);
}

fn infinity() -> f32 {
    return from_bits(0x7f800000u);
}

fn is_nan(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
}

fn is_finite(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) < 0x7f800000u;
}

// An integer that is ordered as `x` is, infinities included. Both zeros have the same.
fn rank(x: f32) -> i32 {
    let size = bitcast<i32>(x) & 0x7fffffff;
    return select(size, -size, bitcast<i32>(x) < 0);
}

fn ordered(x: f32, y: f32) -> bool {
    return !is_nan(x) && !is_nan(y);
}

// `result`, unless `x` is NaN.
fn or_nan(x: f32, result: f32) -> f32 {
    return select(result, x, is_nan(x));
}

fn flip_sign(x: f32, flip: bool) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ (u32(flip) << 31u));
}

fn maximum(x: f32, y: f32) -> f32 {
    return or_nan(x, or_nan(y, select(x, y, rank(y) > rank(x))));
}

fn minimum(x: f32, y: f32) -> f32 {
    return or_nan(x, or_nan(y, select(x, y, rank(y) < rank(x))));
}

fn exponential(x: f32) -> f32 {
    // e to the 88 is near the largest f32, and some GPUs give up before that.
    let half = exp(clamp(x, -104.0, 89.0) * 0.5);
    let value = select(half * half, exp(clamp(x, -80.0, 80.0)), abs(x) < 80.0);
    return or_nan(x, select(select(value, 0.0, rank(x) < rank(-103.0)), infinity(), rank(x) > rank(88.72284)));
}

// The logarithm of (1 + s) / (1 - s), for s no larger than a third.
fn log_of_ratio(s: f32) -> f32 {
    let q = s * s;
    let tail = 1.0 / 9.0 + q * (1.0 / 11.0 + q * (1.0 / 13.0 + q / 15.0));
    return 2.0 * s * (1.0 + q * (1.0 / 3.0 + q * (1.0 / 5.0 + q * (1.0 / 7.0 + q * tail))));
}

fn logarithm(x: f32) -> f32 {
    // Near 1, the built-in may be out by more than its whole result.
    let value = select(log(x), log_of_ratio((x - 1.0) / (x + 1.0)), x > 0.5 && x < 2.0);
    let special = select(select(x, nan(), x < 0.0), -infinity(), x == 0.0);
    return or_nan(x, select(special, value, is_finite(x) && x > 0.0));
}

fn square_root(x: f32) -> f32 {
    return select(select(x, nan(), x < 0.0), sqrt(x), is_finite(x) && x > 0.0);
}

// What `x`, which is at least a half, has beyond whole turns: the upper and the lower 32 bits of that
// fraction. The product is of whole numbers, so no bit of it is lost.
// This is Payne and Hanek's range reduction.
fn beyond_whole_turns(x: f32) -> vec2<u32> {
    // 1 / 2π, with the point after the first word.
    var words = array(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
    let digits = (bitcast<u32>(x) & 0x7fffffu) | 0x800000u;
    // The bits before this one would make only whole turns.
    let skipped = clamp(bitcast<u32>(x) >> 23u, 126u, 254u) - 118u;
    let word = skipped / 32u;
    let kept = vec2(words[word], words[word + 1u]) << vec2(skipped % 32u);
    let window = kept | ((vec2(words[word + 1u], words[word + 2u]) >> vec2(1u)) >> vec2(31u - skipped % 32u));
    // What the lower word's product carries to the upper, found by halves.
    let a = vec2(digits >> 16u, digits & 0xffffu);
    let b = vec2(window.y >> 16u, window.y & 0xffffu);
    let middle = a.x * b.y + ((a.y * b.y) >> 16u) + ((a.y * b.x) & 0xffffu);
    let carry = a.x * b.x + ((a.y * b.x) >> 16u) + (middle >> 16u);
    return vec2(digits * window.x + carry, digits * window.y);
}

// The sine of `x`, which is not negative, plus `ahead` quarters of a turn. The built-ins promise only
// three decimal places, and nothing past π.
fn wave(x: f32, ahead: u32) -> f32 {
    var quarters = ahead;
    var angle = x;
    if x > 0.78 {
        let turn = beyond_whole_turns(x);
        let nearest = (turn.x + 0x20000000u) >> 30u;
        quarters += nearest;
        angle = (f32(bitcast<i32>(turn.x - (nearest << 30u))) + f32(turn.y) * 0x1p-32f) * 1.4629181e-9;
    }
    let q = angle * angle;
    let sine = angle + angle * q * (-1.0 / 6.0 + q * (1.0 / 120.0 + q * (-1.0 / 5040.0 + q / 362880.0)));
    let cosine = 1.0 + q * (-0.5 + q * (1.0 / 24.0 + q * (-1.0 / 720.0 + q * (1.0 / 40320.0 - q / 3628800.0))));
    return select(nan(), flip_sign(select(sine, cosine, quarters % 2u == 1u), quarters % 4u > 1u), is_finite(x));
}

// The built-in is a ratio of exponentials, which is NaN on some GPUs once both overflow.
fn hyperbolic_tangent(x: f32) -> f32 {
    let small = exp(-2.0 * min(abs(x), 20.0));
    let q = x * x;
    let series = x + x * q * (-1.0 / 3.0 + q * (2.0 / 15.0 + q * (-17.0 / 315.0 + q * 62.0 / 2835.0)));
    return or_nan(x, select(flip_sign((1.0 - small) / (1.0 + small), x < 0.0), series, q < 0.0625));
}

fn sigmoid(x: f32) -> f32 {
    let small = exponential(-abs(x));
    return select(1.0, small, x < 0.0) / (1.0 + small);
}

fn log_sigmoid(x: f32) -> f32 {
    let small = exponential(-abs(x));
    return minimum(x, 0.0) - log_of_ratio(small / (2.0 + small));
}

// The tail of the normal distribution is its density times a factor that is smooth in `t`.
fn normal_cdf(x: f32) -> f32 {
    let size = min(abs(x), 15.0);
    let t = 4.0 / (4.0 + size);
    let high = 0.022214063 + t * (0.017383477 + t * (0.05969412 + t * (-0.066119656 + t * 0.01717727)));
    let low = 0.09508957 + t * (0.07390284 + t * (0.081366986 + t * high));
    let tail = exponential(-0.5 * size * size) * t * (0.09974499 + t * (0.09954635 + t * low));
    return or_nan(x, select(tail, 1.0 - tail, x > 0.0));
}

// GPT-2's GELU is x times the sigmoid of this.
fn gelu_gate(x: f32) -> f32 {
    return 1.5957691 * x * (1.0 + 0.044715 * x * x);
}

fn gelu_slope(x: f32) -> f32 {
    let open = sigmoid(gelu_gate(x));
    return open + open * sigmoid(-gelu_gate(x)) * x * 1.5957691 * (1.0 + 0.134145 * x * x);
}

// The built-in takes a logarithm, and so fails for a base that is negative or 0.
fn power(x: f32, y: f32) -> f32 {
    let size = abs(x);
    let whole = floor(y) == y;
    var value = exponential(y * logarithm(size));
    if whole && abs(y) < 64.0 {
        value = 1.0;
        var square = select(size, 1.0 / size, y < 0.0);
        for (var rest = u32(abs(y)); rest > 0u; rest /= 2u) {
            value *= select(1.0, square, rest % 2u == 1u);
            square *= square;
        }
    }
    let odd = whole && floor(y * 0.5) != y * 0.5;
    value = flip_sign(select(value, 1.0, size == 1.0), odd && bitcast<i32>(x) < 0);
    let undefined = !ordered(x, y) || (x < 0.0 && is_finite(x) && !whole);
    let one = bitcast<u32>(x) == 0x3f800000u || bitcast<u32>(y) << 1u == 0u;
    return select(select(value, nan(), undefined), 1.0, one);
}

// A negative exponent gives a fraction, which rounds toward 0.
fn integer_power(x: i32, y: i32) -> i32 {
    var value = i32(y >= 0 || abs(x) == 1);
    var square = x;
    for (var rest = u32(abs(y)); rest > 0u; rest /= 2u) {
        value *= select(1, square, rest % 2u == 1u);
        square *= square;
    }
    return value;
}

// A division would round. Taking away the divisor times each power of two in turn is exact.
fn float_remainder(x: f32, y: f32) -> f32 {
    let size = abs(y);
    if !is_finite(x) || is_nan(y) || size == 0.0 {
        return nan();
    }
    var rest = abs(x);
    var part = size;
    while is_finite(y) && part <= rest * 0.5 {
        part *= 2.0;
    }
    for (; is_finite(y) && part >= size; part *= 0.5) {
        rest -= select(0.0, part, rest >= part);
    }
    return flip_sign(rest, x < 0.0) + select(0.0, y, rest != 0.0 && (x < 0.0) != (y < 0.0));
}

fn integer_remainder(x: i32, y: i32) -> i32 {
    let rest = x - x / y * y;
    return rest + select(0, y, rest != 0 && (rest < 0) != (y < 0));
}

// Near 0 a series takes over, since the difference from 1 would lose digits.
fn error_function(x: f32) -> f32 {
    let q = x * x;
    let tail = -1.0 / 42.0 + q * (1.0 / 216.0 + q * (-1.0 / 1320.0 + q / 9360.0));
    let series = 1.1283792 * x * (1.0 + q * (-1.0 / 3.0 + q * (0.1 + q * tail)));
    let far = flip_sign(1.0 - 2.0 * normal_cdf(-1.4142135 * abs(x)), x < 0.0);
    return or_nan(x, select(far, series, q < 0.25));
}

// The angle of the point (x, y). The built-in promises only three decimal places, and nothing on the axes.
fn angle_of(y: f32, x: f32) -> f32 {
    let low = min(abs(x), abs(y));
    let high = max(abs(x), abs(y));
    let slope = select(select(low / high, 0.0, low == 0.0 || !is_finite(high)), 1.0, !is_finite(low));
    // Halving the angle twice leaves a tangent of at most 0.2, for which a short series will do.
    var t = slope / (1.0 + sqrt(1.0 + slope * slope));
    t /= 1.0 + sqrt(1.0 + t * t);
    let q = t * t;
    var angle = 4.0 * t * (1.0 + q * (-1.0 / 3.0 + q * (0.2 + q * (-1.0 / 7.0 + q / 9.0))));
    angle = select(angle, 1.5707964 - angle, abs(y) > abs(x));
    angle = select(angle, 3.1415927 - angle, bitcast<i32>(x) < 0);
    return or_nan(x, or_nan(y, flip_sign(angle, bitcast<i32>(y) < 0)));
}
