//! Matrix products and linear layers.

use matchstick::prelude::*;

use super::{WIDTHS, agrees};

fn in_every_layout(m: usize, k: usize, n: usize) {
    let t = |x: &Tensor| x.transpose(0, 1);
    agrees(&[&[m, k], &[k, n]], &|x| x[0].matmul(&x[1]));
    agrees(&[&[k, m], &[n, k]], &|x| t(&x[0]).matmul(&t(&x[1])));
    agrees(&[&[m, k], &[n, k], &[n]], &|x| linear(x));
}

/// A linear layer that, unlike one with parameters, passes gradients to the tensors given.
fn linear(x: &[Tensor]) -> Tensor {
    let weight = x[1].shape();
    super::networks::through(&Linear::new(weight[1], weight[0]), x)
}

#[test]
fn each_edge_of_a_tile() {
    for n in WIDTHS.into_iter().chain([49, 63, 129]) {
        for (m, k) in [(1, 1), (1, 35), (5, 16), (6, 1), (7, 3), (13, 17)] {
            in_every_layout(m, k, n);
        }
    }
}

#[test]
fn each_edge_of_a_block_or_a_band() {
    for (m, k, n) in [
        (7, 511, 20),
        (7, 256, 32),
        (7, 512, 32),
        (7, 257, 32),
        (3, 513, 70),
        (13, 1025, 70),
        (97, 90, 65),
        (400, 70, 33),
        (130, 260, 70),
        (2, 300, 700),
        (700, 300, 1),
        (1, 301, 700),
        (1, 18, 4100),
    ] {
        in_every_layout(m, k, n);
    }
}

#[test]
fn batches_and_odd_strides() {
    agrees(&[&[40, 33, 17], &[40, 17, 32]], &|x| x[0].matmul(&x[1]));
    agrees(&[&[2, 1, 7, 5], &[3, 5, 18]], &|x| x[0].matmul(&x[1]));
    agrees(&[&[2, 210, 200], &[200, 201]], &|x| x[0].matmul(&x[1]));
    for m in [1, 9] {
        let every_other = |x: &Tensor| x.slice(0, 0, 99, 2).slice(1, 1, 99, 2);
        agrees(&[&[2 * m, 40], &[40, 64]], &|x| {
            every_other(&x[0]).matmul(&every_other(&x[1]))
        });
        agrees(&[&[m, 1], &[1, 32]], &|x| {
            x[0].expand([m, 5]).matmul(&x[1].expand([5, 32]))
        });
        agrees(&[&[m, 5], &[5, 1]], &|x| x[0].matmul(&x[1].expand([5, 32])));
        agrees(&[&[m, 5], &[6, 40]], &|x| {
            x[0].matmul(&x[1].narrow(0, 1, 5).narrow(1, 8, 32))
        });
    }
    agrees(&[&[4, 3, 5], &[18, 5], &[18]], &|x| {
        linear(&[x[0].transpose(0, 1), x[1].clone(), x[2].clone()])
    });
    agrees(&[&[5], &[18, 5], &[18]], &|x| linear(x));
}
