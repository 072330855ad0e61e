//! The 13 workloads under criterion: `cargo bench --bench workloads [NAME]`.

mod definitions;
mod under_criterion;
mod workload;

fn main() {
    under_criterion::run(&definitions::WORKLOADS);
}
