//! One measurement of work that is shared among ranks. `parallel.py` runs them all.
//!
//! Rank 0 prints one line of JSON. The ranks are threads, unless `mpirun` started this.

use std::time::Instant;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use matchstick::grid::{
    ArrayGrid, BlockArray, BlockLayout, Communicator, DataParallel, DeviceGrid, Placement,
    RankError, on_mpi, on_threads, shard, under_mpi,
};
use matchstick::models::{Gpt, GptConfig, LeNet};
use matchstick::prelude::*;
use serde_json::{Value, json};

#[derive(Parser)]
struct Options {
    #[arg(value_enum, default_value_t = Workload::Lenet)]
    workload: Workload,
    /// How many ranks to run on threads
    #[arg(long, default_value_t = 2)]
    ranks: usize,
    /// How many samples a step has, over all ranks
    #[arg(long, default_value_t = 64)]
    batch: usize,
    /// How many steps are timed
    #[arg(long, default_value_t = 50)]
    steps: usize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// A step of SGD on LeNet
    Lenet,
    /// A step of SGD on the small GPT
    Gpt,
    /// The peak memory of a process, on Linux, in a product of two [4096, 4096] block arrays
    Product,
    /// The latency and bandwidth between two ranks
    Wire,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let work = |world: &dyn Communicator| {
        let result = measure(world, &options)?;
        if world.rank() == 0 {
            println!("{result}");
        }
        Ok(())
    };
    match under_mpi() {
        true => on_mpi(work)?,
        false => drop(on_threads(options.ranks, work)?),
    }
    Ok(())
}

fn measure(world: &dyn Communicator, options: &Options) -> Result<Value, RankError> {
    let mine = shard(options.batch, world.rank(), world.ranks()).len();
    match options.workload {
        Workload::Lenet => {
            let (model, images) = (
                LeNet::new([1, 28, 28], 10),
                Tensor::randn([mine, 1, 28, 28]),
            );
            let labels = Tensor::randint(0..10, [mine]);
            let loss = || cross_entropy(&model.forward(&images), &labels);
            train(world, &model, mine, &loss, options.steps)
        }
        Workload::Gpt => {
            let model = Gpt::new(GptConfig::small(65));
            let text = Tensor::randint(0..65, [mine, 65]);
            train(world, &model, mine, &|| model.loss(&text), options.steps)
        }
        Workload::Product => product(world),
        Workload::Wire => wire(world),
    }
}

/// The median time of `step`, in seconds, after a fifth as many runs that are not timed.
fn median_seconds(
    steps: usize,
    mut step: impl FnMut() -> Result<(), RankError>,
) -> Result<f64, RankError> {
    let mut times = Vec::new();
    for _ in 0..=steps + steps / 5 {
        let start = Instant::now();
        step()?;
        times.push(start.elapsed().as_secs_f64());
    }
    let timed = &mut times[steps / 5..];
    timed.sort_by(f64::total_cmp);
    Ok(timed[steps / 2])
}

fn train(
    world: &dyn Communicator,
    model: &dyn Module<Tensor>,
    samples: usize,
    loss: &dyn Fn() -> Tensor,
    steps: usize,
) -> Result<Value, RankError> {
    let parallel = DataParallel::new(world, model)?;
    let mut optimizer = Sgd::new(model.parameters(), 0.01);
    let seconds = median_seconds(steps, || {
        // One rank is the baseline, so it is spared the cost of the wrapper.
        optimizer.step(&match world.ranks() {
            1 => loss().backward(),
            _ => parallel.backward(samples, loss)?.1,
        });
        Ok(())
    })?;
    let numbers: usize = model.parameters().iter().map(|p| p.value().size()).sum();
    Ok(json!({ "seconds": seconds, "gradient_bytes": 4 * numbers }))
}

fn product(world: &dyn Communicator) -> Result<Value, RankError> {
    let columns = if world.ranks().is_multiple_of(4) {
        2
    } else {
        1
    };
    let devices = DeviceGrid::local([world.ranks() / columns, columns], Placement::Cyclic)?;
    let grid = ArrayGrid::new([4096, 4096], [256, 256], DType::F32)?;
    let layout = BlockLayout::new(grid, devices)?;
    let random = || BlockArray::from_fn(world, &layout, |_| Tensor::rand([256, 256]));
    random()?.matmul(&random()?)?;

    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib: f64 = (peak
        .ok_or("no peak is given")?
        .trim_matches([' ', '\t', 'k', 'B']))
    .parse()?;
    let peaks = matchstick::grid::all_gather(world, &Tensor::full([1], kib / 1024.0))?;
    Ok(json!({ "peak_mib": peaks.amax(0).item() }))
}

fn wire(world: &dyn Communicator) -> Result<Value, RankError> {
    const LONG: usize = 1 << 18;
    let (next, previous) = (world.rank() + 1, world.rank() + world.ranks() - 1);
    let hop = |length: usize, steps| {
        let message = Tensor::rand([length]);
        median_seconds(steps, || {
            world.send_receive(next % world.ranks(), &message, previous % world.ranks())?;
            Ok(())
        })
    };
    let (latency, long) = (hop(1, 10_000)?, hop(LONG, 500)?);
    Ok(json!({ "latency": latency, "bandwidth": (4 * LONG) as f64 / (long - latency) }))
}
