//! The 13 workloads under criterion: `cargo bench --bench workloads [NAME]`.

mod definitions;
mod device;

use std::time::Duration;

use criterion::Criterion;

use definitions::{Sizes, WORKLOADS};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(30)
        .nresamples(5000)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for (name, set_up) in WORKLOADS {
        // Set up only if it is chosen, so that no workload's memory is held while another runs.
        let mut workload = None;
        criterion.bench_function(name, |bencher| {
            bencher.iter(
                workload
                    .get_or_insert_with(|| device::prepare(set_up, Sizes { scale: 1, nudge: 0 })),
            );
        });
    }
    criterion.final_summary();
}
