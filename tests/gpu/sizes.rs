//! Each kernel against the CPU, on both sides of its tiles and of the choices between kernels.

use matchstick::prelude::*;

use crate::agrees;

/// The value of `function` on random inputs, and then its gradients, all in one list.
fn with_gradients(shapes: &[&[usize]], function: impl Fn(&[Tensor]) -> Tensor) -> Tensor {
    let leaves: Vec<_> = shapes
        .iter()
        .map(|shape| Tensor::randn(shape).requires_grad())
        .collect();
    let value = function(&leaves);
    let grads = value.backward_from(&Tensor::randn(value.shape()));
    let all = [&value]
        .into_iter()
        .chain(leaves.iter().map(|leaf| &grads[leaf]));
    Tensor::cat(&all.map(|x| x.detach().reshape(-1)).collect::<Vec<_>>(), 0)
}

#[test]
fn products() {
    for [m, k, n] in [
        [31, 16, 32],
        [32, 1, 32],
        [63, 15, 65],
        [64, 17, 64],
        [130, 33, 35],
        [33, 8193, 34],
    ] {
        for dtype in [DType::F32, DType::I64] {
            let coarse = |shape: &[usize]| Tensor::randint(-4..5, shape).to_dtype(dtype);
            agrees("matmul", 0.0, 0.0, || {
                let left = coarse(&[2, k, m + 1]).transpose(1, 2).narrow(1, 1, m);
                left.matmul(&coarse(&[k, 2 * n]).slice(1, 0, 2 * n, 2))
            });
        }
    }
}

#[test]
fn reductions() {
    for length in [32, 33, 64, 65, 1024, 1025, 4097] {
        for slices in [1, 63, 64] {
            let coarse = || Tensor::randint(-999..0, [length, slices]).to_dtype(DType::F32);
            agrees("down", 0.0, 0.0, || {
                coarse().sum(0) + coarse().amax(0) + coarse().argmax(0)
            });
            agrees("across", 0.0, 0.0, || {
                coarse().reshape([slices, length]).amax(1)
            });
        }
    }
}

#[test]
fn rows() {
    for width in [2, 63, 64, 65, 200, (1 << 17) + 1] {
        let (x, row) = (&[3, width][..], &[width][..]);
        agrees("softmax", 1e-4, 0.01, || {
            with_gradients(&[x], |x| x[0].softmax(1))
        });
        agrees("layer norm", 2e-4, 1.0, || {
            with_gradients(&[x, row, row], |x| x[0].layer_norm(&x[1], &x[2], 1e-2))
        });
    }
}

#[test]
fn convolutions() {
    for (image, taps, padding) in [
        ([16, 16], [1, 1], [0, 0]),
        ([17, 35], [3, 2], [1, 3]),
        ([23, 9], [7, 7], [0, 3]),
        ([20, 20], [8, 3], [1, 1]),
    ] {
        let shapes: [&[usize]; 2] = [&[2, 3, image[0], image[1]], &[2, 3, taps[0], taps[1]]];
        agrees("conv2d", 1e-4, 1.0, || {
            with_gradients(&shapes, |x| {
                x[0].conv2d(&x[1], ConvOptions::new().padding(padding))
            })
        });
    }
}
