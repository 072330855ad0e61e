//! This machine's roofline, with the student's own kernels timed on it.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result};
use matchstick::exercises::cost::{Cost, Machine, matmul_cost};
use matchstick::prelude::*;
use matchstick::tensor_ops::blocked;
use matchstick::tensor_ops::cpu::{Matrix, gemm};
use matchstick::viz::Chart;
use rayon::prelude::*;

use crate::request::Request;
use crate::sheet::{Sheet, brief, percent, row};

/// The side of the large matrix. At 16 MiB, it is too large for a core's own caches.
const SIDE: usize = 2048;
/// How many of its rows the naive kernel gets, and the product that finds the peak.
const FEW: usize = 128;
/// Each thing is timed this often, and the least time is kept, since noise only ever adds time.
const TRIES: usize = 8;
const F32: usize = 4;
const ROOFS: [&str; 2] = ["peak", "bandwidth"];
/// Each one's name, its task, and whether its size follows the slider.
const KERNELS: [(&str, &str, bool); 5] = [
    ("naive zip", "2.3", false),
    ("zip", "3.1", false),
    ("sum", "3.1", false),
    ("matmul", "3.2", true),
    ("blocked", "3.6", true),
];

pub struct Timings {
    inputs: Inputs,
    /// For each name and number of rows, how often it was timed, and its least seconds.
    seconds: BTreeMap<(&'static str, usize), (usize, f64)>,
    last_rows: usize,
}

/// Two square matrices. The first is also here as a list, for the kernels that take one.
struct Inputs {
    side: usize,
    numbers: Vec<f32>,
    x: Tensor,
    y: Tensor,
}

impl Inputs {
    fn new(side: usize) -> Self {
        let list = |period: usize| Vec::from_iter((0..side * side).map(|i| (i % period) as f32));
        Self {
            side,
            numbers: list(7),
            x: Tensor::from_vec(list(7), [side, side]),
            y: Tensor::from_vec(list(11), [side, side]),
        }
    }

    fn run(&self, kernel: &str, rows: usize) -> Tensor {
        let Self { side, x, y, .. } = self;
        let few = |x: &Tensor| x.narrow(0, 0, FEW.min(*side)).to_device(Device::Naive);
        match kernel {
            "naive zip" => few(x) * few(y),
            "zip" => x * y,
            "sum" => x.sum(1),
            // A batch of two, each with half of the right factor, as the batch is the student's part.
            "matmul" => {
                let left = x.narrow(0, 0, rows).expand([2, rows, *side]);
                left.matmul(&y.reshape([2, *side, side / 2]))
            }
            _ => {
                let at = |i: usize, j: usize| self.numbers[i * side + j];
                let product = blocked::multiply([rows, *side, *side], blocked::BLOCK, at, at);
                Tensor::from_vec(product, [rows, *side])
            }
        }
    }

    fn time(&self, name: &str, rows: usize) -> f64 {
        let square = |side| Matrix::new(&self.numbers, [side, side], [side, 1]);
        let mut room = vec![
            1.0;
            if ROOFS.contains(&name) {
                SIDE * SIDE
            } else {
                0
            }
        ];
        let part = room.len().div_ceil(rayon::current_num_threads());
        let start = Instant::now();
        match name {
            "peak" => gemm(
                &square(6 * FEW),
                &square(6 * FEW),
                &mut room[..(6 * FEW).pow(2)],
            ),
            "bandwidth" => (room.par_chunks_mut(part).zip(self.numbers.par_chunks(part)))
                .for_each(|(to, from)| to.copy_from_slice(from)),
            _ => drop(black_box(self.run(name, rows))),
        }
        black_box(&room);
        start.elapsed().as_secs_f64()
    }
}

fn cost(kernel: &str, rows: usize) -> Result<Cost> {
    let elementwise = |count: usize, words: usize| Cost {
        flops: count as u128,
        bytes: (words * F32) as u128,
    };
    let product = match kernel {
        "naive zip" => return Ok(elementwise(FEW * SIDE, 3 * FEW * SIDE)),
        "zip" => return Ok(elementwise(SIDE * SIDE, 3 * SIDE * SIDE)),
        "sum" => return Ok(elementwise(SIDE * SIDE, SIDE * SIDE + SIDE)),
        "matmul" => matmul_cost(&[rows, SIDE], &[2, SIDE, SIDE / 2], F32),
        _ => matmul_cost(&[rows, SIDE], &[SIDE, SIDE], F32),
    };
    product.context("matmul_cost has no cost for two shapes that can be multiplied")
}

/// A fast kernel is worth nothing if it is wrong. These inputs are large enough for several threads.
fn facts(sheet: &mut Sheet, rows: usize) -> Result<()> {
    let (inputs, machine) = (
        Inputs::new(600),
        Machine {
            peak: 1e11,
            bandwidth: 2e10,
        },
    );
    for (name, ..) in KERNELS {
        // The elements are whole numbers, so the order of a sum cannot matter.
        let weighted = (1..).zip(inputs.run(name, 5).to_vec::<f64>());
        let checksum = weighted
            .map(|(place, x)| f64::from(place % 101) * x)
            .sum::<f64>();
        sheet.fact(
            format!("a checksum of what {name} returns"),
            checksum.to_string(),
        );
        let cost = cost(name, rows)?;
        sheet.fact(format!("the count of FLOPs in {name}"), cost.flops as u64);
        sheet.fact(format!("the count of bytes in {name}"), cost.bytes as u64);
        sheet.fact(format!("the intensity of {name}"), cost.intensity());
    }
    for intensity in [1.0, 10.0] {
        let name =
            format!("the roof of 1e11 FLOP/s and 2e10 bytes/s at an intensity of {intensity}");
        sheet.fact(name, machine.attainable(intensity));
    }
    Ok(())
}

pub fn draw(request: &Request, sheet: &mut Sheet, timings: &mut Option<Timings>) -> Result<()> {
    let rows = 1 << request.number("doublings", 0..=5)?;
    if sheet.is_for_facts {
        return facts(sheet, rows);
    }
    let Timings {
        inputs,
        seconds,
        last_rows,
    } = timings.get_or_insert_with(|| Timings {
        inputs: Inputs::new(SIDE),
        seconds: BTreeMap::new(),
        last_rows: 0,
    });
    if request.text("action") == "reset" {
        seconds.clear();
    }
    let key =
        |(name, _, follows): (&'static str, &str, bool)| (name, if follows { rows } else { 0 });
    let keys = ROOFS
        .map(|name| (name, 0))
        .into_iter()
        .chain(KERNELS.map(key));
    let tries = |key: &_| seconds.get(key).map_or(0, |it: &(usize, f64)| it.0);
    let due = keys.min_by_key(tries).filter(|key| tries(key) < TRIES);
    // One timing for each answer, and none for the first on a new setting, keeps the slider quick.
    if let Some(key) = due.filter(|_| std::mem::replace(last_rows, rows) == rows) {
        let (tries, least) = seconds.entry(key).or_insert((0, f64::INFINITY));
        (*tries, *least) = (*tries + 1, least.min(inputs.time(key.0, rows)));
    }
    sheet.again = due.is_some();
    let [Some((_, product)), Some((_, copy))] = ROOFS.map(|name| seconds.get(&(name, 0))) else {
        sheet.note("Measuring this machine.");
        return Ok(());
    };
    let machine = Machine {
        peak: 2.0 * (6.0 * FEW as f64).powi(3) / product,
        bandwidth: (2 * SIDE * SIDE * F32) as f64 / copy,
    };
    let ridge = machine.peak / machine.bandwidth;
    sheet.note(format!(
        "{} This machine multiplies at {} GFLOP/s and copies at {} GB/s, so its ridge is at {} FLOPs a byte.",
        if sheet.again { "Measuring." } else { "Done." },
        brief(machine.peak / 1e9),
        brief(machine.bandwidth / 1e9),
        brief(ridge)
    ));
    let roof = [0.05, ridge, ridge.max(50.0)].map(|x| (x, machine.attainable(x) / 1e9));
    let mut chart = Chart::new("", "FLOPs a byte", "GFLOP/s").line("", roof);
    let mut table = vec![row![
        "Kernel",
        "Task",
        "FLOPs a byte",
        "GFLOP/s",
        "Of the roof"
    ]];
    for kernel @ (name, task, _) in KERNELS {
        let cost = cost(name, rows)?;
        let intensity = cost.intensity();
        let mut row = row![name, task, brief(intensity)];
        if let Some((_, seconds)) = seconds.get(&key(kernel)) {
            let speed = cost.flops as f64 / seconds;
            let share = percent(speed / machine.attainable(intensity));
            row.extend([brief(speed / 1e9), share]);
            chart = chart.mark(name, (intensity, speed / 1e9));
        }
        table.push(row);
    }
    sheet.picture("The roofline", chart.size(400, 340).log_x().log_y().draw());
    sheet.table("Your kernels", table);
    sheet.note(format!(
        "A product is [{rows}, {SIDE}] by [{SIDE}, {SIDE}]. The roof is for all cores, and blocked and naive zip use one. \
         It comes from gemm and from a copy of 16 MiB, so a kernel that only reads, or whose data stays in a cache, may pass it."
    ));
    Ok(())
}
