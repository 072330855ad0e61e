//! The chunks under a slice, and blocks on a grid of devices with the traffic between them.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use matchstick::grid::{
    ArrayGrid, BlockArray, BlockLayout, DeviceGrid, GridError, Placement, on_threads,
};
use matchstick::prelude::*;
use matchstick::store::chunks::{chunk_region, overlaps};
use matchstick::tensor_data::TensorData;
use matchstick::viz;

use crate::request::Request;
use crate::sheet::{Sheet, row};
use crate::traffic::Metered;

const MOST_RANKS: usize = 6;

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let (shape, sides) = (request.shape("shape")?, request.numbers("block")?);
    ensure!(
        shape.len() == 2 && sides.len() == 2 && !sides.contains(&0),
        "the shape and the block must each be two numbers, such as 4, 6"
    );
    match request.text("view") {
        "chunks" => chunks(request, sheet, &shape, &sides),
        "devices" => devices(request, sheet, &shape, &sides),
        other => bail!("there is no view {other:?}"),
    }
}

fn chunks(request: &Request, sheet: &mut Sheet, shape: &[usize], sides: &[usize]) -> Result<()> {
    let (slice, steps): (Vec<_>, Vec<_>) = request.slices("slice", shape)?.into_iter().unzip();
    ensure!(steps == [1, 1], "slice: here the step must be 1");
    let touched = overlaps(sides, &slice);
    let region = |chunk: &[usize]| chunk_region(shape, sides, chunk);
    let regions: Vec<_> = touched.iter().map(|part| region(&part.chunk)).collect();
    let size = |region: &Vec<Range<usize>>| region.iter().map(Range::len).product::<usize>();
    sheet.note(format!(
        "Chunks touched: {}. Elements unpacked: {}, to return {}.",
        touched.len(),
        regions.iter().map(size).sum::<usize>(),
        size(&slice)
    ));
    let holds = |region: &[Range<usize>], index: &[usize]| {
        region.iter().zip(index).all(|(range, i)| range.contains(i))
    };
    let holder = |index: &[usize]| regions.iter().position(|region| holds(region, index));
    let array = TensorData::new((0..shape[0] * shape[1]).collect(), shape)?;
    let asked = viz::grid(&array, |index| {
        holder(index).filter(|_| holds(&slice, index))
    });
    sheet.picture("The slice", asked);
    sheet.picture("The chunks that it unpacks", viz::grid(&array, holder));
    let mut rows = vec![row!["Chunk", "In the chunk", "In the slice"]];
    for part in touched {
        let [a, b] = [part.in_chunk, part.in_slice].map(|region| format!("{region:?}"));
        rows.push(row![format!("{:?}", part.chunk), a, b]);
    }
    sheet.table("What is copied", rows);
    Ok(())
}

type Operation = for<'a> fn(&BlockArray<'a>) -> Result<BlockArray<'a>, GridError>;

fn devices(request: &Request, sheet: &mut Sheet, shape: &[usize], sides: &[usize]) -> Result<()> {
    let arrangement = request.numbers("devices")?;
    let ranks: usize = arrangement.iter().product();
    ensure!(
        (1..=MOST_RANKS).contains(&ranks),
        "devices: there must be from 1 to {MOST_RANKS}, not {ranks}"
    );
    let rule = request.text("placement");
    let placement = [Placement::Cyclic, Placement::Packed]
        .into_iter()
        .find(|it| it.to_string() == rule);
    let placement = placement.with_context(|| format!("there is no placement {rule:?}"))?;
    let operation: Operation = match request.text("operation") {
        "a + a" => |a| a.zip(a, |x, y| x + y),
        "sum(0)" => |a| a.sum(0),
        "sum(1)" => |a| a.sum(1),
        "transpose" => |a| a.transpose(0, 1),
        "a × transpose" => |a| a.matmul(&a.transpose(0, 1)?),
        other => bail!("there is no operation {other:?}"),
    };
    let grid = ArrayGrid::new(shape, sides, DType::F32)?;
    let layout = BlockLayout::new(grid, DeviceGrid::local(arrangement, placement)?)?;
    sheet.picture("Who holds each block", viz::placement(&layout));
    let outcome = on_threads(ranks, |world| {
        let metered = Metered::new(world);
        let ones = |slices: &[Range<usize>]| Tensor::ones([slices[0].len(), slices[1].len()]);
        let result = operation(&BlockArray::from_fn(&metered, &layout, ones)?)?;
        Ok((result.layout().clone(), metered.bytes_to_each()))
    });
    // The settings are sound, so this is a fault in some task, and a panic has the tool find which.
    let outcome = outcome.unwrap_or_else(|error| panic!("{error}"));
    sheet.picture(
        "And each block of the result",
        viz::placement(&outcome[0].0),
    );

    let total: usize = outcome.iter().flat_map(|(_, sent)| sent).sum();
    let loads = layout.devices().loads(layout.grid());
    let mut rows = vec![row!["Rank", "Holds"]];
    for (rank, (_, sent)) in outcome.iter().enumerate() {
        rows[0].push(format!("Sends to {rank}"));
        rows.push(row![rank, loads[rank]]);
        rows[rank + 1].extend(sent.iter().map(usize::to_string));
    }
    sheet.table(&format!("The traffic: {total} bytes in all"), rows);
    Ok(())
}
