//! Times the same operations on `Device::Naive` and on `Device::Cpu`: `cargo bench --bench kernels`.

use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use matchstick::prelude::*;

/// How long each operation is repeated for, on each device.
const BUDGET: Duration = Duration::from_millis(250);

/// A name, the shapes of the inputs, and what is done with them.
type Case = (
    &'static str,
    &'static [&'static [usize]],
    fn(&[Tensor]) -> Tensor,
);

const SQUARE: &[usize] = &[1000, 1000];

const CASES: [Case; 8] = [
    ("map", &[SQUARE], |x| -&x[0]),
    ("zip", &[SQUARE, SQUARE], |x| &x[0] + &x[1]),
    ("zip, broadcast", &[SQUARE, &[1000]], |x| &x[0] + &x[1]),
    ("zip, transposed", &[SQUARE, SQUARE], |x| {
        &x[0] + x[1].transpose(0, 1)
    }),
    ("reduce, axis 0", &[SQUARE], |x| x[0].sum(0)),
    ("reduce, axis 1", &[SQUARE], |x| x[0].sum(1)),
    ("matmul", &[&[256, 256], &[256, 256]], |x| {
        x[0].matmul(&x[1])
    }),
    ("matmul, batched", &[&[64, 48, 64], &[64, 64, 80]], |x| {
        x[0].matmul(&x[1])
    }),
];

/// The shortest of many runs, in milliseconds. Whatever else the computer does can only add time.
fn fastest(device: Device, (_, shapes, operation): Case) -> f64 {
    let random = |&shape: &&[usize]| with_device(device, || Tensor::rand(shape));
    let inputs: Vec<Tensor> = shapes.iter().map(random).collect();
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while began.elapsed() < BUDGET {
        let start = Instant::now();
        black_box(operation(black_box(&inputs)));
        best = best.min(start.elapsed());
    }
    best.as_secs_f64() * 1e3
}

fn main() -> ExitCode {
    // A panic is reported on its operation's line.
    panic::set_hook(Box::new(|_| {}));
    println!("threads: {}", rayon::current_num_threads());
    println!(
        "{:16} {:>10} {:>10} {:>12}",
        "operation", "naive ms", "cpu ms", "naive / cpu"
    );
    let mut status = ExitCode::SUCCESS;
    for case @ (name, ..) in CASES {
        let both = || [Device::Cpu, Device::Naive].map(|device| fastest(device, case));
        match panic::catch_unwind(AssertUnwindSafe(both)) {
            Ok([cpu, naive]) => println!("{name:16} {naive:10.3} {cpu:10.3} {:12.1}", naive / cpu),
            Err(payload) => {
                let text = (payload.downcast_ref::<String>().map(String::as_str))
                    .or(payload.downcast_ref::<&str>().copied())
                    .unwrap_or("no message");
                if let Some(task) = text.strip_prefix("not yet implemented") {
                    println!("{name:16} not written yet{task}");
                } else {
                    println!("{name:16} panicked: {text}");
                    status = ExitCode::FAILURE;
                }
            }
        }
    }
    status
}
