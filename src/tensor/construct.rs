//! Making tensors. Each is placed on the calling thread's [current](Device::current) device.

use std::ops::Range;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::StandardNormal;

use super::arguments::to_shape;
use super::{Ints, Tensor, or_panic};
use crate::random::with_generator;
use crate::scoped::{self, Setting};
use crate::tensor_data::{TensorData, reserve};
use crate::tensor_ops::{Array, DType, Device, Element, with_type};

/// An f32, or arrays of them nested to any depth: what [`Tensor::new`] takes.
pub trait Nested {
    /// Appends the size of each level.
    fn push_shape(shape: &mut Vec<usize>);
    /// Appends the numbers, in the order written.
    fn push_elements(&self, elements: &mut Vec<f32>);
}

impl Nested for f32 {
    fn push_shape(_: &mut Vec<usize>) {}

    fn push_elements(&self, elements: &mut Vec<f32>) {
        elements.push(*self);
    }
}

impl<T: Nested, const N: usize> Nested for [T; N] {
    fn push_shape(shape: &mut Vec<usize>) {
        shape.push(N);
        T::push_shape(shape);
    }

    fn push_elements(&self, elements: &mut Vec<f32>) {
        self.iter().for_each(|row| row.push_elements(elements));
    }
}

/// What [`Tensor::from_vec`] takes: an [`Element`], or an integer that becomes an i64.
#[diagnostic::on_unimplemented(
    message = "a tensor cannot be made of `{Self}`",
    note = "give one flat `Vec` of numbers or of `bool`, and a shape"
)]
pub trait IntoElement: Sized {
    /// What the tensor holds.
    type Element: Element;
    /// The same numbers.
    fn convert(elements: Vec<Self>) -> Vec<Self::Element>;
}

#[diagnostic::do_not_recommend]
impl<T: Element> IntoElement for T {
    type Element = T;

    fn convert(elements: Vec<T>) -> Vec<T> {
        elements
    }
}

macro_rules! into_i64 {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl IntoElement for $type {
            type Element = i64;

            #[track_caller]
            fn convert(elements: Vec<Self>) -> Vec<i64> {
                if let Some(n) = elements.iter().find(|&&n| n as i128 > i64::MAX.into()) {
                    panic!("cannot make a tensor of {n}: it does not fit in an i64");
                }
                elements.into_iter().map(|n| n as i64).collect()
            }
        }
    )*};
}

into_i64!(i8, i16, i32, isize, u16, u32, u64, usize);

thread_local! {
    /// Set inside [`skip_init`](crate::nn::skip_init).
    pub(crate) static SKIPS_DRAWS: Setting<()> = const { Setting::new(None) };
}

impl<T: Element> From<TensorData<T>> for Tensor {
    /// Shares the array's storage, and keeps its layout.
    #[track_caller]
    fn from(data: TensorData<T>) -> Self {
        Tensor::on(Device::current(), data.into())
    }
}

impl Tensor {
    /// A tensor of f32, written out as nested arrays.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::new([[1., 2., 3.], [4., 5., 6.]]).shape(), [2, 3]);
    /// assert_eq!(Tensor::new(7.0).dims(), 0);
    /// ```
    #[track_caller]
    pub fn new<T: Nested>(rows: T) -> Tensor {
        let (mut shape, mut elements) = (Vec::new(), Vec::new());
        T::push_shape(&mut shape);
        rows.push_elements(&mut elements);
        Tensor::from_vec(elements, shape)
    }

    /// A tensor of any element type, from its elements in row-major order.
    ///
    /// Rust takes a literal such as `1.0` for an f64 here, so write `1.0_f32` for f32. Every integer
    /// type but u8 becomes i64.
    #[track_caller]
    pub fn from_vec<T: IntoElement>(elements: Vec<T>, shape: impl Ints) -> Tensor {
        let data = TensorData::new(T::convert(elements), to_shape(MAKE, shape));
        or_panic(data, format_args!("make a tensor")).into()
    }

    /// A tensor of f32, every element of which is `value`.
    #[track_caller]
    pub fn full(shape: impl Ints, value: f64) -> Tensor {
        Tensor::from_fn(shape, |_| value as f32)
    }

    /// A tensor of f32 zeros.
    #[track_caller]
    pub fn zeros(shape: impl Ints) -> Tensor {
        Tensor::full(shape, 0.0)
    }

    /// A tensor of f32 ones.
    #[track_caller]
    pub fn ones(shape: impl Ints) -> Tensor {
        Tensor::full(shape, 1.0)
    }

    /// `value` everywhere, in this tensor's shape, element type and device.
    pub fn full_like(&self, value: f64) -> Tensor {
        self.number(value, self.dtype()).expand(self.shape())
    }

    /// Zeros in this tensor's shape, element type and device.
    pub fn zeros_like(&self) -> Tensor {
        self.full_like(0.0)
    }

    /// Ones in this tensor's shape, element type and device.
    pub fn ones_like(&self) -> Tensor {
        self.full_like(1.0)
    }

    /// The integers of `range`, as i64. It is empty if the range is.
    #[track_caller]
    pub fn arange(range: Range<i64>) -> Tensor {
        let count = range.end.saturating_sub(range.start).max(0);
        Tensor::from_fn(count, |i| range.start + i as i64)
    }

    /// `count` evenly spaced f32 from `first` to `last`, both included. One alone is `first`.
    #[track_caller]
    pub fn linspace(first: f64, last: f64, count: usize) -> Tensor {
        Tensor::from_fn(count, |i| {
            let along = i as f64 / (count - 1).max(1) as f64;
            (first * (1.0 - along) + last * along) as f32
        })
    }

    /// The f32 identity matrix with `size` rows.
    #[track_caller]
    pub fn eye(size: usize) -> Tensor {
        let mut elements = or_panic(
            reserve(&to_shape(MAKE, [size, size])),
            format_args!("make a tensor"),
        );
        elements.resize(size * size, 0.0_f32);
        elements.iter_mut().step_by(size + 1).for_each(|x| *x = 1.0);
        Tensor::from_vec(elements, [size, size])
    }

    /// Random f32, uniformly distributed from 0 up to but not including 1.
    #[track_caller]
    pub fn rand(shape: impl Ints) -> Tensor {
        if let Some(undrawn) = Tensor::undrawn(&shape) {
            return undrawn;
        }
        Tensor::drawn(shape, |generator| generator.random::<f32>())
    }

    /// The draws of [`rand`](Self::rand), in this tensor's shape, float type and device.
    #[track_caller]
    pub fn rand_like(&self) -> Tensor {
        self.alike(Tensor::rand(self.shape()))
    }

    /// The draws of [`randn`](Self::randn), in this tensor's shape, float type and device.
    #[track_caller]
    pub fn randn_like(&self) -> Tensor {
        self.alike(Tensor::randn(self.shape()))
    }

    #[track_caller]
    fn alike(&self, draws: Tensor) -> Tensor {
        let draws = draws.to_device(self.device);
        if self.dtype().is_float() {
            draws.to_dtype(self.dtype())
        } else {
            draws
        }
    }

    /// Random f32 from the normal distribution with mean 0 and variance 1.
    #[track_caller]
    pub fn randn(shape: impl Ints) -> Tensor {
        if let Some(undrawn) = Tensor::undrawn(&shape) {
            return undrawn;
        }
        Tensor::drawn(shape, |generator| {
            generator.sample::<f32, _>(StandardNormal)
        })
    }

    /// What stands for random numbers if none are to be drawn: one NaN, viewed in `shape`.
    #[track_caller]
    pub(crate) fn undrawn(shape: impl Ints) -> Option<Tensor> {
        scoped::get(&SKIPS_DRAWS)?;
        Some(Tensor::new(f32::NAN).expand(&to_shape(MAKE, shape)[..]))
    }

    /// Random i64, uniformly distributed over `range`, which must not be empty.
    #[track_caller]
    pub fn randint(range: Range<i64>, shape: impl Ints) -> Tensor {
        assert!(
            !range.is_empty(),
            "cannot draw from {range:?}: the range is empty"
        );
        Tensor::drawn(shape, |generator| generator.random_range(range.clone()))
    }

    #[track_caller]
    fn drawn<T: Element>(shape: impl Ints, draw: impl Fn(&mut Xoshiro256PlusPlus) -> T) -> Tensor {
        // A copy can stay in registers, where the thread's own would be stored after each draw.
        let mut copy = with_generator(|generator| generator.clone());
        let draws = Tensor::from_fn(shape, |_| draw(&mut copy));
        with_generator(|generator| *generator = copy);
        draws
    }

    #[track_caller]
    pub(super) fn from_fn<T: Element>(shape: impl Ints, element: impl FnMut(usize) -> T) -> Tensor {
        let shape = to_shape(MAKE, shape);
        let mut elements = or_panic(reserve(&shape), format_args!("make a tensor"));
        #[cfg(feature = "tuned")]
        crate::tensor_ops::tuned::prefer_huge_pages(elements.spare_capacity_mut());
        elements.extend((0..shape.iter().product()).map(element));
        Tensor::from_vec(elements, &shape[..])
    }

    /// One number as a tensor of rank 0, on this tensor's device.
    pub(super) fn number(&self, value: f64, dtype: DType) -> Tensor {
        fn of<T: Element>(value: f64) -> Array {
            let data = TensorData::new(vec![T::from_float(value)], []);
            data.expect("rank 0 holds one element").into()
        }
        Tensor::on(self.device, with_type!(dtype, T => of::<T>(value)))
    }

    /// A list of `count` positions as a tensor of i64, on this tensor's device.
    #[track_caller]
    pub(super) fn positions(&self, count: usize, position: impl Fn(usize) -> usize) -> Tensor {
        Tensor::from_fn(count, |i| position(i) as i64).to_device(self.device)
    }
}

const MAKE: &str = "make a tensor of shape";
