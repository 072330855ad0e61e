//! A model as an outline.

use super::Svg;
use super::canvas::{Canvas, text_width};
use super::labels::shorten;
use crate::module::{Id, Module, ParameterValue};

const MAX_ROWS: usize = 100;
const INDENT: f64 = 30.0;
const ROW_HEIGHT: f64 = 30.0;

struct TreeLine {
    name: String,
    depth: usize,
    parent: usize,
    parameter: Option<Id>,
}

/// `module`, called `name`, above its own parameters and its children.
///
/// Beside each parameter is the path under which [`Module::named_parameters`] lists it, and whether
/// it is tied. The limit is 100 modules and parameters in all.
pub fn module_tree<T: ParameterValue>(name: &str, module: &dyn Module<T>) -> Svg {
    let mut rows = Vec::new();
    outline(&mut rows, name, module, 0, 0);
    if rows.len() > MAX_ROWS {
        return Svg::refusal(format!(
            "the model has more than {MAX_ROWS} modules and parameters"
        ));
    }
    let corner = |number: usize| {
        [
            rows[number].depth as f64 * INDENT,
            number as f64 * ROW_HEIGHT,
        ]
    };
    let is_tied = |id| rows.iter().filter(|row| row.parameter == Some(id)).count() > 1;

    let mut canvas = Canvas::default();
    for (number, row) in rows.iter().enumerate() {
        let ([x, y], name) = (corner(number), shorten(&row.name, 40));
        if number > 0 {
            let [left, top] = corner(row.parent);
            let stem = left + 12.0;
            canvas.line(
                &[[stem, top + 24.0], [stem, y + 12.0], [x, y + 12.0]],
                "grey",
            );
        }
        let (shape, font) = match row.parameter {
            None => ("box grey", "middle bold"),
            Some(id) if is_tied(id) => ("box c1 thick", "middle"),
            Some(_) => ("box c0", "middle"),
        };
        let width = 1.1 * text_width(&name) + 20.0;
        canvas.rect([x, y], [width, 24.0], shape);
        canvas.text([x + width / 2.0, y + 12.0], font, &name);
    }
    let left = canvas.size()[0] + 24.0;
    for (path, parameter) in module.named_parameters() {
        let tie = if is_tied(parameter.id()) {
            " (tied)"
        } else {
            ""
        };
        for number in (0..rows.len()).filter(|&i| rows[i].parameter == Some(parameter.id())) {
            canvas.text(
                [left, corner(number)[1] + 12.0],
                "grey",
                &format!("{path}{tie}"),
            );
        }
    }
    canvas.finish(format!("The modules and parameters of {name}"))
}

fn outline<T: ParameterValue>(
    rows: &mut Vec<TreeLine>,
    name: &str,
    module: &dyn Module<T>,
    depth: usize,
    parent: usize,
) {
    let here = rows.len();
    if here > MAX_ROWS {
        return;
    }
    rows.push(TreeLine {
        name: name.to_owned(),
        depth,
        parent,
        parameter: None,
    });
    rows.extend(
        module
            .own_parameters()
            .into_iter()
            .map(|(name, parameter)| TreeLine {
                name,
                depth: depth + 1,
                parent: here,
                parameter: Some(parameter.id()),
            }),
    );
    for (name, child) in module.children() {
        outline(rows, &name, child, depth + 1, here);
    }
}
