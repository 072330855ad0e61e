//! The same random elements in the same awkward layout, as a tensor and as an ndarray array.

use matchstick::prelude::*;
use ndarray::{ArrayD, Axis, Slice};
use proptest::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// How to reach a shape of up to five axes by slicing, permuting and broadcasting dense storage.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Storage holds the axes in the order of these keys.
    pub keys: [u8; 5],
    /// How many elements are skipped at the start of each axis.
    pub starts: [usize; 5],
    /// The step along each axis. 0 broadcasts it.
    pub steps: [usize; 5],
    pub seed: u64,
}

impl Layout {
    pub const DENSE: Self = Self {
        keys: [0; 5],
        starts: [0; 5],
        steps: [1; 5],
        seed: 1,
    };
    pub const TRANSPOSED: Self = Self {
        keys: [4, 3, 2, 1, 0],
        seed: 2,
        ..Self::DENSE
    };
    pub const STEPPED: Self = Self {
        starts: [1; 5],
        steps: [1, 2, 1, 1, 1],
        seed: 3,
        ..Self::DENSE
    };
    pub const BROADCAST: Self = Self {
        steps: [1, 0, 1, 1, 1],
        seed: 4,
        ..Self::DENSE
    };
}

pub fn layouts() -> impl Strategy<Value = Layout> {
    use proptest::array::uniform5;
    use proptest::sample::select;

    // Most axes are left alone, so that some neighbours can still be merged.
    let keys = prop_oneof![Just([0; 5]), uniform5(0..4_u8)];
    let starts = uniform5(select(vec![0, 0, 0, 1, 2]));
    let steps = uniform5(select(vec![1, 1, 1, 1, 0, 2, 3]));
    (keys, starts, steps, any::<u64>()).prop_map(|(keys, starts, steps, seed)| Layout {
        keys,
        starts,
        steps,
        seed,
    })
}

pub fn shapes(ranks: std::ops::Range<usize>) -> impl Strategy<Value = Vec<usize>> {
    proptest::collection::vec(sizes(), ranks)
}

pub fn sizes() -> impl Strategy<Value = usize> {
    prop_oneof![1 => Just(0), 12 => 1..5_usize]
}

pub struct Sample {
    pub tensor: Tensor,
    pub array: ArrayD<f64>,
}

impl Sample {
    /// Elements so coarse that their sums and products are exact, and that many tie.
    pub fn new(shape: &[usize], layout: Layout, dtype: DType) -> Self {
        Self::drawn(shape, layout, dtype, |generator| match dtype {
            DType::F32 | DType::F64 => f64::from(generator.random_range(-16..=16)) / 4.0,
            DType::I64 => f64::from(generator.random_range(-9..=9)),
            DType::U8 => f64::from(generator.random::<u8>()),
            _ => f64::from(generator.random::<bool>()),
        })
    }

    /// Positions along an axis of `length` elements.
    pub fn positions(shape: &[usize], layout: Layout, length: usize) -> Self {
        Self::drawn(shape, layout, DType::I64, |generator| {
            generator.random_range(0..length.max(1)) as f64
        })
    }

    fn drawn(
        shape: &[usize],
        Layout {
            keys,
            starts,
            steps,
            seed,
        }: Layout,
        dtype: DType,
        draw: impl Fn(&mut Xoshiro256PlusPlus) -> f64,
    ) -> Self {
        let mut stored: Vec<usize> = (0..shape.len()).collect();
        stored.sort_by_key(|&axis| keys[axis]);
        let mut order: Vec<usize> = (0..shape.len()).collect();
        order.sort_by_key(|&axis| stored[axis]);
        let extent = |axis: usize| match steps[axis] {
            0 => starts[axis] + 1,
            step => starts[axis] + step * shape[axis],
        };
        let whole: Vec<usize> = stored.iter().map(|&axis| extent(axis)).collect();

        let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        let array = ArrayD::from_shape_simple_fn(&whole[..], || draw(&mut generator));
        let made = || Tensor::from_vec(array.iter().copied().collect(), &whole).to_dtype(dtype);
        let tensor = with_device(Device::current().host(), made).to_device(Device::current());
        let (mut tensor, mut array) = (tensor.permute(&order), array.permuted_axes(order));
        for axis in 0..shape.len() {
            let (start, step) = (starts[axis], steps[axis].max(1));
            tensor = tensor.slice(axis, start, extent(axis), step);
            array.slice_axis_inplace(Axis(axis), Slice::new(start as isize, None, step as isize));
        }
        Self {
            tensor: tensor.expand(shape),
            array: array.broadcast(shape).unwrap().to_owned(),
        }
    }
}
