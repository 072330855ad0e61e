//! Every kernel of every device, against ndarray.

use matchstick::prelude::DType::{Bool, F32, F64, I64, U8};
use matchstick::prelude::*;
use ndarray::{ArrayD, Axis, Dimension, Ix2, Slice, Zip};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::sample::{Layout, Sample, layouts, shapes, sizes};
use crate::seeded;

const DTYPES: [DType; 5] = [F32, F64, I64, U8, Bool];

/// With the feature `gpu`, a test that uses these fails if there is no adapter.
const DEVICES: &[Device] = &[
    Device::Naive,
    Device::Cpu,
    #[cfg(feature = "gpu")]
    Device::Gpu,
];

/// Runs `check` on each device that has `dtype`.
fn on_each_device(dtype: DType, check: impl Fn()) {
    for &device in DEVICES.iter().filter(|&&device| has(device, dtype)) {
        with_device(device, &check);
    }
}

fn has(device: Device, dtype: DType) -> bool {
    dtype != F64 || !device.is_gpu()
}

/// Checks `got` against `want` converted to `dtype`, allowing floats an error in their last digits.
#[track_caller]
fn check(name: &str, got: Tensor, want: ArrayD<f64>, dtype: DType) {
    let device = Device::current();
    assert_eq!(
        (got.shape(), got.dtype(), got.device()),
        (want.shape(), dtype, device),
        "{name}"
    );
    for (i, (got, &want)) in got.to_vec::<f64>().into_iter().zip(&want).enumerate() {
        let (want, tolerance) = match dtype {
            // WGSL allows its functions several ulps, and more as their arguments grow.
            F32 if device.is_gpu() => (f64::from(want as f32), 2e-5),
            F32 => (f64::from(want as f32), 4e-7),
            F64 => (want, 1e-14),
            I64 => (want.trunc(), 0.0),
            U8 => (want.trunc().rem_euclid(256.0), 0.0),
            _ => (f64::from(want != 0.0), 0.0),
        };
        // WGSL bounds the absolute error of these two, and not the relative one.
        let floor = f64::from(device.is_gpu() && ["sin", "cos"].contains(&name));
        let close = want.is_finite() && (got - want).abs() <= tolerance * want.abs().max(floor);
        assert!(
            close || got == want || (got.is_nan() && want.is_nan()),
            "{name} on {device}: element {i} is {got}, not {want}"
        );
    }
}

fn float_or(dtype: DType, other: DType) -> DType {
    if dtype.is_float() { dtype } else { other }
}

/// `shape`, with 1 on the axes whose bits are set in `ones`, and less the first `dropped` axes.
fn shrunk(shape: &[usize], (ones, dropped): (u8, usize)) -> Vec<usize> {
    let size = |axis: usize| {
        if ones >> axis & 1 == 1 {
            1
        } else {
            shape[axis]
        }
    };
    (dropped..shape.len()).map(size).collect()
}

fn shrinkings() -> impl Strategy<Value = (u8, usize)> {
    prop_oneof![Just((0, 0)), (0..16_u8, 0..3_usize)]
}

fn resized(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    [&shape[..axis], &[size], &shape[axis + 1..]].concat()
}

fn zipped(x: &ArrayD<f64>, y: &ArrayD<f64>, f: impl Fn(f64, f64) -> f64) -> ArrayD<f64> {
    let sum = x + y;
    Zip::from(&sum)
        .and_broadcast(x)
        .and_broadcast(y)
        .map_collect(|_, &x, &y| f(x, y))
}

fn check_maps(Sample { tensor: x, array }: &Sample) {
    let (own, float) = (x.dtype(), float_or(x.dtype(), F32));
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    check("exp", x.exp(), array.exp(), float);
    check("log", x.log(), array.ln(), float);
    check("sqrt", x.sqrt(), array.sqrt(), float);
    check("sin", x.sin(), array.sin(), float);
    check("cos", x.cos(), array.cos(), float);
    check("tanh", x.tanh(), array.mapv(f64::tanh), float);
    check("sigmoid", x.sigmoid(), array.mapv(sigmoid), float);
    check("abs", x.abs(), array.abs(), own);
    check("relu", x.relu(), array.mapv(|x| x.max(0.0)), own);
    if own.is_float() {
        let gelu = |x: f64| x * libm::erfc(-x / 2_f64.sqrt()) / 2.0;
        check("gelu", x.gelu(), array.mapv(gelu), own);
        check(
            "logsigmoid",
            x.logsigmoid(),
            array.mapv(|x| -(-x).exp().ln_1p()),
            own,
        );
    }
    if own != Bool {
        check("neg", -x, -array, own);
    }
}

fn check_casts(x: &Sample) {
    for dtype in DTYPES
        .into_iter()
        .filter(|&dtype| has(Device::current(), dtype))
    {
        check("to_dtype", x.tensor.to_dtype(dtype), x.array.clone(), dtype);
    }
    assert!(x.tensor.contiguous().is_contiguous());
    check(
        "contiguous",
        x.tensor.contiguous(),
        x.array.clone(),
        x.tensor.dtype(),
    );
}

fn check_zips(left: &Sample, right: &Sample) {
    let (x, y, a, b) = (&left.tensor, &right.tensor, &left.array, &right.array);
    let dtype = x.dtype();
    check("add", x + y, a + b, dtype);
    check("mul", x * y, a * b, dtype);
    check("div", x / y, a / b, float_or(dtype, F32));
    check("maximum", x.maximum(y), zipped(a, b, f64::max), dtype);
    check("minimum", x.minimum(y), zipped(a, b, f64::min), dtype);
    if dtype != Bool {
        check("sub", x - y, a - b, dtype);
    }
    if dtype != U8 {
        // An integer has no infinity, so 0 to a negative power is 0.
        let power = |x: f64, y| {
            Some(x.powf(y))
                .filter(|p| dtype.is_float() || p.is_finite())
                .unwrap_or(0.0)
        };
        check("pow", x.pow(y), zipped(a, b, power), dtype);
    }
    let truth = |test: fn(&f64, &f64) -> bool| zipped(a, b, |x, y| test(&x, &y).into());
    check("lt", x.lt(y), truth(f64::lt), Bool);
    check("le", x.le(y), truth(f64::le), Bool);
    check("gt", x.gt(y), truth(f64::gt), Bool);
    check("ge", x.ge(y), truth(f64::ge), Bool);
    check("eq", x.eq(y), truth(f64::eq), Bool);
    check("ne", x.ne(y), truth(f64::ne), Bool);
}

fn check_select(mask: &Sample, yes: &Sample, no: &Sample) {
    let want = &mask.array * &yes.array + (1.0 - &mask.array) * &no.array;
    check(
        "if_else",
        mask.tensor.if_else(&yes.tensor, &no.tensor),
        want,
        yes.tensor.dtype(),
    );
}

fn check_slices(Sample { tensor: x, array }: &Sample, axis: usize) {
    let (own, total) = (x.dtype(), float_or(x.dtype(), I64));
    check("sum", x.sum(axis), array.sum_axis(Axis(axis)), total);
    let mut running = array.clone();
    running.accumulate_axis_inplace(Axis(axis), |before, here| *here += before);
    check("cumsum", x.cumsum(axis), running, total);
    if x.shape()[axis] > 0 {
        let fold = |f: fn(f64, f64) -> f64| array.fold_axis(Axis(axis), f64::NAN, |&a, &b| f(a, b));
        check("amax", x.amax(axis), fold(f64::max), own);
        check("amin", x.amin(axis), fold(f64::min), own);
        let first_best = array.map_axis(Axis(axis), |slice| {
            let best = slice.fold(f64::NAN, |a, &b| a.max(b));
            slice.iter().position(|&x| x == best).unwrap() as f64
        });
        check("argmax", x.argmax(axis), first_best, I64);
    }
}

/// Checks `[batch.., m, k]` times `[batch.., k, n]`, whose batches broadcast.
fn check_matmul(left: &Sample, right: &Sample) {
    let (left_batch, &[m, k]) = left.array.shape().split_last_chunk().unwrap();
    let (right_batch, &[_, n]) = right.array.shape().split_last_chunk().unwrap();
    let batch = ArrayD::<u8>::zeros(left_batch) + ArrayD::<u8>::zeros(right_batch);
    let matrices = |x: &Sample, rows, columns| {
        let whole = x
            .array
            .broadcast([batch.shape(), &[rows, columns]].concat())
            .unwrap();
        whole
            .to_shape((batch.len(), rows, columns))
            .unwrap()
            .into_owned()
    };
    let (a, b) = (matrices(left, m, k), matrices(right, k, n));
    let products = a
        .outer_iter()
        .zip(b.outer_iter())
        .flat_map(|(a, b)| a.dot(&b));
    let want = ArrayD::from_shape_vec([batch.shape(), &[m, n]].concat(), products.collect());
    check(
        "matmul",
        left.tensor.matmul(&right.tensor),
        want.unwrap(),
        left.tensor.dtype(),
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn maps_and_casts(shape in shapes(0..5), layout in layouts(), dtype in select(&DTYPES)) {
        on_each_device(dtype, || {
            let x = Sample::new(&shape, layout, dtype);
            check_maps(&x);
            check_casts(&x);
        });
    }

    #[test]
    fn zips_comparisons_and_select(
        shape in shapes(0..5),
        cuts in [shrinkings(), shrinkings(), shrinkings()],
        layouts in [layouts(), layouts(), layouts()],
        dtype in select(&DTYPES),
    ) {
        on_each_device(dtype, || {
            let sample = |i: usize, dtype| Sample::new(&shrunk(&shape, cuts[i]), layouts[i], dtype);
            check_zips(&sample(0, dtype), &sample(1, dtype));
            check_select(&sample(2, Bool), &sample(0, dtype), &sample(1, dtype));
        });
    }

    #[test]
    fn reductions_along_one_axis(
        shape in shapes(1..5), axis: Index, layout in layouts(), dtype in select(&DTYPES),
        long in proptest::option::weighted(0.2, 60..200_usize),
    ) {
        let axis = axis.index(shape.len());
        let shape = resized(&shape, axis, long.unwrap_or(shape[axis]));
        on_each_device(dtype, || check_slices(&Sample::new(&shape, layout, dtype), axis));
    }

    #[test]
    fn sums_along_several_axes(
        shape in shapes(0..5), chosen: [bool; 4], layout in layouts(), dtype in select(&DTYPES),
    ) {
        let axes: Vec<usize> = (0..shape.len()).filter(|&axis| chosen[axis]).collect();
        on_each_device(dtype, || {
            let (x, total) = (Sample::new(&shape, layout, dtype), float_or(dtype, I64));
            let want = axes.iter().fold(x.array.clone(), |sum, &axis| {
                sum.sum_axis(Axis(axis)).insert_axis(Axis(axis))
            });
            check("sum", x.tensor.sum(keepdim(&axes)), want, total);
            check("sum_all", x.tensor.sum_all(), ndarray::arr0(x.array.sum()).into_dyn(), total);
        });
    }

    #[test]
    fn batched_matmul(
        batch in shapes(0..4),
        [m, k, n] in [sizes(), sizes(), sizes()],
        scale in select(&[1, 1, 5][..]),
        cuts in [shrinkings(), shrinkings()],
        layouts in [layouts(), layouts()],
        dtype in select(&DTYPES),
    ) {
        let left = [shrunk(&batch, cuts[0]), vec![m * scale, k * scale]].concat();
        let right = [shrunk(&batch, cuts[1]), vec![k * scale, n * scale]].concat();
        on_each_device(dtype, || {
            let left = Sample::new(&left, layouts[0], dtype);
            check_matmul(&left, &Sample::new(&right, layouts[1], dtype));
        });
    }

    #[test]
    fn gather_and_its_scatter(
        shape in shapes(1..5), axis: Index, count in sizes(), trimmed: [bool; 4],
        layouts in [layouts(), layouts(), layouts()], dtype in select(&DTYPES),
    ) {
        let axis = axis.index(shape.len());
        let trim = |(size, trim): (&usize, bool)| size.saturating_sub(trim.into());
        let picks: Vec<usize> = shape.iter().zip(trimmed).map(trim).collect();
        let picks = resized(&picks, axis, if shape[axis] == 0 { 0 } else { count });
        on_each_device(dtype, || {
            let x = Sample::new(&shape, layouts[0], dtype);
            let index = Sample::positions(&picks, layouts[1], shape[axis]);
            let upstream = Sample::new(&picks, layouts[2], dtype);
            let (mut picked, mut scattered) = (index.array.clone(), ArrayD::zeros(&shape[..]));
            for (place, &position) in index.array.indexed_iter() {
                let source = resized(place.slice(), axis, position as usize);
                picked[&place] = x.array[&source[..]];
                scattered[&source[..]] += upstream.array[&place];
            }
            check("gather", x.tensor.gather(axis, &index.tensor), picked, dtype);
            if dtype.is_float() {
                let leaf = x.tensor.requires_grad();
                let grads = leaf.gather(axis, &index.tensor).backward_from(&upstream.tensor);
                check("scatter", grads[&leaf].clone(), scattered, dtype);
            }
        });
    }

    #[test]
    fn cat_pad_and_the_gradient_of_a_slice(
        shape in shapes(1..5), axis: Index, [extra, before, after] in [sizes(), sizes(), sizes()],
        layouts in [layouts(), layouts()], dtype in select(&DTYPES),
    ) {
        let axis = axis.index(shape.len());
        on_each_device(dtype, || {
            let x = Sample::new(&shape, layouts[0], dtype);
            let y = Sample::new(&resized(&shape, axis, extra), layouts[1], dtype);
            let want = ndarray::concatenate![Axis(axis), x.array, y.array, x.array];
            check("cat", Tensor::cat(&[&x.tensor, &y.tensor, &x.tensor], axis), want, dtype);

            let zeros = |size| ArrayD::zeros(resized(&shape, axis, size));
            let mut amounts = vec![(0, 0); shape.len() - axis - 1];
            amounts.push((before as isize, after as isize));
            let want = ndarray::concatenate![Axis(axis), zeros(before), x.array, zeros(after)];
            check("pad", x.tensor.pad(&amounts), want, dtype);

            if dtype.is_float() {
                let step = after + 1;
                let mut want = zeros(before + step * shape[axis]);
                let leaf = Tensor::zeros(want.shape()).to_dtype(dtype).requires_grad();
                let grads = leaf.slice(axis, before, i64::MAX, step).backward_from(&x.tensor);
                let taken = Slice::new(before as isize, None, step as isize);
                want.slice_axis_mut(Axis(axis), taken).assign(&x.array);
                check("slice", grads[&leaf].clone(), want, dtype);
            }
        });
    }
}

// The cases below sit on both sides of the sizes at which `Cpu` changes its method.

/// The elements in one piece of parallel work.
const GRAIN: usize = 1 << 16;
/// The partial results of one long slice.
const WIDTH: usize = 64;

const LAYOUTS: [Layout; 4] = [
    Layout::DENSE,
    Layout::TRANSPOSED,
    Layout::STEPPED,
    Layout::BROADCAST,
];

#[test]
fn elementwise_kernels_around_the_size_of_a_piece() {
    for shape in [[1, GRAIN], [1, GRAIN + 1], [255, 257], [367, 359]] {
        for layout in LAYOUTS {
            let x = Sample::new(&shape, layout, F32);
            let row = Sample::new(&shape[1..], Layout::STEPPED, F32);
            check("exp", x.tensor.exp(), x.array.exp(), F32);
            check("sub", &row.tensor - &x.tensor, &row.array - &x.array, F32);
            check_select(&Sample::new(&shape, Layout::TRANSPOSED, Bool), &x, &row);
        }
    }
}

#[test]
fn reductions_around_the_sizes_of_a_row_and_a_piece() {
    let short = [WIDTH - 1, WIDTH, WIDTH + 1].map(|length| [GRAIN / WIDTH + 1, length]);
    let long = [
        [1, GRAIN],
        [1, GRAIN + 1],
        [2, 2 * GRAIN + 3],
        [4 * WIDTH + 1, 300],
    ];
    for shape in short.into_iter().chain(long) {
        for layout in LAYOUTS {
            let x = Sample::new(&shape, layout, F32);
            check_slices(&x, 0);
            check_slices(&x, 1);
        }
    }
}

#[test]
fn one_extreme_is_found_wherever_it_lies_in_a_long_slice() {
    let length = 2 * GRAIN + 3;
    for place in [0, WIDTH - 1, WIDTH, GRAIN, GRAIN + 1, length - 1] {
        let with = |value: f32| {
            let mut elements = vec![-2.0; length];
            elements[place] = value;
            Tensor::from_vec(elements, length)
        };
        assert_eq!(with(-1.0).amax(0).item(), -1.0);
        assert_eq!(with(-3.0).amin(0).item(), -3.0);
        assert!(with(f32::NAN).amax(0).item().is_nan() && with(f32::NAN).amin(0).item().is_nan());
        assert_eq!(with(f32::NAN).argmax(0).item(), place as f64);
    }
}

#[test]
fn matmul_around_the_size_of_a_piece() {
    // A piece is 2^20 multiply-adds: 32 of the first matrices, or one of the large ones.
    let cubes = [32, 33, 70].map(|batch| [batch, 32, 32, 32]);
    let others = [
        [3, 101, 103, 105],
        [1, 70, 1100, 67],
        [2, 1, 700, 300],
        [2, 300, 700, 1],
        [2, 300, 1, 300],
    ];
    for [batch, m, k, n] in cubes.into_iter().chain(others) {
        for (i, layout) in LAYOUTS.into_iter().enumerate() {
            let dtype = [F32, F64][i % 2];
            let left = Sample::new(&[batch, m, k], layout, dtype);
            check_matmul(
                &left,
                &Sample::new(&[batch, k, n], LAYOUTS[(i + 1) % 4], dtype),
            );
            check_matmul(&left, &Sample::new(&[k, n], layout, dtype));
        }
    }
}

#[test]
fn vectors_multiply_as_rows_and_columns() {
    on_each_device(F32, || {
        let matrix = Sample::new(&[3, 5], Layout::STEPPED, F32);
        let [row, column] = [3, 5].map(|size| Sample::new(&[size], Layout::STEPPED, F32));
        let a = matrix.array.into_dimensionality::<Ix2>().unwrap();
        let [u, v] = [&row, &column].map(|x| x.array.flatten());
        check(
            "row",
            row.tensor.matmul(&matrix.tensor),
            u.dot(&a).into_dyn(),
            F32,
        );
        check(
            "column",
            matrix.tensor.matmul(&column.tensor),
            a.dot(&v).into_dyn(),
            F32,
        );
        check(
            "dot",
            row.tensor.matmul(&row.tensor),
            ndarray::arr0(u.dot(&u)).into_dyn(),
            F32,
        );
    });
}

#[test]
fn the_strides_of_an_empty_array_are_never_followed() {
    use matchstick::tensor_data::TensorData;

    on_each_device(F32, || {
        let wild = TensorData::<f32>::with_strides(vec![], [3, 0], [usize::MAX; 2], usize::MAX);
        let x = Tensor::from(wild.unwrap());
        check(
            "matmul",
            x.matmul(&x.transpose(0, 1)),
            ArrayD::zeros(vec![3, 3]),
            F32,
        );
        check("sum", x.sum(1), ArrayD::zeros(vec![3]), F32);
    });
}
