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
        [1, 577, 300],
        [300, 577, 1],
        [3, 2, 1100],
        [520, 40, 520],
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

#[test]
fn convolutions_of_any_stride_dilation_and_groups() {
    for (groups, [inputs, outputs], stride, dilation) in [
        (1, [5, 70], [2, 2], [1, 1]),
        (1, [2, 3], [2, 3], [3, 1]),
        (2, [6, 4], [1, 2], [2, 1]),
        (6, [6, 12], [3, 1], [1, 3]),
    ] {
        let options = ConvOptions::new().padding([2, 1]).groups(groups);
        let options = options.stride(stride).dilation(dilation);
        let weight = [outputs, inputs / groups, 3, 2];
        agrees("conv2d", 1e-4, 1.0, || {
            with_gradients(&[&[3, inputs, 9, 8], &weight], |x| {
                x[0].conv2d(&x[1], options)
            })
        });
        agrees("its transpose", 1e-4, 1.0, || {
            with_gradients(&[&[3, outputs, 5, 4], &weight], |x| {
                x[0].conv_transpose2d(&x[1], options, 0)
            })
        });
    }
}

#[test]
fn attention() {
    for ([heads, shared, queries, keys, size], mask) in [
        ([3, 3, 65, 65, 32], Mask::Causal),
        ([6, 2, 1, 130, 64], Mask::CausalAfter(129)),
        ([4, 1, 7, 9, 128], Mask::None),
        ([2, 2, 9, 5, 129], Mask::Causal),
        ([1, 1, 257, 8, 4], Mask::None),
        ([2, 1, 2, 8192, 128], Mask::None),
    ] {
        let shapes: [&[usize]; 3] = [
            &[2, queries, heads, size],
            &[2, shared, size, keys],
            &[2, shared, keys, size - 1],
        ];
        agrees("attention", 1e-4, 1.0, || {
            with_gradients(&shapes, |x| {
                (x[0].transpose(1, 2)).attention(&x[1].transpose(2, 3), &x[2], mask)
            })
        });
    }
}

#[test]
fn long_indices() {
    for (rows, width, count) in [(65, 128, 768), (7, 3, 1001), (5, 1, 63), (70_000, 70, 300)] {
        agrees("embedding", 1e-4, 1.0, || {
            let ids = Tensor::randint(0..rows.min(90) as i64, [count]);
            with_gradients(&[&[rows, width]], |x| x[0].embedding(&ids))
        });
    }
    agrees("gather", 1e-4, 1.0, || {
        let index = Tensor::randint(0..6, [2, 203, 3]);
        with_gradients(&[&[3, 6, 4]], |x| x[0].gather(1, &index))
    });
}
