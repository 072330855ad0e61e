//! Memory for samples, whose element type is known only at run time.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::mpsc::SyncSender;

use super::StageError;
use crate::tensor::Tensor;
use crate::tensor_data::{Storage, TensorData, checked_size};
use crate::tensor_ops::{DType, Element, with_type};

/// The most bytes in one field of a batch, or in any other buffer of a loader: 2 GiB.
pub const MAX_BUFFER_BYTES: usize = 1 << 31;

/// The shape and element type of one sample. It prints as `f32 [1, 28, 28]`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Form {
    /// The size of each axis. The batch is not one of them.
    pub shape: Vec<usize>,
    /// The type of the elements.
    pub dtype: DType,
}

impl Form {
    /// Samples of this shape and type.
    pub fn new(shape: impl Into<Vec<usize>>, dtype: DType) -> Self {
        let shape = shape.into();
        Self { shape, dtype }
    }

    /// The number of elements in a sample.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The shape of a tensor of `rows` samples.
    fn stacked(&self, rows: usize) -> Vec<usize> {
        [&[rows], &self.shape[..]].concat()
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.dtype, self.shape)
    }
}

/// Room for some samples of one form, side by side, each in row-major order.
pub struct Rows {
    form: Form,
    /// The form's size, which is needed for every sample.
    row_size: usize,
    /// How many elements there are in all.
    size: usize,
    /// A `Vec` of the form's element type.
    elements: Box<dyn Any + Send>,
}

impl Rows {
    /// Allocates `count` rows, full of zeros.
    ///
    /// # Errors
    ///
    /// If they would take more than [`MAX_BUFFER_BYTES`], or would not make a legal shape.
    pub fn new(form: &Form, count: usize) -> Result<Self, StageError> {
        let size = checked_size(&form.stacked(count))?;
        if size.saturating_mul(form.dtype.bytes()) > MAX_BUFFER_BYTES {
            return Err(format!("{count} × {form} is over the limit of 2 GiB").into());
        }
        Ok(with_type!(form.dtype, T => Self::holding(form.clone(), vec![T::default(); size])))
    }

    fn holding<T: Element>(form: Form, elements: Vec<T>) -> Self {
        Self {
            row_size: form.size(),
            size: elements.len(),
            form,
            elements: Box::new(elements),
        }
    }

    /// The form of each row.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// The row numbered `index`, to read.
    #[track_caller]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row {
            range: self.range(index),
            rows: self,
        }
    }

    /// The row numbered `index`, to write.
    #[track_caller]
    pub fn row_mut(&mut self, index: usize) -> RowMut<'_> {
        RowMut {
            range: self.range(index),
            rows: self,
        }
    }

    #[track_caller]
    fn range(&self, index: usize) -> Range<usize> {
        let end = index.saturating_add(1).saturating_mul(self.row_size);
        assert!(
            end <= self.size,
            "there is no row {index} in a buffer of {} rows",
            self.size / self.row_size
        );
        end - self.row_size..end
    }

    /// The first `count` rows as a tensor. All the rows are sent `home` once nothing reads it.
    pub(super) fn into_tensor(self, count: usize, home: SyncSender<Rows>) -> Tensor {
        let (shape, used) = (self.form.stacked(count), 0..count * self.row_size);
        with_type!(self.form.dtype, T => {
            let elements: Vec<T> = *self.elements.downcast().expect("the form names its type");
            // If home is full or gone, the memory is freed.
            let give_back = move |elements| drop(home.try_send(Self::holding(self.form, elements)));
            let storage = Storage::on_loan(elements, used, give_back);
            TensorData::from_storage(storage, &shape).expect("`new` checked the shape").into()
        })
    }
}

/// One sample, to read.
pub struct Row<'a> {
    rows: &'a Rows,
    range: Range<usize>,
}

impl<'a> Row<'a> {
    /// Its shape and element type.
    pub fn form(&self) -> &'a Form {
        &self.rows.form
    }

    /// Its elements, in row-major order.
    ///
    /// # Panics
    ///
    /// If `T` is not its element type, or there is no such row.
    #[track_caller]
    pub fn elements<T: Element>(&self) -> &'a [T] {
        match self.rows.elements.downcast_ref::<Vec<T>>() {
            Some(elements) => &elements[self.range.clone()],
            None => panic!("cannot read a row of {} as {}", self.rows.form, T::DTYPE),
        }
    }
}

/// One sample, to write.
pub struct RowMut<'a> {
    rows: &'a mut Rows,
    range: Range<usize>,
}

impl<'a> RowMut<'a> {
    /// Its shape and element type.
    pub fn form(&self) -> &Form {
        &self.rows.form
    }

    /// Its elements, in row-major order.
    ///
    /// # Panics
    ///
    /// If `T` is not its element type, or there is no such row.
    #[track_caller]
    pub fn elements<T: Element>(self) -> &'a mut [T] {
        match self.rows.elements.downcast_mut::<Vec<T>>() {
            Some(elements) => &mut elements[self.range],
            None => panic!("cannot write a row of {} as {}", self.rows.form, T::DTYPE),
        }
    }
}
