//! Runs each of the five small kernels in the checker, and draws which thread touched which cell.

use anyhow::{Result, ensure};
use matchstick::exercises::ladder::Rung;
use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Svg};

use crate::common::Common;

const RUNGS: [(Rung, &[usize]); 5] = [
    (Rung::Reverse, &[8]),
    (Rung::Differences, &[7]),
    (Rung::Transpose, &[3, 5]),
    (Rung::Neighbours, &[8]),
    (Rung::Total, &[13]),
];

pub fn run(common: &Common) -> Result<String> {
    let (mut faulty, mut reads, mut writes) = (Vec::new(), 0, 0);
    for (rung, shape) in RUNGS {
        let squares = (1..=shape.iter().product()).map(|i: usize| (i * i) as f32);
        let x = TensorData::new(squares.collect(), shape)?;
        println!("{}\n  x   = {:?}", rung.path(), x.storage());
        let run = match rung.run(&x) {
            Ok(run) => run,
            Err(fault) => {
                println!("{fault}\n");
                faulty.push(rung.path());
                continue;
            }
        };
        println!("  out = {:?}", run.output::<f32>("out"));
        println!("  reads of x, by thread: {:?}\n", run.reads("x"));
        reads += run.reads("x").iter().sum::<usize>();
        writes += run.writes("out").iter().sum::<usize>();
        let names = ["x"]
            .into_iter()
            .chain(workgroup_memory(rung))
            .chain(["out"]);
        let pictures = Svg::row(names.map(|name| ("", viz::accesses(&run, name))));
        common.save(&format!("ladder-{}", rung.name()), &pictures)?;
    }
    ensure!(faulty.is_empty(), "found a fault in {}", faulty.join(", "));
    Ok(format!("reads={reads} writes={writes}"))
}

/// The names that a rung gave to its workgroup variables.
fn workgroup_memory(rung: Rung) -> impl Iterator<Item = &'static str> {
    rung.source().lines().filter_map(|line| {
        let (name, _) = line
            .trim()
            .strip_prefix("var<workgroup>")?
            .split_once(':')?;
        Some(name.trim())
    })
}
