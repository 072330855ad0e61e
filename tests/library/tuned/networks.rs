//! The fused kernels of networks and optimisers.

use matchstick::prelude::*;
use matchstick::tensor::Operation;

use super::{WIDTHS, agrees, agrees_on};

/// `layer` applied to `x[0]`, with the rest of `x` as its parameters. Gradients flow to them all.
pub fn through(layer: &dyn Layer, x: &[Tensor]) -> Tensor {
    let (input, parameters) = (Parameter::new(x[0].clone()), layer.parameters());
    parameters
        .iter()
        .zip(&x[1..])
        .for_each(|(parameter, value)| parameter.set(value.clone()));
    let output = layer.forward(&input.value());
    let mut operation = Operation::new("layer", output.clone());
    for (x, parameter) in x.iter().zip([input].into_iter().chain(parameters)) {
        let output = output.clone();
        operation = operation.rule(x, move |grad| {
            output.backward_from(grad)[&parameter].clone()
        });
    }
    operation.finish()
}

fn conv(input: [usize; 4], outputs: usize, kernel: [usize; 2], options: ConvOptions<2>) {
    let weight = [outputs, input[1], kernel[0], kernel[1]];
    agrees(&[&input, &weight, &[outputs]], &|x| {
        through(&Conv2d::with_options(input[1], outputs, kernel, options), x)
    });
}

#[test]
fn convolutions_of_every_geometry() {
    for case in 0..216 {
        let digit = |place: u32| case / 6_usize.pow(place) % 6;
        let pair = |digit: usize| [1 + digit / 2, 1 + (digit * 2 + digit / 3) % 4];
        let options = ConvOptions::new()
            .stride(pair(digit(0)))
            .dilation(pair(digit(1)))
            .padding([case % 4, case % 5]);
        conv(
            [2, 1 + case % 7, 7 + case % 3, 13 + case % 5],
            1 + case % 8,
            pair(digit(2)),
            options,
        );
    }
    agrees(&[&[3, 4, 21], &[6, 2, 3]], &|x| {
        x[0].conv1d(&x[1], ConvOptions::new().groups(2).stride(2).padding(1))
    });
}

#[test]
fn convolutions_at_each_edge_of_a_tile_a_band_or_a_group() {
    let plain = ConvOptions::new();
    for size in WIDTHS {
        conv([1, 2, 3, size + 1], size, [3, 2], plain);
    }
    conv([1, 3, 150, 131], 4, [3, 3], plain.padding(1));
    conv([1, 5, 151, 140], 2, [3, 2], plain.padding(2).stride(2));
    conv([17, 7, 20, 21], 18, [3, 3], plain);
    conv([2, 2, 9, 40], 3, [2, 2], plain.dilation([1, 38]));
    conv([2, 2, 9, 9], 3, [2, 2], plain.stride(usize::MAX));
}

#[test]
fn max_pooling_with_overlaps_padding_and_ties() {
    for (size, stride, padding) in [
        ([2, 2], [2, 2], [0, 0]),
        ([3, 2], [1, 3], [1, 1]),
        ([1, 5], [2, 2], [0, 2]),
        ([3, 3], [2, 2], [1, 1]),
    ] {
        let pool = |x: &[Tensor]| x[0].max_pool2d(size, stride, padding);
        for width in WIDTHS {
            agrees(&[&[2, 3, 5, width + 1]], &pool);
        }
        agrees(&[&[9, 5, 21, 20]], &pool);
        let levels = [0.0, -0.0, -1.0, f32::NEG_INFINITY, f32::NEG_INFINITY];
        agrees_on(
            &[Tensor::from_vec(
                (0..84).map(|i| levels[i * i / 7 % 5]).collect(),
                [1, 2, 6, 7],
            )],
            &pool,
        );
    }
}

#[test]
fn kernels_along_rows() {
    let long = [
        [3, 1023],
        [3, 1025],
        [5, 2049],
        [2, 8193],
        [130, 64],
        [1100, 9],
    ];
    for [rows, width] in WIDTHS.map(|width| [5, width]).into_iter().chain(long) {
        agrees(&[&[rows, width]], &|x| (&x[0] * 20.0).softmax(1));
        agrees(&[&[width, rows]], &|x| x[0].transpose(0, 1).softmax(1));
        if width > 2 {
            agrees(&[&[rows, width], &[width], &[width]], &|x| {
                x[0].layer_norm(&x[1], &x[2], 1e-5)
            });
        }
        let label = |row: usize| {
            if row == 1 {
                -100
            } else {
                (row * 7 % width) as i64
            }
        };
        let labels = || Tensor::from_vec((0..rows).map(label).collect(), [rows]);
        agrees(&[&[rows, width]], &|x| cross_entropy(&x[0], &labels()));
    }
}

#[test]
fn attention_at_each_edge_of_a_block() {
    for (queries, keys, size) in [
        (1, 1, 1),
        (1, 70, 16),
        (5, 3, 7),
        (17, 17, 32),
        (96, 96, 5),
        (97, 97, 16),
        (200, 110, 3),
        (100, 230, 17),
    ] {
        let shapes: [&[usize]; 3] = [
            &[2, queries, 2, size],
            &[2, keys, 2, size],
            &[2, keys, 2, size + 1],
        ];
        for mask in [Mask::None, Mask::Causal, Mask::CausalAfter(2)] {
            let attend = |x: &[Tensor]| {
                x[0].transpose(1, 2)
                    .attention(&x[1].transpose(1, 2), &x[2].transpose(1, 2), mask)
            };
            match mask {
                Mask::None => agrees(&shapes, &attend),
                // A value that is masked out may be skipped, or multiplied by 0, so it must be finite.
                _ => agrees_on(&shapes.map(Tensor::randn), &attend),
            }
        }
    }
}

#[test]
fn optimiser_steps() {
    for size in WIDTHS.into_iter().chain([8192, 8193, 16_385]) {
        for adam in [false, true] {
            agrees(&[&[size]], &|x| {
                let parameter = Parameter::new(x[0].clone());
                let mut optimizer: Box<dyn Optimizer> = match adam {
                    true => Box::new(AdamW::new([parameter.clone()], 0.1)),
                    false => Box::new(
                        Sgd::new([parameter.clone()], 0.1)
                            .nesterov(0.9)
                            .weight_decay(0.1),
                    ),
                };
                for _ in 0..2 {
                    optimizer.step(&parameter.value().exp().sum_all().backward());
                }
                parameter.value().detach() - &x[0]
            });
        }
    }
}
