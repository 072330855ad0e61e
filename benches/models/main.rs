//! The six models under criterion: `cargo bench --bench models [NAME]`.

mod definitions;
#[path = "../workloads/under_criterion.rs"]
mod under_criterion;
#[path = "../workloads/workload.rs"]
mod workload;

fn main() {
    under_criterion::run(&definitions::MODELS);
}
