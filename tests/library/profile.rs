//! What the profiler counts. How long things take is not tested.

use std::panic::catch_unwind;

use matchstick::prelude::*;
use matchstick::profile::{Report, profile};

use crate::DEVICES;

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
fn a_gather_is_charged_for_what_it_picks() {
    let (table, index) = (Tensor::randn([1000]), Tensor::arange(0..3));
    let (_, report) = profile(|| table.gather(0, &index));
    assert_eq!(counts(&report), [("gather".into(), 1, 3 * (8 + 4 + 4))]);
}
