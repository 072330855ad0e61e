//! What the profiler counts. How long things take is not tested.

use std::panic::catch_unwind;

use matchstick::prelude::*;
use matchstick::profile::{FlopCounter, Report, profile};
use rayon::prelude::*;

use crate::DEVICES;
use crate::process::within_memory;

fn counts(report: &Report) -> Vec<(String, u64, u64)> {
    let mut rows: Vec<_> = report
        .rows()
        .into_iter()
        .map(|row| (row.name, row.calls, row.bytes))
        .collect();
    rows.sort();
    rows
}

#[test]
fn calls_and_bytes_are_counted_by_operation() {
    for device in DEVICES {
        let [x, row] = with_device(device, || {
            [Tensor::randn([4, 5]).requires_grad(), Tensor::randn([5])]
        });
        let upstream = x.detach();
        let (shape, report) = profile(|| {
            let y = (&x + &row + &row).exp().transpose(0, 0);
            y.backward_from(&upstream)[&x].shape().to_vec()
        });
        assert_eq!(shape, [4, 5]);
        let expected = [
            ("add", 2, 2 * 180),
            ("exp", 1, 160),
            ("exp backward", 1, 240),
        ];
        assert_eq!(
            counts(&report),
            expected.map(|(name, calls, bytes)| (name.into(), calls, bytes))
        );
        assert!(report.rows().is_sorted_by(|a, b| a.time >= b.time));
        assert!(
            report
                .rows()
                .iter()
                .map(|row| row.time)
                .sum::<std::time::Duration>()
                <= report.time()
        );
        let table = report.to_string();
        assert!(
            table.lines().count() == 6 && table.contains("exp backward"),
            "{table}"
        );
    }
}

#[test]
fn profiles_nest_and_outlast_a_panic() {
    let x = Tensor::randn([2]);
    let (inner, outer) = profile(|| {
        assert!(catch_unwind(|| profile(|| Tensor::ones([2]).item())).is_err());
        x.tanh();
        profile(|| x.exp()).1
    });
    assert_eq!(counts(&inner), [("exp".into(), 1, 16)]);
    assert_eq!(
        counts(&outer),
        [("exp".into(), 1, 16), ("tanh".into(), 1, 16)]
    );
}

#[test]
fn a_trace_holds_each_call_inside_the_whole() {
    let (x, folder) = (Tensor::randn([3]), tempfile::tempdir().unwrap());
    let (path, report) = (
        folder.path().join("trace.json"),
        profile(|| x.exp().tanh()).1,
    );
    report.save_trace(&path).unwrap();
    let trace: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(
        events
            .iter()
            .map(|event| &event["name"])
            .eq(["profile", "exp", "tanh"].iter())
    );
    let [whole, first, second] = [0, 1, 2].map(|i| {
        let [start, time] = ["ts", "dur"].map(|key| events[i][key].as_f64().unwrap());
        [start, start + time]
    });
    assert!([whole[0], first[0], second[0], second[1], whole[1]].is_sorted());
    assert!(
        report
            .save_trace(folder.path().join("no/such/folder"))
            .is_err()
    );
}

#[test]
fn fused_kernels_take_the_place_of_composed_ones() {
    let (layer, x) = (Linear::new(4, 4), Tensor::randn([3, 4]));
    let (_, report) = profile(|| layer.forward(&x).gelu_tanh().softmax(1));
    let names: Vec<_> = counts(&report).into_iter().map(|row| row.0).collect();
    assert_eq!(names, ["gelu_tanh", "linear", "softmax"]);
}

#[test]
fn a_convolution_has_a_row_for_each_gradient() {
    let [x, weight] = [[2, 3, 8, 8], [4, 3, 3, 3]].map(|it| Tensor::randn(it).requires_grad());
    let y = x.conv2d(&weight, ConvOptions::new());
    let (_, report) = profile(|| y.backward_from(&y.detach()));
    let names = Vec::from_iter(counts(&report).into_iter().map(|row| row.0));
    assert_eq!(
        names,
        ["conv2d backward (input)", "conv2d backward (weight)"]
    );
}

#[test]
fn a_gather_is_charged_for_what_it_picks() {
    let (table, index) = (Tensor::randn([1000]), Tensor::arange(0..3));
    let (_, report) = profile(|| table.gather(0, &index));
    assert_eq!(counts(&report), [("gather".into(), 1, 3 * (8 + 4 + 4))]);
}

#[test]
fn flops_follow_from_the_shapes() {
    for device in DEVICES {
        with_device(device, || {
            let (x, row) = (Tensor::randn([2, 3, 5]), Tensor::randn([5]));
            let (weight, mask) = (Tensor::randn([5, 7]), x.gt(0.0));
            let flops = |work: &dyn Fn() -> Tensor| profile(work).1.flops();
            assert_eq!(flops(&|| x.matmul(&weight)), 2 * (2 * 3 * 5 * 7));
            assert_eq!(flops(&|| (&row + &x).exp()), 30 + 30);
            assert_eq!(flops(&|| x.lt(&row)), 30);
            assert_eq!(flops(&|| mask.if_else(&x, &row)), 30);
            assert_eq!(flops(&|| x.sum(1)), 30);
            assert_eq!(flops(&|| x.argmax(1)), 30);
            assert_eq!(flops(&|| x.cumsum(1)), 30);
            assert_eq!(flops(&|| x.transpose(0, 2).contiguous()), 0);
            assert_eq!(flops(&|| row.gather(0, &Tensor::arange(0..3))), 0);
            assert_eq!(flops(&|| Tensor::cat(&[x.clone(), x.clone()], 0)), 0);

            let [left, right] = [[3, 5], [5, 7]].map(|it| Tensor::randn(it).requires_grad());
            let upstream = Tensor::randn([3, 7]);
            let (_, report) = profile(|| left.matmul(&right).backward_from(&upstream));
            let mut rows = Vec::from_iter(report.rows().into_iter().map(|it| (it.name, it.flops)));
            rows.sort();
            let expected = [("matmul".into(), 210), ("matmul backward".into(), 420)];
            assert_eq!((rows, report.flops()), (expected.into(), 630));
        });
    }
}

/// The name, and the forward and backward FLOPs, of each operation that may be fused.
fn flops_of_fusions() -> [(&'static str, [u64; 2]); 9] {
    let count = |shape: &[usize], operation: &dyn Fn(&Tensor) -> Tensor| {
        let x = Tensor::randn(shape).requires_grad();
        let (y, forward) = profile(|| operation(&x));
        let upstream = y.ones_like();
        [forward, profile(|| y.backward_from(&upstream)).1].map(|report| report.flops())
    };
    let (linear, conv, norm) = (
        Linear::new(40, 30),
        Conv2d::new(3, 16, 3),
        LayerNorm::new(40),
    );
    let (rows, images, labels) = (&[9, 100], &[2, 3, 10, 8], Tensor::arange(0..9));
    let attend = |x: &Tensor| x.attention(x, &x.narrow(3, 0, 5), Mask::Causal);
    [
        ("linear", count(&[9, 40], &|x| linear.forward(x))),
        ("conv", count(images, &|x| conv.forward(x))),
        ("max_pool", count(images, &|x| x.max_pool2d(2, 2, 0))),
        ("layer_norm", count(&[9, 40], &|x| norm.forward(x))),
        ("gelu_tanh", count(rows, &Tensor::gelu_tanh)),
        ("relu", count(rows, &Tensor::relu)),
        ("softmax", count(rows, &|x| x.softmax(1))),
        ("attention", count(&[2, 3, 20, 8], &attend)),
        ("cross_entropy", count(rows, &|x| cross_entropy(x, &labels))),
    ]
}

#[test]
fn fused_kernels_count_about_as_many_flops_as_composed_ones() {
    let [composed, fused] = DEVICES.map(|device| with_device(device, flops_of_fusions));
    for ((name, composed), (_, fused)) in composed.into_iter().zip(fused) {
        let is_close = |pass: usize| fused[pass].abs_diff(composed[pass]) * 25 < composed[pass];
        assert!(
            is_close(0) && is_close(1),
            "{name}: {fused:?} and {composed:?}"
        );
    }
    let [composed, fused] = DEVICES.map(|device| {
        let weight = Parameter::new(with_device(device, || Tensor::randn([50])));
        let grads = weight.value().sum_all().backward();
        let mut adam = AdamW::new([weight.clone()], 0.1);
        let mut sgd = Sgd::new([weight], 0.1);
        [profile(|| adam.step(&grads)), profile(|| sgd.step(&grads))].map(|it| it.1.flops())
    });
    assert_eq!((composed, fused), ([750, 100], [750, 100]));
}

#[test]
fn a_counter_sees_every_thread_and_keeps_nothing() {
    // In a process of its own, where no other test's kernels are counted.
    within_memory(4, |_| {
        let x = Tensor::randn([10]);
        x.exp();
        let outer = FlopCounter::start();
        std::thread::scope(|scope| drop(scope.spawn(|| x.exp())));
        (0..4).into_par_iter().for_each(|_| drop(x.exp()));
        assert_eq!(outer.flops(), 50);
        let inner = FlopCounter::start();
        assert_eq!(profile(|| x.exp()).1.flops(), 10);
        assert_eq!((outer.flops(), inner.flops()), (60, 10));
        drop(inner);
        // A profile of so many calls would not fit.
        (0..60_000).for_each(|_| drop(x.exp()));
        assert_eq!(outer.flops(), 600_060);
    });
}
