//! Running workloads under criterion.

use std::time::Duration;

use criterion::Criterion;

use crate::workload::{Definition, Sizes, prepare};

pub fn run(definitions: &[Definition]) {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(5000)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for &(name, set_up) in definitions {
        // Set up only if it is chosen, so that no workload's memory is held while another runs.
        let mut workload = None;
        criterion.bench_function(name, |bencher| {
            bencher.iter(
                workload.get_or_insert_with(|| prepare(set_up, Sizes { scale: 1, nudge: 0 })),
            );
        });
    }
    criterion.final_summary();
}
