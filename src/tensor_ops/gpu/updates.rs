//! An optimiser's updates, several of which share a dispatch.
//!
//! Most parameters are too small to keep a GPU busy. So an update waits, with its arrays, until its
//! thread has a full set, or until some thread needs its results.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};

use super::array::{GpuArray, run_now};
use super::bounds::Interval;
use super::{QUEUE, with_queue};
use crate::tensor_ops::DType;
use crate::tensor_ops::wgsl::{GROUP, Launch, Program};

const MOST_UPDATES: usize = 8;
/// An update of this many elements is worth a dispatch, and should not keep its inputs alive.
const LARGE: usize = 1 << 20;

/// A function of up to four contiguous arrays and eight numbers, with up to three results.
pub(super) struct Rule {
    name: &'static str,
    text: &'static str,
    outputs: usize,
    /// The rest of its kernel, for each number of updates.
    kernels: [OnceLock<String>; MOST_UPDATES],
}

pub(super) static ADAM: Rule = Rule::new("adam", include_str!("kernels/adam.wgsl"), 3);
pub(super) static ADD_SCALED: Rule =
    Rule::new("add_scaled", include_str!("kernels/add_scaled.wgsl"), 1);

struct Update {
    rule: &'static Rule,
    numbers: [f64; 8],
    outputs: Vec<GpuArray>,
    inputs: Vec<GpuArray>,
}

/// The updates of one thread all have one rule, and none reads another's results.
fn waiting() -> MutexGuard<'static, HashMap<ThreadId, Vec<Update>>> {
    static WAITING: LazyLock<Mutex<HashMap<ThreadId, Vec<Update>>>> = LazyLock::new(Mutex::default);
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs any updates whose results are among `arrays`.
pub(super) fn finish(arrays: &[&GpuArray]) {
    let is_wanted = |out: &GpuArray| arrays.iter().any(|x| Arc::ptr_eq(&x.memory, &out.memory));
    for updates in waiting().values_mut() {
        if updates.iter().flat_map(|it| &it.outputs).any(is_wanted) {
            dispatch(std::mem::take(updates));
        }
    }
}

/// Runs the calling thread's updates.
pub(super) fn finish_own() {
    let mut waiting = waiting();
    dispatch(waiting.remove(&thread::current().id()).unwrap_or_default());
}

impl Rule {
    const fn new(name: &'static str, text: &'static str, outputs: usize) -> Self {
        Self {
            name,
            text,
            outputs,
            kernels: [const { OnceLock::new() }; MOST_UPDATES],
        }
    }

    pub fn apply(&'static self, numbers: [f64; 8], inputs: &[&GpuArray]) -> Vec<GpuArray> {
        finish(inputs);
        let blank = |_| GpuArray::blank(inputs[0].shape(), DType::F32, Interval::UNUSED);
        let update = Update {
            rule: self,
            numbers,
            outputs: (0..self.outputs).map(blank).collect(),
            inputs: inputs.iter().map(|x| x.contiguous()).collect(),
        };
        let buffers = with_queue(|queue| Ok(queue.connection.most_buffers()));
        let most = (buffers / (self.outputs + inputs.len())).min(MOST_UPDATES);
        let (results, mut waiting) = (update.outputs.clone(), waiting());
        // What nobody can read any more need not run. It may be that of a thread that has ended.
        let is_held = |out: &GpuArray| Arc::strong_count(&out.memory) > 1;
        waiting.retain(|_, updates| updates.iter().flat_map(|it| &it.outputs).any(is_held));
        let own = waiting.entry(thread::current().id()).or_default();
        if own.first().is_some_and(|it| it.rule.name != self.name) {
            dispatch(std::mem::take(own));
        }
        own.push(update);
        if own.len() >= most || inputs[0].size() >= LARGE {
            dispatch(std::mem::take(own));
        }
        results
    }
}

fn dispatch(updates: Vec<Update>) {
    let Some(Update { rule, inputs, .. }) = updates.first() else {
        return;
    };
    let count = updates.len();
    let rest = rule.kernels[count - 1].get_or_init(|| kernel(count, rule.outputs, inputs.len()));
    let program = Program::new(rule.name, [rule.text, rest]);
    let mut launch = Launch::new(program, 0, inputs[0].size(), []);
    for update in &updates {
        let (size, first) = (update.inputs[0].size(), launch.groups);
        let offset = |i: usize| update.inputs.get(i).map_or(0, |x| x.layout.offset());
        launch = (launch.and(update.numbers.map(|x| (x as f32).to_bits())))
            .counting([0, 1, 2, 3].map(offset))
            .counting([first, size, 0, 0]);
        launch.groups += size.div_ceil(GROUP);
    }
    let outputs = Vec::from_iter(updates.iter().flat_map(|it| &it.outputs));
    let inputs = Vec::from_iter(updates.iter().flat_map(|it| &it.inputs));
    // The results have been handed out already, so nothing may read them if this fails.
    let failure = scopeguard::guard((), |()| {
        if let Ok(queue) = &*QUEUE {
            queue
                .connection
                .lose("an optimiser's step could not be run");
        }
    });
    run_now(launch, &outputs, &inputs);
    scopeguard::ScopeGuard::into_inner(failure);
}

/// A kernel for so many `updates`. WGSL has no array of buffers, so each is written out.
fn kernel(updates: usize, outputs: usize, inputs: usize) -> String {
    let mut text = format!(
        "struct Update {{ some: vec4<f32>, more: vec4<f32>, offsets: vec4<u32>, first_group: u32, count: u32 }}\n\
         struct Sizes {{ updates: array<Update, {updates}> }}\n"
    );
    let written = (0..updates * outputs).map(|n| ("read_write", format!("out{n}")));
    let read = (0..updates * inputs).map(|n| ("read", format!("x{n}")));
    for (binding, (access, name)) in (2..).zip(written.chain(read)) {
        text +=
            &format!("@group(0) @binding({binding}) var<storage, {access}> {name}: array<f32>;\n");
    }
    text += "@compute @workgroup_size(GROUP)\n\
        fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {\n";
    for number in 0..updates {
        let read = |n: usize| match n < inputs {
            true => format!("x{}[own.offsets[{n}] + i]", number * inputs + n),
            false => "0.0".into(),
        };
        let write = |n| format!("out{}[i] = results[{n}];\n", number * outputs + n);
        // For the workgroups of an earlier update, `i` wraps around to a huge number.
        text += &format!(
            "{{\nlet own = sizes.updates[{number}];\n\
             let i = (group_number(group) - own.first_group) * GROUP + thread;\n\
             if i < own.count {{\nlet results = update(own.some, own.more, vec4({}));\n{}}}\n}}\n",
            [0, 1, 2, 3].map(read).join(", "),
            String::from_iter((0..outputs).map(write)),
        );
    }
    text + "}\n"
}
