//! Reading an array in any layout as a series of plain slices.

use smallvec::SmallVec;

use super::longest_run;
use crate::tensor_data::TensorData;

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

/// An axis outside the runs, and the cursor's index on it.
struct Wheel {
    size: usize,
    stride: usize,
    index: usize,
}

/// A place in an array, which moves through it in row-major order, a [`longest_run`] at a time.
///
/// From one run to the next it counts like an odometer, so it divides only when it is made.
pub struct Cursor<'a, T> {
    storage: &'a [T],
    run: Run,
    /// The innermost first.
    wheels: SmallVec<[Wheel; 4]>,
    run_start: usize,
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
        let (mut wheels, mut run_start) = (SmallVec::new(), x.offset());
        let (mut covered, mut runs_before) = (1, ordinal / run.length);
        for (&size, &stride) in shape.iter().zip(x.strides()).rev() {
            if covered < run.length {
                covered *= size;
            } else if size > 1 {
                let index = runs_before % size;
                runs_before /= size;
                run_start += index * stride;
                wheels.push(Wheel {
                    size,
                    stride,
                    index,
                });
            }
        }
        Self {
            storage: x.storage(),
            run,
            wheels,
            run_start,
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
        self.run_start + self.passed * self.run.step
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
        if self.passed < self.run.length {
            return;
        }
        self.passed = 0;
        for wheel in &mut self.wheels {
            if wheel.index + 1 < wheel.size {
                wheel.index += 1;
                self.run_start += wheel.stride;
                return;
            }
            self.run_start -= wheel.index * wheel.stride;
            wheel.index = 0;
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
