//! Task 1.4: `topological_order` and `Scalar::backward`.

use std::collections::HashMap;

use matchstick::scalar::{Scalar, central_difference, topological_order};

use crate::support::scalars::programs;
use crate::support::{
    expect, expect_close, expect_digits, expect_eq, for_all, grade, grade_slow, suspect,
};

const CHAIN_LENGTH: usize = 1_000_000;
const DIAMONDS: usize = 60;

/// A leaf, and the end of a chain in which each node is the negative of the one before.
fn chain(length: usize) -> (Scalar, Scalar) {
    let x = Scalar::new(2.0);
    let end = (1..length).fold(x.clone(), |node, _| -node);
    (x, end)
}

/// A leaf, and the top of a stack of diamonds. Each doubles the number of paths, and the derivative.
fn stacked_diamonds() -> (Scalar, Scalar) {
    let x = Scalar::new(1.0);
    let top = (0..DIAMONDS).fold(x.clone(), |node, _| node.relu() + node.relu());
    (x, top)
}

/// A leaf, and the sum of `width` negatives of it, added in pairs. It is wide, and not deep.
fn wide_sum(width: usize) -> (Scalar, Scalar) {
    fn sum(x: &Scalar, terms: usize) -> Scalar {
        match terms {
            1 => -x,
            _ => sum(x, terms / 2) + sum(x, terms - terms / 2),
        }
    }
    let x = Scalar::new(2.0);
    let total = sum(&x, width);
    (x, total)
}

/// The order for the last of `nodes`, with each node given as its place in `nodes`.
fn numbered_order(nodes: &[Scalar]) -> Vec<usize> {
    let number = |listed: &Scalar| {
        let place = nodes.iter().position(|node| node.id() == listed.id());
        suspect(
            place.is_none(),
            "the order must hold clones of the graph's nodes, not new scalars",
        );
        expect(place.is_some(), format_args!("{listed:?} is not a node"));
        place.unwrap_or_default()
    };
    let order = topological_order(&nodes[nodes.len() - 1]);
    order.iter().map(number).collect()
}

#[test]
fn the_order_of_a_leaf_is_that_leaf() {
    grade(
        "a loop must take an entry off its to-do list each time round, and stop when it is empty",
        || {
            let order = numbered_order(&[Scalar::new(2.0)]);
            suspect(
                true,
                "the order includes the output itself, once, and it includes leaves",
            );
            expect_eq("the length of a leaf's order", order.len(), 1);
        },
    );
}

#[test]
fn the_order_lists_each_node_once() {
    grade(
        "a node is missed: follow every input, and tell nodes apart by `id()`, not by value",
        || {
            for_all("graph", programs(), |program| {
                let order = numbered_order(&program.run());
                for (node, used) in program.used().into_iter().enumerate() {
                    let times = order.iter().filter(|&&listed| listed == node).count();
                    suspect(
                        times > 1,
                        "a node that is reached twice is listed twice: keep a set of the ids seen",
                    );
                    let what = format_args!("the number of times that v{node} is in {order:?}");
                    expect_eq(what, times, usize::from(used));
                }
            });
        },
    );
}

#[test]
fn each_node_comes_before_its_inputs() {
    grade(
        "a node is placed when it is first found, but it must wait for every node that uses it. \
         If you count uses, count each one. If you search depth first, mark a node when you enter it, \
         not when you push it, and list it when you finish it",
        || {
            for_all("graph", programs(), |program| {
                let nodes = program.run();
                let order = numbered_order(&nodes);
                suspect(
                    order.last() == Some(&(nodes.len() - 1)),
                    "the order is back to front: the output must come first",
                );
                for (place, &user) in order.iter().enumerate() {
                    for &earlier in &order[..place] {
                        let inputs = nodes[user].inputs();
                        expect(
                            inputs.iter().all(|input| input.id() != nodes[earlier].id()),
                            format_args!(
                                "in the order {order:?}, v{user} comes after its input v{earlier}"
                            ),
                        );
                    }
                }
            });
        },
    );
}

#[test]
fn the_order_does_not_depend_on_values() {
    grade(
        "every node is listed, even one whose value is 0 or not finite, or that no gradient reaches",
        || {
            let x = Scalar::new(-1000.0);
            for (name, output, nodes) in [
                ("relu(x)", x.relu(), 2),
                ("x * 0", &x * 0.0, 3),
                ("exp(-x) * 0", (-&x).exp() * 0.0, 5),
                ("log(inv(sigmoid(-x)))", (-&x).sigmoid().inv().log(), 5),
            ] {
                for call in ["first", "second"] {
                    let what =
                        format_args!("at the {call} call, the length of the order of {name}");
                    expect_eq(what, topological_order(&output).len(), nodes);
                }
            }
        },
    );
}

#[test]
fn the_output_has_derivative_one() {
    grade(
        "the pass must begin by seeding the output's own adjoint with 1",
        || {
            let x = Scalar::new(3.0);
            expect_eq("x.backward().of(&x)", x.backward().of(&x), 1.0);
            let y = -&x;
            expect_eq("y.backward().of(&y) for y = -x", y.backward().of(&y), 1.0);
        },
    );
}

#[test]
fn derivatives_multiply_along_a_chain() {
    grade(
        "each node must pass on its own adjoint from the table, and every node keeps an entry",
        || {
            let x = Scalar::new(7.0);
            let doubled = &x * 2.0;
            let grads = (&doubled * 3.0 * 5.0).backward();
            let what = "in x * 2 * 3 * 5, the derivative with respect to";
            expect_close(format_args!("{what} x"), grads.of(&x), 30.0, 1e-9);
            expect_close(format_args!("{what} x * 2"), grads.of(&doubled), 15.0, 1e-9);
        },
    );
}

#[test]
fn a_tiny_derivative_is_passed_on() {
    grade(
        "a tiny adjoint is not 0, and a later factor may make it large: skip no node",
        || {
            let x = Scalar::new(7.0);
            let got = (&x * 1e100 * 3e-100).backward().of(&x);
            expect_digits("the derivative of x * 1e100 * 3e-100", got, 3.0);
            let got = (&x * 1e300 * 3e-300).backward().of(&x);
            expect_digits("the derivative of x * 1e300 * 3e-300", got, 3.0);
        },
    );
}

#[test]
fn derivatives_add_where_paths_meet() {
    grade(
        "a contribution replaces the one before it: `set` overwrites, so add to what is there",
        || {
            let x = Scalar::new(3.0);
            for (name, y, expected) in [
                ("x * 2 + x * 5", &x * 2.0 + &x * 5.0, 7.0),
                ("x * x", &x * &x, 6.0),
            ] {
                let what = format_args!("the derivative of {name} at x = 3");
                expect_close(what, y.backward().of(&x), expected, 1e-9);
            }
        },
    );
}

#[test]
fn every_derivative_matches_a_central_difference() {
    grade(
        "each node must pass its adjoint on once, after all of it has arrived",
        || {
            for_all("graph", programs(), |program| {
                let nodes = program.run();
                // Differences of large values have too few correct digits to judge by.
                if nodes.iter().any(|node| node.value().abs() > 50.0) {
                    return;
                }
                let last = nodes.len() - 1;
                let grads = nodes[last].backward();
                for (place, node) in nodes.iter().enumerate().rev() {
                    let output = |nudge: &[f64]| program.run_nudged(place, nudge[0])[last].value();
                    let expected = central_difference(output, &[0.0], 0, 1e-6);
                    let what = format_args!("the derivative with respect to v{place}");
                    expect_close(what, grads.of(node), expected, 1e-4);
                }
            });
        },
    );
}

#[test]
fn no_contribution_is_a_special_case() {
    grade(
        "add each contribution as it comes, whatever its size and the node's value: clip, round and skip nothing",
        || {
            let x = Scalar::new(0.0);
            let h = &x * 3.0;
            for (name, y, expected) in [
                ("x * 0.1 + x * 0.7", &x * 0.1 + &x * 0.7, 0.8),
                ("x * 1e-300 + x * 2e-300", &x * 1e-300 + &x * 2e-300, 3e-300),
                ("x * 1e300 + x * 2e300", &x * 1e300 + &x * 2e300, 3e300),
                ("x * 1e200 * -1e200", &x * 1e200 * -1e200, f64::NEG_INFINITY),
                (
                    "h + h - h + h - h, for h = x * 3,",
                    &h + &h - &h + &h - &h,
                    3.0,
                ),
                ("relu(x) + log(exp(x))", x.relu() + x.exp().log(), 1.0),
                ("x + infinity", &x + f64::INFINITY, 1.0),
                (
                    "x * (1 + 2⁻⁵²) - x",
                    &x * (1.0 + f64::EPSILON) - &x,
                    f64::EPSILON,
                ),
                ("x * 5e-324 + x * 5e-324", &x * 5e-324 + &x * 5e-324, 1e-323),
            ] {
                let what = format_args!("at x = 0, the derivative of {name}");
                expect_digits(what, y.backward().of(&x), expected);
            }
        },
    );
}

#[test]
fn each_backward_pass_starts_afresh() {
    grade(
        "`backward` returns a new table, and keeps nothing from one call to the next",
        || {
            let x = Scalar::new(3.0);
            let h = &x * &x;
            let z = &h * 5.0;
            for (name, output, expected) in [
                ("z", &z, [1.0, 30.0]),
                ("h", &h, [0.0, 6.0]),
                ("z", &z, [1.0, 30.0]),
            ] {
                let grads = output.backward();
                let what =
                    format_args!("for h = x * x and z = h * 5, {name}'s derivative for [z, x]");
                expect_eq(what, [grads.of(&z), grads.of(&x)], expected);
            }
        },
    );
}

#[test]
fn the_order_of_a_million_nodes() {
    grade_slow(
        "for a chain of a million nodes, `topological_order` cannot recurse, and cannot search \
         or shift a Vec at each node",
        || {
            let (x, end) = chain(CHAIN_LENGTH);
            let order = topological_order(&end);
            expect_eq("the length of the order", order.len(), CHAIN_LENGTH);
            let ends = [order[0].id(), order[CHAIN_LENGTH - 1].id()];
            expect_eq(
                "the pair of its first and last ids",
                ends,
                [end.id(), x.id()],
            );
        },
    );
}

#[test]
fn the_order_of_a_long_sum() {
    grade(
        "a graph can be deep through either input, so `topological_order` can recurse on neither",
        || {
            let terms = || (0..CHAIN_LENGTH / 10).map(|_| Scalar::new(1.0));
            let deep_on_the_left = terms().fold(Scalar::new(0.0), |total, term| total + term);
            let deep_on_both = terms().fold(deep_on_the_left, |total, term| term + total);
            let length = topological_order(&deep_on_both).len();
            expect_eq("the length of the order", length, 1 + 4 * terms().len());
        },
    );
}

#[test]
fn backward_through_a_long_chain() {
    grade_slow(
        "for so long a chain, `backward` cannot recurse: loop once over the order",
        || {
            let (x, end) = chain(CHAIN_LENGTH / 4);
            expect_eq("the derivative at its start", end.backward().of(&x), -1.0);
        },
    );
}

#[test]
fn the_order_of_sixty_stacked_diamonds() {
    grade(
        "`topological_order` follows every path, and here there are 2⁶⁰: enter each node once",
        || {
            let length = topological_order(&stacked_diamonds().1).len();
            expect_eq("the length of the order", length, 1 + 3 * DIAMONDS);
        },
    );
}

#[test]
fn backward_through_sixty_stacked_diamonds() {
    grade(
        "`backward` follows every path, and here there are 2⁶⁰: loop once over the order",
        || {
            let (x, top) = stacked_diamonds();
            let (got, paths) = (top.backward().of(&x), (1_u64 << DIAMONDS) as f64);
            expect_close("the derivative at the bottom", got, paths, 1e-9);
        },
    );
}

#[test]
fn the_order_of_a_long_ladder() {
    grade(
        "each node here uses the two before it, so short and long paths lead to each: enter each node once",
        || {
            for nearer_first in [true, false] {
                let mut nodes = vec![Scalar::new(1.0), Scalar::new(1.0)];
                for i in 2..20_000 {
                    let (left, right) = if nearer_first { (1, 2) } else { (2, 1) };
                    nodes.push(&nodes[i - left] + &nodes[i - right]);
                }
                let order = topological_order(&nodes[nodes.len() - 1]);
                expect_eq("the length of the order", order.len(), nodes.len());
                let places: HashMap<_, _> = order.iter().map(Scalar::id).zip(0_usize..).collect();
                let place = |node: &Scalar| places.get(&node.id());
                let is_early =
                    |node: &Scalar| node.inputs().iter().all(|input| place(node) < place(input));
                expect(
                    nodes.iter().all(is_early),
                    "a node comes after one of its inputs",
                );
            }
        },
    );
}

#[test]
fn the_order_of_a_wide_graph() {
    grade_slow(
        "over a million nodes are ready at once here, and all use one leaf. `remove(0)` and `insert(0, ..)` \
         shift a whole Vec: use `pop`, or a VecDeque",
        || {
            // A fast machine can shift a Vec of half this width within the time limit.
            let width = 1_200_000;
            let length = topological_order(&wide_sum(width).1).len();
            expect_eq("the length of the order", length, 2 * width);
        },
    );
}

#[test]
fn backward_through_a_wide_graph() {
    grade_slow(
        "for a million nodes, `backward` cannot search or shift a Vec at each: loop once over the order",
        || {
            let width = 500_000;
            let (x, total) = wide_sum(width);
            expect_eq(
                "the derivative at the leaf",
                total.backward().of(&x),
                -(width as f64),
            );
        },
    );
}
