//! Which thread of a kernel touched which word.

use std::collections::BTreeMap;

use super::Svg;
use super::canvas::{Canvas, Pixel, text_width};
use super::labels::shorten;
use crate::kernel_check::{Access, MAX_TRACE, Run};

const MAX_WORDS: usize = 64;
const MAX_ROWS: usize = 128;
const PITCH: f64 = 20.0;
/// Room for the names of the threads.
const INSET: f64 = 76.0;

/// For each word, whether a thread read it and whether it wrote it.
type ThreadAccesses = Vec<[bool; 2]>;

/// How a run used a buffer or workgroup variable. There is a column for each word, and a row for
/// each thread that touched any between one barrier and the next. Threads go by their local index.
///
/// The limits are 64 words, 128 rows and 16,384 accesses.
///
/// ```
/// # use matchstick::{kernel_check::Kernel, viz};
/// let kernel = Kernel::parse(
///     "var<workgroup> tile: array<u32, 4>;
///      @compute @workgroup_size(4)
///      fn main(@builtin(local_invocation_index) i: u32) {
///          tile[i] = i;
///          workgroupBarrier();
///          let opposite = tile[3 - i];
///      }",
/// )?;
/// let picture = viz::accesses(&kernel.dispatch([1, 1, 1]).run()?, "tile");
/// assert!(picture.to_string().contains("After barrier 1"));
/// # Ok::<(), matchstick::kernel_check::Fault>(())
/// ```
pub fn accesses(run: &Run, name: &str) -> Svg {
    let Some((words, trace @ [_, ..])) = run.trace(name) else {
        return Svg::refusal(format!("no thread touched {name}"));
    };
    if words > MAX_WORDS {
        return Svg::refusal(format!("{name} has more than {MAX_WORDS} words"));
    }
    if trace.len() > MAX_TRACE {
        return Svg::refusal(format!("{name} was touched more than {MAX_TRACE} times"));
    }
    let mut rows: BTreeMap<[u32; 3], ThreadAccesses> = BTreeMap::new();
    for &Access {
        thread,
        barriers,
        word,
        write,
        ..
    } in trace
    {
        let key = [
            thread / run.workgroup_threads,
            barriers,
            thread % run.workgroup_threads,
        ];
        rows.entry(key).or_insert_with(|| vec![[false; 2]; words])[word][usize::from(write)] = true;
    }
    if rows.len() > MAX_ROWS {
        return Svg::refusal(format!("{name} needs more than {MAX_ROWS} rows"));
    }

    let mut canvas = Canvas::default();
    draw_header(&mut canvas, run, name, words);
    let several = rows.keys().any(|&[workgroup, ..]| workgroup > 0);
    let (mut section, mut y) = (None, canvas.size()[1] - PITCH / 2.0);
    for (&[workgroup, barriers, thread], row) in &rows {
        if section.replace([workgroup, barriers]) != Some([workgroup, barriers]) {
            let heading = heading(several.then_some(workgroup), barriers, run.barriers() > 0);
            if !heading.is_empty() {
                y += PITCH + 6.0;
                canvas.text([0.0, y], "small bold", &heading);
            }
        }
        y += PITCH;
        canvas.text([INSET - 8.0, y], "small end", &format!("thread {thread}"));
        for (word, &touched) in row.iter().enumerate() {
            draw_cell(&mut canvas, [column(word), y], touched);
        }
    }
    for (x, label, touched) in [
        (0.0, "read", [true, false]),
        (64.0, "written", [false, true]),
    ] {
        draw_cell(&mut canvas, [column(0) + x, y + 32.0], touched);
        canvas.text([column(0) + x + 14.0, y + 32.0], "small", label);
    }
    canvas.finish(format!("Which thread read and wrote each word of {name}"))
}

fn column(word: usize) -> f64 {
    INSET + (word as f64 + 0.5) * PITCH
}

fn heading(workgroup: Option<u32>, barriers: u32, any_barrier: bool) -> String {
    match (workgroup, barriers) {
        (None, 0) if any_barrier => "Before barrier 1".to_owned(),
        (None, 0) => String::new(),
        (None, _) => format!("After barrier {barriers}"),
        (Some(number), 0) if any_barrier => format!("Workgroup {number}, before barrier 1"),
        (Some(number), 0) => format!("Workgroup {number}"),
        (Some(number), _) => format!("Workgroup {number}, after barrier {barriers}"),
    }
}

/// Names the columns: by number for a plain array, and otherwise as the source would.
fn draw_header(canvas: &mut Canvas, run: &Run, name: &str, words: usize) {
    canvas.text([0.0, 8.0], "bold", name);
    let label = |word| shorten(&run.suffix(name, word).unwrap_or_default(), 16);
    let labels: Vec<_> = (0..words).map(label).collect();
    let plain = labels[0] == "[0]";
    let height = labels.iter().map(|it| text_width(it)).fold(0.0, f64::max);
    for (word, label) in labels.iter().enumerate() {
        if plain {
            canvas.text([column(word), 26.0], "small middle grey", &word.to_string());
        } else {
            canvas.upright_text([column(word) + 4.0, 18.0 + height / 2.0], label);
            canvas.reach([0.0, 20.0 + height]);
        }
    }
}

fn draw_cell(canvas: &mut Canvas, [x, y]: Pixel, [read, written]: [bool; 2]) {
    let (side, class) = (
        PITCH - 3.0,
        if written {
            "box thick c1"
        } else {
            "box ghost faint grey"
        },
    );
    canvas.rect([x - side / 2.0, y - side / 2.0], [side; 2], class);
    if read {
        canvas.markers(&[[x, y]], 0, "c0");
    }
}
