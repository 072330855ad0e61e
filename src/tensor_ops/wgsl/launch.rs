//! Everything about one run of a kernel, apart from its buffers.

use super::written;
use crate::tensor_data::{Layout, MAX_DIMS, merge_axes};

/// The threads in a workgroup of a kernel that has one thread for each element.
pub const GROUP: usize = 256;

/// A type of WGSL that a buffer can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordType {
    /// `f32`.
    Float,
    /// `i32`.
    Integer,
}

/// A kernel, with the formula and the types that it is compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    /// The kernel's name.
    pub name: &'static str,
    /// What `In` and `Out` stand for. Both begin as floats.
    pub types: [WordType; 2],
    folder: &'static str,
    texts: [&'static str; 2],
    arguments: &'static str,
    pub(crate) expression: &'static str,
}

impl Program {
    pub(crate) fn new(name: &'static str, texts: [&'static str; 2]) -> Self {
        Self {
            name,
            types: [WordType::Float; 2],
            folder: "src/tensor_ops/wgsl",
            texts,
            arguments: "",
            expression: "Out()",
        }
    }

    pub(crate) fn formula(mut self, arguments: &'static str, expression: &'static str) -> Self {
        (self.arguments, self.expression) = (arguments, expression);
        self
    }

    #[cfg(feature = "wgsl")]
    pub(crate) fn in_folder(self, folder: &'static str) -> Self {
        Self { folder, ..self }
    }

    /// The path of the kernel's own file, if it is one that the course teaches.
    pub fn path(&self) -> String {
        format!("{}/{}.wgsl", self.folder, self.name)
    }

    /// How many of the lines of [`source`](Self::source) come from the kernel's own file.
    pub fn own_lines(&self) -> usize {
        self.texts[0].lines().count()
    }

    /// The whole source. The kernel's own file comes first, and so keeps its line numbers.
    ///
    /// # Panics
    ///
    /// As `todo!` does, if that file holds only comments, as it does in a new workspace.
    pub fn source(&self) -> String {
        let Self {
            texts: [own, given],
            arguments,
            expression,
            ..
        } = self;
        let own = written(&self.path(), own);
        let [from, to] = self.types.map(|number| match number {
            WordType::Float => "f32",
            WordType::Integer => "i32",
        });
        format!(
            "{own}\n{given}\n{}\n{}\nalias In = {from};\nalias Out = {to};\n\
             fn formula({arguments}) -> Out {{ return {expression}; }}\n",
            include_str!("given/common.wgsl"),
            include_str!("given/formulas.wgsl"),
        )
    }
}

/// The strides and the offset by which a kernel reads or writes a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided<'a>(pub &'a [usize], pub usize);

impl<'a> Strided<'a> {
    pub(crate) fn of(x: &'a Layout) -> Self {
        Self(x.strides(), x.offset())
    }
}

/// A program, and the numbers that one run of it is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// What runs.
    pub program: Program,
    /// How many workgroups run, all along x.
    pub groups: usize,
    /// How many elements `out` has.
    pub results: usize,
    /// About how long one workgroup takes, in multiply-adds.
    pub work: usize,
    /// The words of the uniform `sizes`.
    pub sizes: Vec<u32>,
    /// The words of the uniform `walk`. The first is the number of the first workgroup.
    pub walk: Vec<u32>,
}

impl Launch {
    /// The size of the uniform `walk`, in words.
    pub(crate) const WALK: usize = 8 + 4 * MAX_DIMS;
    /// The work of reading and writing one element.
    pub(crate) const ELEMENT: usize = 64;

    pub(crate) fn new<const N: usize>(
        program: Program,
        groups: usize,
        results: usize,
        sizes: [usize; N],
    ) -> Self {
        let sizes = sizes.map(word).into();
        Self {
            program,
            groups,
            results,
            work: GROUP * Self::ELEMENT,
            sizes,
            walk: vec![0; Self::WALK],
        }
    }

    /// A launch with a thread for each element of `shape`, whose count is the first of its sizes.
    pub(crate) fn each<const L: usize, const N: usize>(
        program: Program,
        shape: &[usize],
        layouts: [Strided; L],
        sizes: [usize; N],
    ) -> Self {
        let count: usize = shape.iter().product();
        Self::new(program, count.div_ceil(GROUP), count, [count])
            .counting(sizes)
            .walking(shape, layouts)
    }

    /// Adds more words to its sizes.
    pub(crate) fn and(mut self, words: impl IntoIterator<Item = u32>) -> Self {
        self.sizes.extend(words);
        self
    }

    /// The same, for sizes and strides.
    pub(crate) fn counting<const N: usize>(self, sizes: [usize; N]) -> Self {
        self.and(sizes.map(word))
    }

    /// Makes the kernel's `positions` step through `shape` by each of up to three `layouts`.
    pub(crate) fn walking<const L: usize>(
        mut self,
        shape: &[usize],
        layouts: [Strided; L],
    ) -> Self {
        if shape.contains(&0) {
            return self;
        }
        let axes = merge_axes(shape, layouts.map(|layout| layout.0));
        self.walk[1] = word(axes.len());
        self.walk[4..4 + L].copy_from_slice(&layouts.map(|layout| word(layout.1)));
        for (words, (size, strides)) in self.walk[8..].chunks_mut(4).zip(axes.into_iter().rev()) {
            words[..L].copy_from_slice(&strides.map(word));
            words[3] = word(size);
        }
        self
    }
}

fn word(number: usize) -> u32 {
    let fitting = i32::try_from(number).ok();
    fitting.unwrap_or_else(|| {
        panic!("cannot use a size or stride of {number} on the GPU, which counts in 32 bits")
    }) as u32
}
