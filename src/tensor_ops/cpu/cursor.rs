//! Reading an array in any layout as a series of plain slices.

use super::longest_run;
use crate::tensor_data::TensorData;
use crate::tensor_ops::walk::Walk;

/// Elements that are evenly spaced in storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// How many there are.
    pub length: usize,
    /// How far apart they are. At 0, one element is repeated.
    pub step: usize,
}

impl Run {
    /// The run that begins at `storage[0]`, as a slice. Unless its step is 1, it is copied to `spare`.
    pub fn read<'a, T: Copy>(self, storage: &'a [T], spare: &'a mut Vec<T>) -> &'a [T] {
        spare.clear();
        match self.step {
            1 => return &storage[..self.length],
            0 => spare.resize(self.length, storage[0]),
            step => spare.extend((0..self.length).map(|i| storage[i * step])),
        }
        spare
    }
}

/// A place in an array, which moves through it in row-major order, a [`longest_run`] at a time.
///
/// From one run to the next it counts like an odometer, so it divides only when it is made.
pub struct Cursor<'a, T> {
    storage: &'a [T],
    run: Run,
    run_starts: Walk<1>,
    /// How many elements of this run are behind the cursor.
    passed: usize,
    spare: Vec<T>,
}

impl<'a, T: Copy> Cursor<'a, T> {
    /// A cursor at the element of `x` with this ordinal.
    ///
    /// # Panics
    ///
    /// If there is no such element.
    #[track_caller]
    pub fn new(x: &'a TensorData<T>, ordinal: usize) -> Self {
        let shape = x.shape();
        assert!(
            ordinal < x.size(),
            "an array of shape {shape:?} has no element with ordinal {ordinal}"
        );
        let run = longest_run(shape, x.strides());
        // The axes outside the run are those that are left once its length is covered.
        let mut covered = 1;
        let in_run = |&(size, _): &(usize, [usize; 1])| {
            let inside = covered < run.length;
            covered *= size;
            inside
        };
        let axes = (shape.iter().zip(x.strides()).rev()).map(|(&size, &stride)| (size, [stride]));
        let outer = axes.filter(|&(size, _)| size > 1).skip_while(in_run);
        Self {
            storage: x.storage(),
            run,
            run_starts: Walk::new(outer, [x.offset()], ordinal / run.length),
            passed: ordinal % run.length,
            spare: Vec::new(),
        }
    }

    /// How many elements are left in this run: at least 1. The methods below panic if asked for more.
    pub fn ahead(&self) -> usize {
        self.run.length - self.passed
    }

    /// Where in storage the next element is.
    pub fn position(&self) -> usize {
        self.run_starts.positions[0] + self.passed * self.run.step
    }

    /// The next `count` elements. The cursor moves past them.
    #[track_caller]
    #[inline]
    pub fn take(&mut self, count: usize) -> &[T] {
        let (run, position) = (self.part(count), self.position());
        self.skip(count);
        run.read(&self.storage[position..], &mut self.spare)
    }

    /// What lies `shift` further on in storage than each of the next `count` elements. The cursor
    /// does not move.
    #[track_caller]
    #[inline]
    pub fn peek(&mut self, shift: usize, count: usize) -> &[T] {
        let (run, position) = (self.part(count), self.position() + shift);
        run.read(&self.storage[position..], &mut self.spare)
    }

    /// Moves past `count` elements.
    #[track_caller]
    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.passed += self.part(count).length;
        if self.passed == self.run.length {
            self.passed = 0;
            self.run_starts.advance();
        }
    }

    #[track_caller]
    fn part(&self, length: usize) -> Run {
        assert!(
            length <= self.ahead(),
            "a cursor was asked for {length} elements, but its run has only {} ahead",
            self.ahead()
        );
        Run { length, ..self.run }
    }
}
