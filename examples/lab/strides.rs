//! A view that is permuted, sliced and broadcast, and where each of its cells lies in storage.

use anyhow::{Context, Result};
use matchstick::tensor_data::{TensorData, broadcast_index, shape_broadcast, to_index};
use matchstick::viz;

use crate::request::{Request, can_be_drawn};
use crate::sheet::{Sheet, row};

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let shape = request.shape("shape")?;
    let mut view = TensorData::new((0..shape.iter().product()).collect::<Vec<usize>>(), shape)?;
    let mut stages = vec![row!["", "Shape", "Strides", "Offset"]];
    let mut note = |sheet: &mut Sheet, stage: &str, view: &TensorData<usize>| {
        let [shape, strides] = [view.shape(), view.strides()].map(|list| format!("{list:?}"));
        let layout = format!(
            "{shape} with strides {strides} and offset {}",
            view.offset()
        );
        sheet.fact(format!("the {} view", stage.to_lowercase()), layout);
        stages.push(row![stage, shape, strides, view.offset()]);
    };
    note(sheet, "New", &view);
    if request.is_set("permute") {
        let order = request.numbers("permute")?;
        view = view.permute(&order).context("permute")?;
        note(sheet, "Permuted", &view);
    }
    if request.is_set("slice") {
        let slices = request.slices("slice", view.shape())?;
        for (axis, (range, step)) in slices.into_iter().enumerate() {
            view = view.slice(axis, range, step).context("slice")?;
        }
        note(sheet, "Sliced", &view);
    }
    let unstretched = request.is_set("broadcast").then(|| view.shape().to_vec());
    if let Some(own) = &unstretched {
        let both = shape_broadcast(own, &request.shape("broadcast")?).context("broadcast")?;
        sheet.fact("the broadcast shape", &both);
        can_be_drawn("broadcast", &both)?;
        view = view.expand(&both).context("broadcast")?;
        note(sheet, "Broadcast", &view);
    }

    let index_of = |cell: usize| {
        let mut index = vec![0; view.dims()];
        to_index(cell, view.shape(), &mut index);
        index
    };
    let source_of = |index: &[usize]| {
        let shape = unstretched.as_ref()?;
        let mut source = vec![0; shape.len()];
        broadcast_index(index, shape, &mut source);
        Some(source)
    };
    for cell in 0..view.size() {
        let index = index_of(cell);
        sheet.fact(format!("the index of cell {cell}"), &index);
        sheet.fact(format!("the position of {index:?}"), view.index(&index)?);
        sheet.fact(
            format!("the cell that {index:?} repeats"),
            source_of(&index),
        );
    }

    let cell = sheet.limit("cell", request.number("cell", 0..=1000)?, view.size() - 1);
    let index = index_of(cell);
    let (mut terms, mut expected) = (view.offset().to_string(), view.offset());
    for (i, stride) in index.iter().zip(view.strides()) {
        terms += &format!(" + {i} × {stride}");
        expected += i * stride;
    }
    match view.index(&index)? {
        found if found == expected => sheet.note(format!(
            "Cell {cell} is {index:?}, at position {terms} = {found}."
        )),
        found => sheet.warning(format!(
            "index_to_position puts {index:?} at {found}, but it is at {terms} = {expected}."
        )),
    }
    if let Some((source, shape)) = source_of(&index).zip(unstretched) {
        sheet.note(format!(
            "By broadcast_index, it repeats {source:?} of the {shape:?} view."
        ));
    }
    let picture = viz::strides(&view, Some(&index));
    sheet.pointable("The view, above its storage", picture, "cell", view.size());
    sheet.table("How it was made", stages);
    Ok(())
}
