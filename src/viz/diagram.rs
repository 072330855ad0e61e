//! Boxes, and arrows from each box's inputs.

use super::Svg;
use super::canvas::{Canvas, Pixel};

const MAX_NODES: usize = 100;
const WIDTH: f64 = 84.0;
const GAP: f64 = 34.0;

/// One box of a [`diagram`].
#[derive(Clone, Debug)]
pub struct Node {
    /// Its first line.
    pub heading: String,
    /// Its second line.
    pub value: String,
    /// A third line, in small type.
    pub gradient: Option<String>,
    /// The positions of its inputs, each of which is later than its own.
    pub inputs: Vec<usize>,
    /// Whether it stands out.
    pub is_current: bool,
}

/// `nodes` from left to right. The first is the output, which all the others lead to.
pub fn diagram(nodes: &[Node]) -> Svg {
    if !(1..=MAX_NODES).contains(&nodes.len()) {
        return Svg::refusal(format!(
            "the graph has {} nodes, and the limit is {MAX_NODES}",
            nodes.len()
        ));
    }
    // A node stands as many columns from the output as its longest path there is long.
    let mut depths = vec![0; nodes.len()];
    for (number, node) in nodes.iter().enumerate() {
        for &input in &node.inputs {
            depths[input] = depths[input].max(depths[number] + 1);
        }
    }
    let columns = columns(nodes, &depths);

    let height = if nodes[0].gradient.is_some() {
        60.0
    } else {
        44.0
    };
    let tallest = columns.iter().map(Vec::len).max().unwrap_or(1);
    let left_middle = |depth: usize, number: usize| -> Pixel {
        let above = columns[depth].iter().take_while(|&&other| other != number);
        let row = above.count() as f64 + (tallest - columns[depth].len()) as f64 / 2.0;
        let x = (columns.len() - 1 - depth) as f64 * (WIDTH + GAP);
        [x, row * (height + 18.0) + height / 2.0]
    };
    let mut canvas = Canvas::default();
    for (depth, column) in columns.iter().enumerate() {
        for &number in column {
            let [x, y] = left_middle(depth, number);
            let leaving = |&input: &usize| [x - GAP, left_middle(depth + 1, input)[1]];
            if depths[number] != depth {
                canvas.curve(leaving(&number), [x, y], "grey");
                canvas.line(&[[x, y], [x + WIDTH, y]], "grey");
                continue;
            }
            let mut starts: Vec<Pixel> = nodes[number].inputs.iter().map(leaving).collect();
            starts.sort_by(|a, b| a[1].total_cmp(&b[1]));
            for (port, &start) in starts.iter().enumerate() {
                let y = y + 18.0 * (port as f64 - (starts.len() - 1) as f64 / 2.0);
                canvas.curve(start, [x - 7.0, y], "grey");
                canvas.arrowhead([x, y], [1.0, 0.0], "grey");
            }
            draw_box(&mut canvas, &nodes[number], [x, y - height / 2.0], height);
        }
    }
    let result = &nodes[0].value;
    canvas.finish(format!(
        "The graph of a computation whose result is {result}"
    ))
}

fn draw_box(canvas: &mut Canvas, node: &Node, [left, top]: Pixel, height: f64) {
    let class = match () {
        () if node.is_current => "box c1 thick",
        () if node.inputs.is_empty() => "box c0",
        () => "box grey",
    };
    canvas.rect([left, top], [WIDTH, height], class);
    let size = match node.heading.chars().count() {
        ..=9 => "bold",
        _ => "small",
    };
    let centre = left + WIDTH / 2.0;
    canvas.text(
        [centre, top + 13.0],
        &format!("middle {size}"),
        &node.heading,
    );
    canvas.text([centre, top + 31.0], "middle", &node.value);
    if let Some(gradient) = &node.gradient {
        canvas.text([centre, top + 48.0], "middle small", gradient);
    }
}

/// What each column holds, from the output's back. A node also holds a place in each column that
/// its edges cross, so that they pass between the boxes.
fn columns(nodes: &[Node], depths: &[usize]) -> Vec<Vec<usize>> {
    let (mut columns, mut column) = (Vec::new(), vec![0]);
    while !column.is_empty() {
        let mut next = Vec::new();
        for number in &column {
            let sources = match depths[*number] == columns.len() {
                true => &nodes[*number].inputs[..],
                false => std::slice::from_ref(number),
            };
            for source in sources {
                if !next.contains(source) {
                    next.push(*source);
                }
            }
        }
        columns.push(std::mem::replace(&mut column, next));
    }
    columns
}
