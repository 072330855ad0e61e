//! The kernels that the Kernels page can run, each with a small input.

use anyhow::{Result, bail};
use matchstick::exercises::ladder::Rung;
use matchstick::kernel_check::{Dispatch, Kernel};
use matchstick::tensor_data::{Layout, TensorData};
use matchstick::tensor_ops::wgsl::{self, Launch};

pub struct Job {
    /// What it should compute.
    pub aim: &'static str,
    /// The name and the shape of each buffer. The last is `out`.
    buffers: Vec<(&'static str, Vec<usize>)>,
    program: Program,
}

enum Program {
    Ladder(Rung),
    Library(Box<Launch>),
}

impl Job {
    pub fn named(name: &str) -> Result<Self> {
        let job = |aim, program, buffers: &[(&'static str, &[usize])]| Self {
            aim,
            buffers: buffers.iter().map(|it| (it.0, it.1.into())).collect(),
            program,
        };
        let rung = |aim, rung, x: &[usize], out: &[usize]| {
            job(aim, Program::Ladder(rung), &[("x", x), ("out", out)])
        };
        let library = |launch| Program::Library(Box::new(launch));
        let matrix = |rows, columns| Layout::contiguous(&[rows, columns]);
        Ok(match name {
            "reverse" => rung("x backward", Rung::Reverse, &[8], &[8]),
            "differences" => rung("x[i + 1] − x[i]", Rung::Differences, &[7], &[6]),
            "transpose" => rung("x transposed", Rung::Transpose, &[3, 5], &[5, 3]),
            "neighbours" => rung("each x plus its neighbours", Rung::Neighbours, &[8], &[8]),
            "total" => rung("the sum of each 8 of x", Rung::Total, &[13], &[2]),
            "map" => job(
                "the squares of x transposed",
                library(wgsl::map("x * x", &Layout::new(&[4, 3], &[1, 4], 0)?)),
                &[("x", &[3, 4]), ("out", &[4, 3])],
            ),
            "zip" => job(
                "x − y, with y broadcast",
                library(wgsl::zip(
                    "x - y",
                    [&matrix(3, 4)?, &Layout::new(&[3, 4], &[0, 1], 0)?],
                    0.0,
                )),
                &[("x", &[3, 4]), ("y", &[4]), ("out", &[3, 4])],
            ),
            "reduce" => job(
                "the sum of each half of x",
                library(wgsl::reduce("x + y", 0, &matrix(2, 80)?, 1)),
                &[("x", &[10, 16]), ("out", &[2])],
            ),
            "matmul" => job(
                "left × right",
                library(wgsl::matmul([&matrix(3, 18)?, &matrix(18, 4)?])),
                &[("left", &[3, 18]), ("right", &[18, 4]), ("out", &[3, 4])],
            ),
            "conv" => job(
                "2 channels of x under 3 × 3 weights, with a padding of 1",
                library(wgsl::conv([1, 2, 3, 4], [1, 2, 3, 3], [1, 1])),
                &[("x", &[6, 4]), ("weight", &[6, 3]), ("out", &[3, 4])],
            ),
            _ => bail!("there is no kernel {name:?}"),
        })
    }

    /// Its file, its whole source, and how many lines of that are the file's.
    pub fn source(&self) -> (String, String, usize) {
        match &self.program {
            Program::Ladder(rung) => (rung.path(), rung.source().into(), usize::MAX),
            Program::Library(launch) => {
                let program = &launch.program;
                (program.path(), program.source(), program.own_lines())
            }
        }
    }

    pub fn dispatch<'a>(&self, kernel: &'a Kernel) -> Result<Dispatch<'a>> {
        let input = |number: usize| {
            // The digits from 1 to 9, in an order whose sums and differences vary.
            let digits = [3., 1., 4., 7., 5., 9., 2., 6., 8., 2., 5_f32]
                .into_iter()
                .cycle();
            let shape = &self.buffers[number].1;
            let elements = digits.skip(3 * number).take(shape.iter().product());
            TensorData::new(elements.collect(), shape)
        };
        let launch = match &self.program {
            Program::Ladder(rung) => return Ok(rung.dispatch(kernel, &input(0)?)),
            Program::Library(launch) => launch,
        };
        let mut dispatch = kernel.dispatch([launch.groups as u32, 1, 1]);
        for (number, (name, _)) in self.buffers[..self.buffers.len() - 1].iter().enumerate() {
            dispatch = dispatch.input(name, input(number)?.storage());
        }
        let dispatch = dispatch
            .input("sizes", &launch.sizes)
            .input("walk", &launch.walk);
        Ok(dispatch.output("out", launch.results))
    }

    /// How many of a variable's `words` to put on a line. Workgroup memory is square if it can be.
    pub fn columns(&self, name: &str, words: usize) -> usize {
        match self.buffers.iter().find(|it| it.0 == name) {
            Some((_, shape)) => shape[shape.len() - 1],
            None if words > 16 && words.isqrt().pow(2) == words => words.isqrt(),
            None => words.min(16),
        }
    }
}
