//! Each supported construct, against values from the WGSL specification or worked out by hand.

use std::f32::consts::{E, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, LN_2, PI};

use crate::{dispatch, output};

/// `u`, `s` and `f` make numbers that naga cannot work out before the checker sees them.
const HIDE: &str = "fn u(a: u32) -> u32 { return a; } fn s(a: i32) -> i32 { return a; } \
    fn f(a: f32) -> f32 { return a; }";

fn evaluate(expression: &str) -> u32 {
    output(HIDE, &format!("out[i] = {expression};"))[0]
}

fn assert_integers(cases: &[(&str, i64)]) {
    for &(expression, expected) in cases {
        assert_eq!(
            evaluate(&format!("u32({expression})")),
            expected as u32,
            "{expression}"
        );
    }
}

fn assert_floats(cases: &[(&str, f32)]) {
    for &(expression, expected) in cases {
        let actual = f32::from_bits(evaluate(&format!("bitcast<u32>({expression})")));
        assert!(
            (actual - expected).abs() <= 1e-6 * expected.abs(),
            "{expression} is {actual}"
        );
    }
}

#[test]
fn integer_arithmetic() {
    assert_integers(&[
        ("u(0xffffffff) + 2", 1),
        ("u(1) - 2", -1),
        ("u(0x10001) * 0x10000", 0x10000),
        ("u(0xfffffffe) / 2", 0x7fff_ffff),
        ("u(7) % 4", 3),
        ("u(7) / u(0)", 7),
        ("u(7) % u(0)", 0),
        ("s(-7) / 2", -3),
        ("s(-7) % 2", -1),
        ("s(-7) / s(0)", -7),
        ("s(-7) % s(0)", 0),
        ("s(-2147483648) / s(-1)", -2147483648),
        ("s(-2147483648) % s(-1)", 0),
        ("-s(5)", -5),
        ("abs(s(-2147483648))", -2147483648),
        ("abs(s(-3))", 3),
        ("abs(u(0xffffffff))", -1),
        ("sign(s(-9))", -1),
        ("min(s(-1), 1)", -1),
        ("max(s(-1), 1)", 1),
        ("min(u(0xffffffff), 1)", 1),
        ("max(u(0xffffffff), 1)", -1),
        ("clamp(s(-5), -2, 3)", -2),
        ("clamp(u(0xffffffff), 2, 3)", 3),
        ("dot(vec2(s(2), 3), vec2(4, -5))", -7),
    ]);
}

#[test]
fn bits() {
    assert_integers(&[
        ("u(12) & 10", 8),
        ("u(12) | 10", 14),
        ("u(12) ^ 10", 6),
        ("~u(0)", -1),
        ("u(1) << u(33)", 2),
        ("u(0x80000000) >> 31", 1),
        ("s(-8) >> 1", -4),
        ("countOneBits(u(0xf1))", 5),
        ("countLeadingZeros(u(1))", 31),
        ("countTrailingZeros(u(0))", 32),
        ("reverseBits(u(1))", 0x8000_0000),
        ("firstTrailingBit(u(12))", 2),
        ("firstTrailingBit(u(0))", -1),
        ("firstLeadingBit(u(12))", 3),
        ("firstLeadingBit(s(-5))", 2),
        ("firstLeadingBit(s(-1))", -1),
        ("extractBits(u(0xabcd), 4, 8)", 0xbc),
        ("extractBits(s(0xabcd), 4, 8)", -0x44),
        ("extractBits(s(-1), 4, 0)", 0),
        ("extractBits(u(0xf0000000), u(28), u(9))", 15),
        ("extractBits(s(-2), 0, 32)", -2),
        ("insertBits(u(0xabcd), 0x112, 4, 8)", 0xa12d),
    ]);
}

#[test]
fn comparisons() {
    // Each row is less, equal and greater, as bits 4, 2 and 1.
    for (operator, expected) in [
        ("<", 4),
        ("<=", 6),
        ("==", 2),
        ("!=", 5),
        (">=", 3),
        (">", 1),
    ] {
        for [low, high] in [
            ["u(1)", "u(0xffffffff)"],
            ["s(-1)", "s(1)"],
            ["f(-2)", "f(-1)"],
        ] {
            let test =
                format!("(vec3({low}, {low}, {high}) {operator} vec3({high}, {low}, {low}))");
            assert_integers(&[(&format!("dot(vec3u({test}), vec3(4, 2, 1))"), expected)]);
        }
    }
    assert_integers(&[
        ("-f(0) == f(0)", 1),
        ("sqrt(f(-1)) == sqrt(f(-1))", 0),
        ("!(u(1) == 1)", 0),
        ("all(vec3(u(1), 1, 0) == vec3(1))", 0),
        ("all(vec2(u(1)) == vec2(1))", 1),
        ("any(vec3(u(0), 0, 1) == vec3(1))", 1),
        ("any(vec2(u(0)) == vec2(1))", 0),
    ]);
}

#[test]
fn conversions() {
    assert_integers(&[
        ("i32(f(-2.9))", -2),
        ("u32(f(-2.9))", 0),
        ("u32(f(1e20))", 4294967040),
        ("i32(f(1e20))", 2147483520),
        ("i32(f(-1e20))", -2147483648),
        ("i32(u(0xffffffff))", -1),
        ("bool(-f(0))", 0),
        ("bool(u(6))", 1),
        ("bitcast<u32>(f(1))", 0x3f80_0000),
    ]);
    assert_floats(&[
        ("f32(s(-3))", -3.0),
        ("f32(u(0xffffffff))", 4294967296.0),
        ("f32(u(1) == 1)", 1.0),
    ]);
}

#[test]
fn float_arithmetic() {
    assert_floats(&[
        ("(f(7) - 2) * 3 / -f(4) + 1", -2.75),
        ("f(-7.5) % 2", -1.5),
        ("abs(f(-2))", 2.0),
        ("min(f(-2), -1)", -2.0),
        ("max(f(-2), -1)", -1.0),
        ("clamp(f(5), -1, 2)", 2.0),
        ("saturate(f(-3))", 0.0),
        ("sign(f(0))", 0.0),
        ("sign(f(-4))", -1.0),
        ("ceil(f(1.2))", 2.0),
        ("floor(f(-1.2))", -2.0),
        ("trunc(f(-1.8))", -1.0),
        ("round(f(2.5))", 2.0),
        ("round(f(3.5))", 4.0),
        ("fract(f(-1.25))", 0.75),
        ("fma(f(2), 3, 4)", 10.0),
        ("mix(f(2), 6, 0.25)", 3.0),
        ("step(f(1), 1)", 1.0),
        ("step(f(2), 1)", 0.0),
        ("smoothstep(f(1), 5, 2)", 0.15625),
        ("ldexp(f(3), s(-2))", 0.75),
    ]);
}

#[test]
fn transcendental_functions() {
    assert_floats(&[
        ("sqrt(f(9))", 3.0),
        ("inverseSqrt(f(4))", 0.5),
        ("exp(f(1))", E),
        ("exp2(f(3))", 8.0),
        ("log(f(2))", LN_2),
        ("log2(f(8))", 3.0),
        ("pow(f(2), 5)", 32.0),
        ("radians(f(180))", PI),
        ("degrees(acos(f(-1)))", 180.0),
        ("sin(radians(f(30)))", 0.5),
        ("cos(radians(f(60)))", 0.5),
        ("tan(radians(f(45)))", 1.0),
        ("asin(f(0.5))", FRAC_PI_6),
        ("acos(f(0.5))", FRAC_PI_3),
        ("atan(f(1))", FRAC_PI_4),
        ("atan2(f(1), -1)", 3.0 * FRAC_PI_4),
        ("sinh(log(f(2)))", 0.75),
        ("cosh(log(f(2)))", 1.25),
        ("tanh(log(f(2)))", 0.6),
        ("asinh(f(0.75))", LN_2),
        ("acosh(f(1.25))", LN_2),
        ("atanh(f(0.6))", LN_2),
    ]);
    assert!(f32::from_bits(evaluate("bitcast<u32>(pow(f(-2), 2))")).is_nan());
}

#[test]
fn vectors() {
    assert_floats(&[
        ("length(vec2(f(3), 4))", 5.0),
        ("distance(vec2(f(4), 6), vec2(1, 2))", 5.0),
        ("normalize(vec2(f(3), 4)).y", 0.8),
        ("(2 * vec2(f(3), 4)).y", 8.0),
        (
            "dot(cross(vec3(f(1), 2, 3), vec3(4, 5, 7)), vec3(100, 10, 1))",
            -53.0,
        ),
        (
            "dot(vec4(f(1), vec2(2, 3), 4).wzx, vec3(100, 10, 1))",
            431.0,
        ),
        (
            "dot(select(vec2(f(1), 2), vec2(3, 4), vec2(true, false)), vec2(10, 1))",
            32.0,
        ),
        ("select(vec2(f(1), 2), vec2(3, 4), true).y", 4.0),
    ]);
    let body = "var v = vec4(1u, 2, 3, 4); v[i] = 0; v = v.yxwz; v.x += 5; out[i] = dot(v, vec4(1000, 100, 10, 1));";
    assert_eq!(output("", body), [7043, 5143, 7140, 7103]);
}

#[test]
fn structs_and_arrays_are_copied() {
    let items = "alias Pair = array<u32, 2>; struct S { a: bool, b: bool, v: vec3u, pair: Pair }";
    let body = "var s = S(true, false, vec3(1, 2, 3), Pair(x[i], 5));
        let before = s;
        s.pair[i % 2] = 0; s.v.z = 0;
        var flags: array<bool, 4>; flags[i] = true;
        out[i] = before.pair[i % 2] + before.v.z + s.pair[0] + 100 * u32(s.a && !s.b && flags[1]);";
    assert_eq!(output(items, body), [13, 128, 33, 48]);
}

#[test]
fn constants_overrides_and_private_variables() {
    let items = "const PRIMES = array(2u, 3, 5, 7); override base = 50u; override twice = 2 * base; \
        var<private> count = vec2(twice, 1); var<private> blank: u32; var<workgroup> sized: array<u32, base>;";
    let body =
        "count.x += PRIMES[i]; blank++; sized[49 - i] = count.x; out[g] = sized[49 - i] + blank;";
    let run = dispatch(items, body, 2, 8).unwrap();
    assert_eq!(
        run.output::<u32>("out"),
        [103, 104, 106, 108, 103, 104, 106, 108]
    );
}

#[test]
fn functions_take_pointers_and_return_early() {
    let items = "fn bump(p: ptr<function, u32>) -> u32 { *p += 1; return *p; } \
        fn root(n: u32) -> u32 { var r = 0u; loop { if r * r >= n { return r; } r++; } return 0; }";
    let body = "var a = array(0u, 10); let first = bump(&a[i % 2]); let p = &a[1];
        for (var k = 0; k < 2; k++) { *p += root(x[i] / u32(1 + 9 * k)); }
        out[i] = 100 * first + a[1];";
    assert_eq!(output(items, body), [115, 1118, 118, 1120]);
}

#[test]
fn functions_may_hold_barriers() {
    let items = "fn rotate(i: u32, v: u32) -> u32 { tile[i] = v; workgroupBarrier(); \
        let next = tile[(i + 1) % 4]; workgroupBarrier(); return next; }";
    assert_eq!(
        output(items, "out[i] = rotate(i, rotate(i, x[i]));"),
        [30, 40, 10, 20]
    );
}

#[test]
fn branches() {
    let chain = "if i == 0 { out[i] = 5; } else if i < 3 { out[i] = 6; } else { out[i] = 7; }";
    assert_eq!(output("", chain), [5, 6, 6, 7]);
    let switch = "var n = 0u;
        for (var k = 0; k < 2; k++) {
            switch i32(i) - 1 {
                case -1, 2: { n += 1; if i == 3 { break; } n += 2; }
                default: { n += 4; continue; }
                case 1: { n += 5; }
            }
            n += 10;
        }
        out[i] = n;";
    assert_eq!(output("", switch), [26, 8, 30, 22]);
}

#[test]
fn loops() {
    let body = "var sum = 0u; var k = 0u;
        loop {
            let next = k + 1;
            if k == 1 { continue; }
            var fresh: u32; fresh += x[k];
            while true { sum += fresh; break; }
            continuing { k = next; break if k > i; }
        }
        out[i] = sum;";
    assert_eq!(output("", body), [10, 10, 40, 80]);
}

#[test]
fn a_uniform_load_is_its_own_barrier() {
    let body = "if i == 3 { chosen = x[i]; } out[i] = workgroupUniformLoad(&chosen); if i == 0 { chosen = 0; }";
    assert_eq!(output("var<workgroup> chosen: u32;", body), [40; 4]);
}

#[test]
fn atomic_functions() {
    let items = "var<workgroup> cells: array<atomic<i32>, 4>;";
    let cases = [
        ("Add", 6),
        ("Sub", 18),
        ("And", 8),
        ("Or", -2),
        ("Xor", -10),
        ("Min", -6),
        ("Max", 12),
        ("Exchange", -6),
    ];
    for (function, expected) in cases {
        let body = format!(
            "let p = &cells[i]; atomicStore(p, 12); let old = atomic{function}(p, -6);
             out[i] = u32(select(atomicLoad(p), old, i == 0));"
        );
        assert_eq!(
            output(items, &body)[..2],
            [12, expected as u32],
            "{function}"
        );
    }
    let body =
        "atomicStore(&cells[i], 2); let result = atomicCompareExchangeWeak(&cells[i], i32(i), 7);
        out[i] = 100 * u32(result.exchanged) + u32(10 * result.old_value + atomicLoad(&cells[i]));";
    assert_eq!(output(items, body), [22, 22, 127, 22]);
}
