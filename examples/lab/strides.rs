//! A view that is permuted, sliced and broadcast, and where each of its cells lies in storage.

use anyhow::{Context, Result};
use matchstick::tensor_data::TensorData;
use matchstick::viz;

use crate::request::Request;
use crate::sheet::{Sheet, row};

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let shape = request.shape("shape")?;
    let mut view = TensorData::new((0..shape.iter().product()).collect::<Vec<usize>>(), shape)?;
    let mut stages = vec![row!["", "Shape", "Strides", "Offset"]];
    let mut note = |stage: &str, view: &TensorData<usize>| {
        let [shape, strides] = [view.shape(), view.strides()].map(|list| format!("{list:?}"));
        stages.push(row![stage, shape, strides, view.offset()]);
    };
    note("New", &view);
    let is_set = |name| !request.text(name).trim().is_empty();
    if is_set("permute") {
        view = view
            .permute(&request.numbers("permute")?)
            .context("permute")?;
        note("Permuted", &view);
    }
    if is_set("slice") {
        for (axis, (range, step)) in request
            .slices("slice", view.shape())?
            .into_iter()
            .enumerate()
        {
            view = view.slice(axis, range, step).context("slice")?;
        }
        note("Sliced", &view);
    }
    if is_set("broadcast") {
        view = view
            .expand(&request.shape("broadcast")?)
            .context("broadcast")?;
        note("Broadcast", &view);
    }

    let wanted = request.number("cell", 0..=1000)?;
    let cell = sheet.limit("cell", wanted, view.size().saturating_sub(1));
    let index = view.indices().nth(cell).context("the view has no cells")?;
    let terms = index.iter().zip(view.strides());
    let terms: String = terms
        .map(|(i, stride)| format!(" + {i} × {stride}"))
        .collect();
    sheet.note(format!(
        "The library finds {index:?} at position {}. It should be {}{terms}.",
        view.index(&index)?,
        view.offset()
    ));
    let picture = viz::strides(&view, Some(&index));
    sheet.pointable("The view, above its storage", picture, "cell", view.size());
    sheet.table("How it was made", stages);
    Ok(())
}
