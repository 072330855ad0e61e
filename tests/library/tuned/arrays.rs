//! Elementwise work, sums, and moving rows.

use matchstick::prelude::*;

use super::{SPECIAL, WIDTHS, agrees, agrees_on};

#[test]
fn each_formula_at_each_length() {
    let unary = [
        Tensor::exp,
        Tensor::tanh,
        Tensor::sigmoid,
        Tensor::relu,
        Tensor::gelu,
        Tensor::gelu_tanh,
        |x: &Tensor| -x.abs().sqrt(),
    ];
    let binary: [fn(&Tensor, &Tensor) -> Tensor; 6] = [
        |x, y| x + y,
        |x, y| x - y,
        |x, y| x * y,
        |x, y| x / y,
        |x, y| x.maximum(y),
        |x, y| x.minimum(y),
    ];
    let corners = Tensor::from_vec([&SPECIAL[..], &[0.0, 1.0, -30.0]].concat(), [7]);
    for f in unary {
        agrees_on(&[corners.repeat(11)], &|x| f(&x[0]));
        for length in WIDTHS.into_iter().chain([2047, 2048, 16_384, 16_385]) {
            agrees(&[&[length]], &|x| f(&x[0]));
        }
    }
    for f in binary {
        agrees_on(
            &[
                corners.reshape([7, 1]).repeat([1, 7]),
                corners.repeat([7, 1]),
            ],
            &|x| f(&x[0], &x[1]),
        );
        for length in WIDTHS.into_iter().chain([16_384, 16_385]) {
            agrees(&[&[length], &[length]], &|x| f(&x[0], &x[1]));
        }
    }
}

#[test]
fn broadcast_and_transposed_operands() {
    let small = WIDTHS
        .into_iter()
        .flat_map(|rows| [3, 4, 15, 16, 17, 37].map(|columns| [rows, columns]));
    for [rows, columns] in small.chain([[33, 511], [33, 512], [70, 513], [2, 16_385], [1030, 33]]) {
        let shape = &[rows, columns];
        agrees(&[shape, &[columns]], &|x| &x[0] * &x[1]);
        agrees(&[&[rows, 1], shape], &|x| &x[0] * &x[1] + 0.5);
        agrees(&[shape, &[columns, rows]], &|x| {
            &x[0] * x[1].transpose(0, 1)
        });
    }
    for order in [[0, 2, 1, 3], [0, 1, 3, 2], [3, 2, 1, 0], [1, 3, 0, 2]] {
        agrees(&[&[3, 21, 18, 35]], &|x| x[0].permute(order).contiguous());
        agrees(&[&[3, 21, 18, 35]], &|x| {
            x[0].permute(order).slice(3, 1, 99, 2).tanh()
        });
    }
    agrees(&[&[3, 7, 600], &[3, 1, 600]], &|x| {
        x[0].slice(1, 1, 6, 1) * &x[1]
    });
}

#[test]
fn arrays_large_enough_to_prefetch() {
    for shape in [[511, 1025], [512, 1024], [509, 1087]] {
        agrees(&[&shape, &shape], &|x| x[0].exp() - &x[1]);
        agrees(&[&shape], &|x| x[0].softmax(1) * 1000.0);
    }
}

#[test]
fn sums_along_each_axis() {
    let small = WIDTHS
        .into_iter()
        .flat_map(|length| [1, 2, 15, 17].map(|inner| [3, length, inner]));
    let long = [
        [1, 65_536, 1],
        [2, 65_537, 1],
        [700, 100, 1],
        [2, 257, 300],
        [1, 256, 300],
        [2, 35, 2047],
        [2, 35, 2049],
        [1, 260, 2050],
    ];
    for shape in small.chain(long) {
        agrees(&[&shape], &|x| x[0].sum(1));
    }
}

#[test]
fn rows_are_picked_and_joined() {
    for width in [1, 15, 17, 500] {
        let ids = || Tensor::from_vec((0..40_i64).map(|i| i * i % 7).collect(), [40]);
        agrees(&[&[7, width]], &|x| x[0].embedding(&ids()));
        agrees(&[&[width, 2, 7]], &|x| {
            x[0].transpose(0, 2)
                .index_select(0, &ids().slice(0, 1, 40, 2))
        });
        agrees(&[&[9, 3, width], &[9, width, 2]], &|x| {
            Tensor::cat(&[&x[0], &x[1].transpose(1, 2)], 1)
        });
        agrees(&[&[40, width]], &|x| x[0].pad(&[(2, 1), (0, 3)]));
    }
}

#[test]
fn running_products_come_back_into_range() {
    for (factor, last) in [(1e200, 1e-200), (1e-200, 1e200)] {
        let products = Tensor::from_vec(vec![factor, factor, last, last], 4).cumprod(0);
        assert!(
            (products.select(0, 3).item() - 1.0).abs() < 1e-12,
            "{products}"
        );
    }
}
