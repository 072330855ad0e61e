//! The chunks under a slice, and blocks on a grid of devices with the traffic between them.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use matchstick::grid::{
    ArrayGrid, BlockArray, BlockLayout, DeviceGrid, GridError, Placement, on_threads,
};
use matchstick::prelude::*;
use matchstick::store::chunks::{chunk_counts, chunk_region, overlaps};
use matchstick::viz;

use crate::request::Request;
use crate::sheet::{Cell, Sheet, row};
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
    let counts = chunk_counts(shape, sides);
    sheet.fact("the count of chunks along each axis", &counts);
    let all = (0..counts[0]).flat_map(|i| (0..counts[1]).map(move |j| vec![i, j]));
    let all = Vec::from_iter(all.map(|chunk| (chunk_region(shape, sides, &chunk), chunk)));
    for (region, chunk) in &all {
        sheet.fact(
            format!("the region of chunk {chunk:?}"),
            format!("{region:?}"),
        );
    }
    let copies = touched.iter().map(|it| {
        format!(
            "{:?} of chunk {:?} to {:?}",
            it.in_chunk, it.chunk, it.in_slice
        )
    });
    sheet.facts("the overlaps", &Vec::from_iter(copies));

    let is_touched = |chunk: &[usize]| touched.iter().any(|part| part.chunk == chunk);
    let size = |region: &[Range<usize>]| region.iter().map(Range::len).product::<usize>();
    let unpacked = all.iter().filter(|it| is_touched(&it.1));
    sheet.note(format!(
        "Chunks touched: {} of {}. Elements unpacked: {}, to return {}.",
        touched.len(),
        all.len(),
        unpacked.map(|it| size(&it.0)).sum::<usize>(),
        size(&slice)
    ));
    let cell = |index: [usize; 2]| {
        let holds = |region: &[Range<usize>]| region.iter().zip(&index).all(|(r, i)| r.contains(i));
        let Some((number, (region, chunk))) = all.iter().enumerate().find(|it| holds(&it.1.0))
        else {
            let detail = format!("{index:?} is in no chunk");
            return Cell {
                text: "?".into(),
                look: "race".into(),
                detail,
            };
        };
        let (look, use_) = match is_touched(chunk) {
            true if holds(&slice) => ("blue strong", "is returned"),
            true => ("blue", "is unpacked for nothing"),
            false => ("", "is left packed"),
        };
        let edge = |axis: usize, name| {
            if region[axis].start == index[axis] {
                name
            } else {
                ""
            }
        };
        Cell {
            text: number.to_string(),
            look: format!("{look} {} {}", edge(0, "top"), edge(1, "left")),
            detail: format!("{index:?}, in chunk {chunk:?}, {use_}"),
        }
    };
    let cells = (0..shape[0] * shape[1]).map(|n| cell([n / shape[1], n % shape[1]]));
    let title = "Each element's chunk. The slice is solid.";
    sheet.cells(title, shape[1], cells.collect());
    let mut rows = vec![row!["Chunk", "Its index", "In the chunk", "In the slice"]];
    for part in touched {
        let [a, b] = [part.in_chunk, part.in_slice].map(|region| format!("{region:?}"));
        let number = part.chunk[0] * counts[1] + part.chunk[1];
        rows.push(row![number, format!("{:?}", part.chunk), a, b]);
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
    let counting = Tensor::from_vec(
        Vec::from_iter((0..shape[0] * shape[1]).map(|i| i as f32)),
        shape,
    );
    let part = |slices: &[Range<usize>]| {
        let rows = counting.narrow(0, slices[0].start, slices[0].len());
        rows.narrow(1, slices[1].start, slices[1].len())
    };
    let outcome = on_threads(ranks, |world| {
        let metered = Metered::new(world);
        let result = operation(&BlockArray::from_fn(&metered, &layout, part)?)?;
        Ok((
            result.layout().clone(),
            metered.bytes_to_each(),
            result.gather()?,
        ))
    });
    // The settings are sound, so this is a fault in some task, and a panic has the tool find which.
    let outcome = outcome.unwrap_or_else(|error| panic!("{error}"));
    sheet.picture(
        "And each block of the result",
        viz::placement(&outcome[0].0),
    );

    let total: usize = outcome.iter().flat_map(|(_, sent, _)| sent).sum();
    let loads = layout.devices().loads(layout.grid());
    sheet.facts("the bytes that the ranks hold", &loads);
    let owners = layout.grid().entries().map(|entry| layout.owner(&entry));
    sheet.facts("the blocks' ranks", &Vec::from_iter(owners));
    let mut rows = vec![row!["Rank", "Bytes held"]];
    for (rank, (_, sent, _)) in outcome.iter().enumerate() {
        rows[0].push(format!("Bytes to {rank}"));
        rows.push(row![rank, loads[rank]]);
        rows[rank + 1].extend(sent.iter().map(usize::to_string));
    }
    sheet.table(&format!("The traffic: {total} bytes in all"), rows);
    if let Some(result) = &outcome[0].2 {
        let elements = result.to_vec::<f64>();
        sheet.facts("the result", &elements[..elements.len().min(200)]);
        let title = "The result, where the array counts up from 0";
        sheet.picture(title, viz::grid(&result.to_data::<f64>(), |_| None));
    }
    Ok(())
}
