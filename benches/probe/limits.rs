//! How fast this machine can copy, read and multiply, with all of rayon's threads at once.

use std::hint::black_box;

use pulp::{Arch, Simd, WithSimd};
use serde_json::{Value, json};

/// The size of a workload's square matrix, so that the same caches are in play.
const ELEMENTS: usize = 2048 * 2048;
/// Enough independent chains to keep every multiplier busy, and few enough for 16 registers.
const CHAINS: usize = 12;
const STEPS: usize = 100_000;

/// Bytes copied, bytes read, and floating-point operations, each in a second. The data is `scale`
/// such matrices.
pub fn measure(scale: usize) -> Value {
    let (arch, share) = (Arch::new(), scale * ELEMENTS / rayon::current_num_threads());
    let bytes = (share * size_of::<f32>()) as f64;
    let rate = |work: &(dyn Fn(&[f32], &mut [f32]) + Sync)| -> f64 {
        let own_rate = |_: rayon::BroadcastContext| {
            let (from, mut to) = (vec![1.0; share], vec![2.0; share]);
            1e3 / super::timing::median_ms(
                &mut || work(black_box(&from), black_box(&mut to)),
                [3, 7],
                1.0,
            )
        };
        rayon::broadcast(own_rate).into_iter().sum()
    };
    let flops = (2 * CHAINS * STEPS * arch.dispatch(MultiplyAdds)) as f64;
    json!({
        "copy": bytes * rate(&|from, to| arch.dispatch(#[inline(always)] || {
            // Unlike `memcpy`, whose method depends on the size, this stores as a kernel does.
            to.iter_mut().zip(from).for_each(|(to, from)| *to = -from);
        })),
        "read": bytes * rate(&|from, _| {
            black_box(arch.dispatch(#[inline(always)] || from.iter().fold(0, |bits, x| bits ^ x.to_bits())));
        }),
        "fma": flops * rate(&|_, _| {
            arch.dispatch(MultiplyAdds);
        }),
    })
}

/// Multiplies and adds in registers, and returns how many f32 a vector holds.
struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let half = black_box(simd.splat_f32s(0.5));
        let mut chains = [half; CHAINS];
        for chain in &mut chains {
            *chain = black_box(half);
        }
        for _ in 0..STEPS {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f32s(*chain, half, half);
            }
        }
        let mut total = half;
        for chain in chains {
            total = simd.add_f32s(total, chain);
        }
        black_box(total);
        S::F32_LANES
    }
}
