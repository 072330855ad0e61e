//! Task 0.3: `map`, `zip_with`, `reduce`, `sum` and `product`.

use matchstick::operators::{map, product, reduce, sum, zip_with};
use ndarray::{Array1, aview1};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{
    expect, expect_close, expect_eq, expect_panic, for_all, grade, number, suspect,
};

fn lists() -> impl Strategy<Value = Vec<f64>> {
    vec(number(-4.0, 4.0), 1..12)
}

fn reversed(list: &[f64]) -> Vec<f64> {
    list.iter().rev().copied().collect()
}

#[test]
fn map_applies_f_to_each_value() {
    grade(
        "the result needs one element for each value: `f` of that value",
        || {
            for_all("values", lists(), |values| {
                let got = map(&values, |x| 2.0 * x + 1.0);
                let expected = (2.0 * &aview1(&values) + 1.0).to_vec();
                suspect(
                    got != expected && got == reversed(&expected),
                    "the results come out backwards",
                );
                let call = format_args!("map({values:?}, |x| 2.0 * x + 1.0)");
                expect_eq(call, got, expected);
            });
        },
    );
}

#[test]
fn zip_with_pairs_the_lists() {
    grade(
        "element i of the result comes from element i of each list, and from no other",
        || {
            let pairs = vec((number(-4.0, 4.0), number(-4.0, 4.0)), 1..12);
            let two_lists = pairs.prop_map(|pairs| pairs.into_iter().unzip());
            for_all(
                "(left, right)",
                two_lists,
                |(left, right): (Vec<f64>, Vec<f64>)| {
                    let got = zip_with(&left, &right, |x, y| x - y);
                    let expected = &aview1(&left) - &aview1(&right);
                    suspect(
                        got != expected.to_vec() && got == (-&expected).to_vec(),
                        "the arguments are swapped: `f` takes the value from `left` first",
                    );
                    let call = format_args!("zip_with({left:?}, {right:?}, |x, y| x - y)");
                    expect_eq(call, got, expected.to_vec());
                },
            );
        },
    );
}

#[test]
fn zip_with_refuses_unequal_lists() {
    grade(
        "compare the lengths first: neither `zip` nor a loop over one list notices a longer one",
        || {
            for_all("lengths", (0..4_usize, 0..4_usize), |(left, right)| {
                if left != right {
                    let (left, right) = (vec![1.0; left], vec![2.0; right]);
                    let call = format_args!("zip_with({left:?}, {right:?}, |x, y| x - y)");
                    expect_panic(call, || zip_with(&left, &right, |x, y| x - y));
                } else {
                    suspect(true, "lists of equal length are fine, even empty ones");
                    let list = vec![1.0; left];
                    let got = zip_with(&list, &list, |x, y| x - y);
                    expect_eq("the length of the result", got.len(), left);
                }
            });
        },
    );
}

/// The number whose decimal digits these are.
fn written(digits: impl IntoIterator<Item = f64>) -> f64 {
    let text: String = digits.into_iter().map(|digit| digit.to_string()).collect();
    text.parse().expect("there is at least one digit")
}

#[test]
fn reduce_goes_from_first_to_last() {
    grade(
        "each step must give `f` the result so far and the next value, and keep what it returns",
        || {
            let digit = || (1..=9_u8).prop_map(f64::from);
            for_all(
                "(values, start)",
                (vec(digit(), 2..10), digit()),
                |(values, start)| {
                    // This writes each value after those before it, so the result shows their order.
                    let got = reduce(&values, start, |so_far, next| 10.0 * so_far + next);
                    let expected = written([start].into_iter().chain(values.clone()));
                    if got != expected {
                        suspect(
                            got == written(values.clone()),
                            "`start` is ignored: it is the result so far before any value is read",
                        );
                        suspect(
                            got == written([start].into_iter().chain(reversed(&values))),
                            "the values are taken from last to first",
                        );
                        suspect(
                            got == start + 10.0 * aview1(&values).sum(),
                            "the arguments are swapped: `f` takes the result so far first",
                        );
                    }
                    let f = "|so_far, next| 10.0 * so_far + next";
                    expect_eq(
                        format_args!("reduce({values:?}, {start:?}, {f})"),
                        got,
                        expected,
                    );
                },
            );
        },
    );
}

#[test]
fn short_lists_need_no_special_care() {
    grade(
        "a list may be empty or hold one value, so neither `values[0]` nor `len() - 1` is safe",
        || {
            expect_eq("map([], |x| x + 1.0)", map(&[], |x| x + 1.0), [0.0; 0]);
            let got = reduce(&[], 7.0, |x, y| x - y);
            expect_eq("reduce([], 7.0, |x, y| x - y)", got, 7.0);
            let got = reduce(&[2.0], 7.0, |x, y| x - y);
            expect_eq("reduce([2.0], 7.0, |x, y| x - y)", got, 5.0);
        },
    );
}

#[test]
fn sum_adds_everything() {
    grade(
        "a sum starts from the number that changes nothing when it is added",
        || {
            expect_eq("sum([])", sum(&[]), 0.0);
            for_all("values", lists(), |values| {
                suspect(true, "`sum` must combine the values by adding them");
                let expected = aview1(&values).sum();
                expect_close(
                    format_args!("sum({values:?})"),
                    sum(&values),
                    expected,
                    1e-9,
                );
            });
            suspect(
                true,
                "digits are lost: the running total must not be rounded",
            );
            expect_close("sum([0.1, 0.2, 0.4])", sum(&[0.1, 0.2, 0.4]), 0.7, 1e-12);
        },
    );
}

#[test]
fn product_multiplies_everything() {
    grade(
        "a product starts from the number that changes nothing when it is a factor",
        || {
            expect_eq("product([])", product(&[]), 1.0);
            for_all("values", lists(), |values| {
                suspect(
                    true,
                    "`product` must combine the values by multiplying them",
                );
                let (got, expected) = (product(&values), aview1(&values).product());
                expect_close(format_args!("product({values:?})"), got, expected, 1e-9);
            });
        },
    );
}

#[test]
fn long_lists_are_no_trouble() {
    grade(
        "a list can be long: make one pass with a loop or an iterator, not a call for each value",
        || {
            let counting = Array1::range(0.0, 1e6, 1.0).to_vec();
            let doubled = Array1::range(0.0, 2e6, 2.0).to_vec();
            expect(
                map(&counting, |x| 2.0 * x) == doubled,
                "map is wrong on a list of a million values",
            );
            expect(
                zip_with(&doubled, &counting, |x, y| x - y) == counting,
                "zip_with is wrong on lists of a million values",
            );
            let got = reduce(&counting, 0.0, |so_far, next| so_far - next);
            expect_eq(
                "0 - 0 - 1 - 2 - ... - 999999 by reduce",
                got,
                -499_999_500_000.0,
            );
        },
    );
}
