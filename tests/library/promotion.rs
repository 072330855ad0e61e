//! Which element type a result has, and what conversion does to a value.

use matchstick::prelude::DType::{Bool, F32, F64, I64, U8};
use matchstick::prelude::*;

fn one(dtype: DType) -> Tensor {
    Tensor::ones([1]).to_dtype(dtype)
}

#[test]
fn two_tensors_meet_in_the_wider_type() {
    for float in [F32, F64] {
        let widening = [Bool, U8, I64, float];
        for (i, &narrow) in widening.iter().enumerate() {
            for &wide in &widening[i..] {
                for (x, y) in [(one(narrow), one(wide)), (one(wide), one(narrow))] {
                    let results = [
                        &x + &y,
                        x.matmul(&y),
                        one(Bool).if_else(&x, &y),
                        Tensor::cat(&[&x, &y], 0),
                    ];
                    assert_eq!(results.map(|result| result.dtype()), [wide; 4]);
                    assert_eq!((x / y).dtype(), if wide.is_float() { wide } else { F32 });
                }
            }
        }
    }
}

#[test]
fn a_number_takes_the_float_type_that_it_meets() {
    for (dtype, result) in [(F64, F64), (F32, F32), (I64, F32), (U8, F32), (Bool, F32)] {
        let x = one(dtype);
        let results = [
            &x * 0.5,
            0.5 - &x,
            one(Bool).if_else(0.5, &x),
            one(Bool).if_else(&x, 0.5),
        ];
        assert_eq!(results.map(|result| result.dtype()), [result; 4]);
        assert_eq!(x.masked_fill(&one(Bool), 0.0).dtype(), dtype);
    }
    assert_eq!((one(F64) * 0.1).item(), 0.1);
}

#[test]
fn large_integers_stay_exact_and_wrap_around() {
    let x = Tensor::from_vec(vec![i64::MAX, i64::MAX - 1], 2);
    assert_eq!((&x + one(I64)).to_vec::<i64>(), [i64::MIN, i64::MAX]);
    assert_eq!(x.sum_all().to_vec::<i64>(), [-3]);
    assert_eq!(x.amin(0).to_vec::<i64>(), [i64::MAX - 1]);
    assert_eq!(x.gt(x.flip(0)).to_vec::<bool>(), [true, false]);
    let past_f32 = Tensor::arange(1 << 24..(1 << 24) + 2);
    assert_eq!(past_f32.eq(16_777_217.0).to_vec::<bool>(), [false, true]);
}

#[test]
fn conversion_truncates_and_wraps() {
    let x = Tensor::new([-1.9, -0.0, 0.5, 257.0]);
    assert_eq!(x.to_vec::<i64>(), [-1, 0, 0, 257]);
    assert_eq!(x.to_vec::<u8>(), [255, 0, 0, 1]);
    assert_eq!(x.to_vec::<bool>(), [true, false, true, true]);
    assert_eq!(Tensor::new(f32::NAN).to_vec::<bool>(), [true]);
}
