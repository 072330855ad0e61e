//! Views of any layout, and when they are copied.

use matchstick::store::hdf5::{Complex, File, WriteOptions};
use matchstick::store::hyperslab::SlabAxis;
use matchstick::tensor_data::TensorData;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::super::scratch;
use super::{counting, plain};
use crate::process::within_memory;

/// A view whose elements are their own positions, in storage that ends with the last of them.
fn view(shape: &[usize], strides: &[usize], offset: usize) -> TensorData<f64> {
    let steps = (shape.iter().zip(strides)).map(|(size, stride)| size.saturating_sub(1) * stride);
    let storage = (0..=offset + steps.sum::<usize>()).map(|position| position as f64);
    TensorData::with_strides(storage.collect(), shape, strides, offset).unwrap()
}

fn stepped_slice(random: &mut StdRng) -> (Vec<usize>, Vec<usize>) {
    let (mut shape, mut strides, mut inside) = (Vec::new(), Vec::new(), 1);
    for _ in 0..random.random_range(0..5) {
        let (size, step) = (random.random_range(1..5), random.random_range(1..4));
        shape.insert(0, size);
        strides.insert(0, step * inside);
        inside *= (size - 1) * step + random.random_range(1..4);
    }
    (shape, strides)
}

/// Sends a view to the file and back into a like one. Says whether each way took a copy.
fn round_trip(
    file: &mut File,
    (shape, strides): (&[usize], &[usize]),
    options: WriteOptions,
) -> [bool; 2] {
    let source = view(shape, strides, 3);
    let layout = format!("{shape:?} by {strides:?}, {options:?}");
    let written = file.write("view", &source, options).unwrap();
    assert!(file.read::<f64>("view").unwrap().0 == source, "{layout}");

    let blank = vec![-1.0; source.storage().len()];
    let mut target = TensorData::with_strides(blank, shape, strides, 3).unwrap();
    let read = file.read_into("view", &mut target).unwrap();
    assert!(target == source, "{layout}");
    if target.offset() == 3 {
        let changed = target.storage().iter().filter(|&&x| x != -1.0).count();
        assert_eq!(changed, source.size(), "{layout}");
    }
    [written.copied, read.copied]
}

#[test]
fn no_stepped_slice_is_copied_and_any_other_layout_is_still_right() {
    let (_folder, path) = scratch("a.h5");
    let random = &mut StdRng::seed_from_u64(0);
    File::create(&path, |file| {
        let mut counts = [0, 0];
        for case in 0..200 {
            let options = [plain(), plain().deflate(1)][case % 2];
            let (shape, strides) = stepped_slice(random);
            assert_eq!(round_trip(file, (&shape, &strides), options), [false; 2]);

            let strides = Vec::from_iter(shape.iter().map(|_| random.random_range(0..12)));
            let [written, read] = round_trip(file, (&shape, &strides), options);
            let rising = view(&shape, &strides, 0)
                .to_vec()
                .is_sorted_by(|a, b| a < b);
            assert!(
                written == read && (written || rising),
                "{shape:?} by {strides:?}"
            );
            counts[usize::from(written)] += 1;
        }
        assert!(counts.iter().all(|&count| count > 30), "{counts:?}");
        Ok(())
    })
    .unwrap();
}

#[test]
fn the_awkward_layouts_are_copied_only_if_they_fail_the_rule() {
    let (_folder, path) = scratch("a.h5");
    let cases: [(&[usize], &[usize], bool); 9] = [
        (&[2, 2], &[1, 2], true),
        (&[2, 2], &[0, 1], true),
        (&[2, 2], &[1, 1], true),
        (&[2, 2, 2], &[5, 3, 1], true),
        (&[2, 1, 3], &[3, 1, 1], false),
        (&[2, 2, 2], &[5, 2, 1], false),
        (&[], &[], false),
        (&[3, 0], &[0, 0], false),
        (&[1; 32], &[7; 32], false),
    ];
    File::create(&path, |file| {
        for (shape, strides, copied) in cases {
            for options in [plain(), plain().deflate(9)] {
                assert_eq!(round_trip(file, (shape, strides), options), [copied; 2]);
            }
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_complex_compound_needs_no_copy_if_its_steps_are_whole_pairs() {
    let (_folder, path) = scratch("a.h5");
    let cases: [(&[usize], &[usize], bool); 6] = [
        (&[2], &[1], false),
        (&[2], &[3], true),
        (&[3, 2], &[4, 1], false),
        (&[3, 2], &[3, 1], true),
        (&[3, 2], &[8, 2], true),
        (&[2, 1, 3, 2], &[20, 7, 6, 1], false),
    ];
    File::create(&path, |file| {
        for (shape, strides, copied) in cases {
            for options in [plain(), plain().deflate(1)] {
                let [compound, axis] = [Complex::Compound, Complex::LastAxis]
                    .map(|complex| round_trip(file, (shape, strides), options.complex(complex)));
                assert_eq!((compound, axis), ([copied; 2], [false; 2]), "{strides:?}");
            }
        }
        Ok(())
    })
    .unwrap();
}

/// The allocator is the witness: there is room for the storage, and none for a copy of the view.
#[test]
fn a_view_that_is_said_not_to_be_copied_needs_no_memory() {
    within_memory(10, |folder| {
        let storage = vec![1.0_f32; 2 << 20];
        let mut half = TensorData::with_strides(storage, [1024, 1024], [2048, 1], 5).unwrap();
        File::create(folder.join("a.h5"), |file| {
            assert!(!file.write("half", &half, plain())?.copied);
            assert!(!file.read_into("half", &mut half)?.copied);
            let copy = file.write("half", &half.transpose(0, 1).unwrap(), plain());
            assert!(copy.unwrap_err().to_string().contains("memory"));
            // The failed replacement left the old data set, and nothing else.
            assert_eq!(file.members("/")?, ["half"]);
            let corner = [SlabAxis::from(1023..1024); 2];
            assert_eq!(file.read_slice::<f32>("half", &corner)?.0.to_vec(), [1.0]);
            Ok(())
        })
        .unwrap();
    });
}

#[test]
fn reading_into_a_view_changes_no_other_array() {
    let (_folder, path) = scratch("a.h5");
    File::create(&path, |file| {
        file.write("a", &counting::<i32>(&[2, 2]), plain())?;
        let whole = TensorData::new(vec![9_i64; 8], [2, 4]).unwrap();
        let mut part = whole.slice(1, 0..4, 2).unwrap();
        let transfer = file.read_into("a", &mut part)?;
        assert!(transfer.copied && transfer.converted);
        assert_eq!(
            (part.to_vec(), whole.to_vec()),
            (vec![0, 1, 2, 3], vec![9; 8])
        );
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_hyperslab_of_a_file_moves_just_the_elements_that_it_picks() {
    let (_folder, path) = scratch("a.h5");
    let random = &mut StdRng::seed_from_u64(1);
    File::create(&path, |file| {
        for case in 0..120 {
            let whole = view(&[5, 7, 2], &[14, 2, 1], 0);
            let options = [plain(), plain().deflate(1)][case % 2];
            let options = [options, options.complex(Complex::Compound)][case / 2 % 2];
            file.write("a", &whole, options)?;
            let slab = [5, 7, 2].map(|extent| {
                loop {
                    let [offset, stride, count, block] = [0; 4].map(|_| random.random_range(0..4));
                    let axis = SlabAxis {
                        offset,
                        stride,
                        count,
                        block,
                    };
                    if axis.fits(extent) && (count * block > 0 || case % 50 == 0) {
                        break axis;
                    }
                }
            });
            let picks = |(axis, &i): (&SlabAxis, &usize)| {
                let mut starts = (0..axis.count).map(|k| axis.offset + k * axis.stride);
                starts.any(|start| (start..start + axis.block).contains(&i))
            };
            let picked = Vec::from_iter(whole.indices().map(|at| slab.iter().zip(&at).all(picks)));
            let expected = Vec::from_iter((0..70).filter(|&i| picked[i]).map(|i| i as f64));
            let (part, _) = file.read_slice::<f64>("a", &slab)?;
            assert_eq!(part.to_vec(), expected, "{slab:?}");

            let mut spaced = view(part.shape(), &[100, 4, 1], 1);
            assert!(!file.read_slice_into("a", &slab, &mut spaced)?.copied);
            assert!(spaced == part, "{slab:?}");

            let source = view(part.shape(), &[100, 4, 1], 1000);
            assert!(!file.write_slice("a", &slab, &source)?.copied);
            let mut new = source.to_vec().into_iter();
            let after = (0..70).map(|i| {
                if picked[i] {
                    new.next().unwrap()
                } else {
                    i as f64
                }
            });
            assert_eq!(
                file.read::<f64>("a")?.0.to_vec(),
                Vec::from_iter(after),
                "{slab:?}"
            );
        }
        Ok(())
    })
    .unwrap();
}
