//! An expression gives what the same operations give on tensors.

use matchstick::prelude::*;
use matchstick::store::chunks::{Evaluation, Expr, Reduce, overlaps, whole};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{EVALUATIONS, chunked, options, recorder};

#[track_caller]
fn assert_same(got: &Tensor, expected: &Tensor) {
    assert_eq!(
        (got.shape(), got.dtype()),
        (expected.shape(), expected.dtype())
    );
    for (x, y) in got
        .to_vec::<f64>()
        .into_iter()
        .zip(expected.to_vec::<f64>())
    {
        let close = y.is_finite() && (x - y).abs() <= 1e-6 * y.abs().max(1.0);
        assert!(
            x == y || close || (x.is_nan() && y.is_nan()),
            "{got:?}\n{expected:?}"
        );
    }
}

fn computed(expr: &Expr) -> Tensor {
    expr.to_tensor(&Default::default()).unwrap()
}

/// Whole numbers, whose sums are exact in any order.
fn integers(shape: &[usize]) -> Tensor {
    Tensor::randint(-9..10, shape).to_dtype(DType::F32)
}

/// A shape, and then five shapes of the same rank to cut it by.
fn layouts() -> impl Strategy<Value = (Vec<usize>, [Vec<usize>; 5])> {
    vec((0..8_usize, [1..6_usize, 1..4, 1..6, 1..4, 1..6]), 0..4).prop_map(|axes| {
        let cuts = std::array::from_fn(|cut| axes.iter().map(|axis| axis.1[cut]).collect());
        (axes.iter().map(|axis| axis.0).collect(), cuts)
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_layout_gives_the_tensors_result(
        (shape, cuts) in layouts(),
        (threads, evaluation) in (1..4_usize, select(&EVALUATIONS[..])),
    ) {
        manual_seed(0);
        let reversed = Vec::from_iter((0..shape.len()).rev());
        let a = integers(&shape);
        let b = integers(a.permute(&reversed).shape()).permute(&reversed);
        let sources = [chunked(&a, &cuts[0], &cuts[1]), chunked(&b, &cuts[2], &cuts[3])];
        let [x, y] = [Expr::source(&sources[0]), Expr::source(&sources[1])];
        let (expr, expected) = ((&x - &y) * 2.0 + &x * &y, (&a - &b) * 2.0 + &a * &b);
        let options = options(threads, evaluation);
        assert_same(&expr.to_tensor(&options).unwrap(), &expected);

        let mut sink = recorder(&shape, &cuts[4], DType::F64);
        expr.write_to(&mut sink, &options).unwrap();
        let chunks = overlaps(&cuts[4], &whole(&shape)).into_iter().map(|part| {
            let mut piece = expected.clone();
            for (axis, range) in part.in_slice.iter().enumerate() {
                piece = piece.narrow(axis, range.start, range.len());
            }
            (part.in_slice, bytemuck::cast_slice(&piece.to_vec::<f64>()).to_vec())
        });
        prop_assert_eq!(sink.chunks, Vec::from_iter(chunks));

        prop_assert_eq!(expr.reduce_all(Reduce::Sum, &options).unwrap(), expected.sum_all().item());
        for (axis, &length) in shape.iter().enumerate() {
            let reduced = |op| expr.reduce(op, axis, &options).unwrap();
            assert_same(&reduced(Reduce::Sum), &expected.sum(axis));
            assert_same(&reduced(Reduce::Mean), &expected.mean(axis));
            if length > 0 {
                assert_same(&reduced(Reduce::Min), &expected.amin(axis));
                assert_same(&reduced(Reduce::Max), &expected.amax(axis));
            }
        }
    }
}

#[test]
fn each_function_agrees_with_the_tensors_at_the_edges() {
    let edges = [
        -f64::INFINITY,
        -200.0,
        -1.5,
        0.0,
        0.25,
        2.0,
        f64::INFINITY,
        f64::NAN,
    ];
    for dtype in [DType::F32, DType::F64] {
        let edges = Tensor::from_vec(edges.to_vec(), [8, 1]).to_dtype(dtype);
        let (a, b) = (edges.expand([8, 8]), edges.transpose(0, 1).expand([8, 8]));
        let (x, y) = (Expr::source(&a), Expr::source(&b));
        macro_rules! check {
            ($($unary:ident)*; $($binary:ident)*) => {
                $(assert_same(&computed(&x.$unary()), &a.$unary());)*
                $(assert_same(&computed(&x.$binary(&y)), &a.$binary(&b).to_dtype(dtype));)*
            };
        }
        check!(abs sqrt exp log sin cos tanh sigmoid relu; pow maximum minimum lt le gt ge eq ne);
        assert_same(&computed(&(1.0 - -&x / &y)), &(1.0 - -&a / &b));
        assert_same(&computed(&(3.0 / x.pow(2.0))), &(3.0 / a.pow(2.0)));
        assert_same(
            &computed(&x.lt(&y).if_else(&y, 7.0)),
            &a.lt(&b).if_else(&b, 7.0),
        );
    }
}

#[test]
fn nan_and_infinity_pass_through_reductions() {
    for (odd, place) in [
        (f32::NAN, 0),
        (f32::NAN, 50),
        (f32::NAN, 119),
        (f32::INFINITY, 50),
    ] {
        let mut values = vec![1.0; 120];
        values[place] = odd;
        let a = Tensor::from_vec(values, [3, 40]);
        let source = chunked(&a, &[2, 35], &[1, 35]);
        let (x, options) = (Expr::source(&source), options(2, Evaluation::Automatic));
        let on_tensor = |op, axes: &[isize]| match op {
            Reduce::Sum => a.sum(axes),
            Reduce::Mean => a.mean(axes),
            Reduce::Min => a.amin(axes),
            _ => a.amax(axes),
        };
        for op in [Reduce::Sum, Reduce::Mean, Reduce::Min, Reduce::Max] {
            let all = Tensor::full((), x.reduce_all(op, &options).unwrap());
            assert_same(&all, &on_tensor(op, &[0, 1]));
            for axis in [-2, -1] {
                assert_same(
                    &x.reduce(op, axis, &options).unwrap(),
                    &on_tensor(op, &[axis]),
                );
            }
        }
    }
}

#[test]
fn sums_keep_what_a_running_total_would_lose() {
    // Beside 2^60, adding 1 changes no f64.
    let mut values = vec![1.0; 3000];
    (values[0], values[2999]) = (2_f64.powi(60), -2_f64.powi(60));
    let column = Tensor::from_vec(values, [3000, 1]);
    let (alone, side_by_side) = (chunked(&column, &[1, 1], &[1, 1]), column.expand([3000, 2]));
    let options = options(1, Evaluation::Automatic);
    assert_eq!(
        Expr::source(&alone)
            .reduce_all(Reduce::Sum, &options)
            .unwrap(),
        2998.0
    );
    let side_by_side = chunked(&side_by_side, &[700, 2], &[700, 2]);
    let sums = Expr::source(&side_by_side).reduce(Reduce::Sum, 0, &options);
    assert_eq!(sums.unwrap().to_vec::<f64>(), [2998.0; 2]);

    let tenths = Tensor::from_vec(vec![0.1], [1]).expand([1_000_000]);
    let sum = Expr::source(&tenths)
        .reduce_all(Reduce::Sum, &options)
        .unwrap();
    assert!((sum - 1e5).abs() < 1e-9, "{sum}");
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    manual_seed(0);
    let a = Tensor::randn([60, 700]).to_dtype(DType::F64);
    let source = chunked(&a, &[7, 300], &[3, 300]);
    let expr = (Expr::source(&source) * 9.0).exp() * Expr::source(&source);
    for evaluation in EVALUATIONS {
        let results = [1, 2, 7].map(|threads| {
            let options = options(threads, evaluation);
            let along = |axis| {
                expr.reduce(Reduce::Sum, axis, &options)
                    .unwrap()
                    .to_vec::<f64>()
            };
            (
                expr.reduce_all(Reduce::Sum, &options).unwrap(),
                along(0),
                along(1),
            )
        });
        assert!(results[0] == results[1] && results[0] == results[2]);
        let expected = ((&a * 9.0).exp() * &a).sum_all().item();
        assert!((results[0].0 / expected - 1.0).abs() < 1e-12);
    }
}

#[test]
fn types_widen_on_the_way_in_and_convert_on_the_way_out() {
    let bytes = Tensor::from_vec(vec![0_u8, 3, 255], [3]);
    let (truths, large) = (
        bytes.gt(0.0),
        Tensor::from_vec(vec![1_i64 << 40, 1, -1], [3]),
    );
    let small = Expr::source(&bytes) + Expr::source(&truths) * 0.5;
    assert_same(&computed(&small), &Tensor::new([0., 3.5, 255.5]));
    let wide = computed(&(&small + Expr::source(&large) + Expr::source(&computed(&small))));
    assert_eq!(wide.to_vec::<f64>(), [2_f64.powi(40), 8.0, 510.0]);
    for (dtype, expected) in [
        (DType::Bool, &[0, 1, 1][..]),
        (DType::U8, &[0, 3, 255]),
        (DType::I64, bytemuck::cast_slice(&[0_i64, 3, 255])),
    ] {
        let mut sink = recorder(&[3], &[9], dtype);
        small.write_to(&mut sink, &Default::default()).unwrap();
        assert_eq!(sink.chunks, [(whole(&[3]), expected.to_vec())]);
    }
}

#[test]
fn a_shared_part_is_computed_once_and_a_source_read_once() {
    let source = chunked(&Tensor::new([1., 3.]), &[2], &[2]);
    let mut expr = Expr::source(&source) + Expr::source(&source);
    // As a tree, this would have 2^100 leaves.
    for _ in 0..100 {
        expr = (&expr + 1.0) * 0.5 + (&expr - 1.0) * 0.5;
    }
    assert_eq!(computed(&expr).to_vec::<f32>(), [2.0, 6.0]);
    assert_eq!(source.reads.lock().unwrap().len(), 1);
}

#[test]
fn blocks_are_read_where_asked_for_or_where_they_line_up() {
    let a = Tensor::ones([8, 6]);
    for (evaluation, other_blocks, reads) in [
        (Evaluation::ByChunk, [2, 6], 2),
        (Evaluation::ByBlock, [4, 1], 4),
        (Evaluation::Automatic, [2, 6], 4),
        (Evaluation::Automatic, [4, 1], 2),
    ] {
        let (x, y) = (
            chunked(&a, &[4, 6], &[2, 6]),
            chunked(&a, &[4, 6], &other_blocks),
        );
        let sum =
            (Expr::source(&x) + Expr::source(&y)).reduce_all(Reduce::Sum, &options(1, evaluation));
        assert_eq!((sum.unwrap(), y.reads.lock().unwrap().len()), (96.0, reads));
    }
}
