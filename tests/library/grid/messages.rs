//! What every communicator promises, and how a job on threads ends.

use std::panic::catch_unwind;
use std::path::Path;

use matchstick::grid::{Communicator, GridError, RankError, on_threads, ring_all_reduce};
use matchstick::prelude::*;

use super::{assert_close, assert_error, on_1_to_4_threads};

pub fn tensors_arrive_whole(world: &dyn Communicator, _: &Path) -> Result<(), RankError> {
    let (rank, ranks) = (world.rank(), world.ranks());
    let (next, previous) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
    let mut sent = 0;
    for dtype in [DType::F32, DType::F64, DType::I64, DType::U8, DType::Bool] {
        // Rank 0's is empty, and the rest are not contiguous.
        let of = |rank: usize| {
            let numbers = Tensor::arange(0..3 * rank as i64).to_dtype(dtype);
            numbers.reshape([3, rank]).transpose(0, 1)
        };
        let got = world.send_receive(next, &of(rank), previous)?;
        assert_close(&got, &of(previous), 0.0);
        sent += 3 * rank * dtype.bytes();
        assert_eq!(world.bytes_sent(), sent as u64);
    }
    for root in 0..ranks {
        let mine = Tensor::full(vec![2; rank], rank as f64).requires_grad();
        let got = world.broadcast(root, &mine)?;
        assert_close(&got, &Tensor::full(vec![2; root], root as f64), 0.0);
        assert!(!got.is_tracked());
    }
    assert_error(world.receive(ranks), "there is no rank");
    assert_error(world.send(ranks, &Tensor::ones([1])), "there is no rank");
    assert_error(
        world.broadcast(ranks, &Tensor::ones([1])),
        "there is no rank",
    );
    Ok(())
}

/// Under MPI, this checks the ring against MPI's own all-reduce.
pub fn sums_agree(world: &dyn Communicator, _: &Path) -> Result<(), RankError> {
    for dtype in [DType::F32, DType::F64, DType::I64] {
        for shape in [&[][..], &[0, 2], &[2], &[7, 11], &[100_003]] {
            manual_seed(1);
            let draw = |_| Tensor::randint(-99..99, shape).to_dtype(dtype);
            let all: Vec<Tensor> = (0..world.ranks()).map(draw).collect();
            let (mine, sum) = (&all[world.rank()], Tensor::stack(&all, 0).sum(0));
            assert_close(&world.all_reduce(mine)?, &sum, 0.0);
            assert_close(&ring_all_reduce(world, mine)?, &sum, 0.0);
        }
    }
    let bytes = Tensor::ones([2]).to_dtype(DType::U8);
    assert_error(world.all_reduce(&bytes), "cannot all-reduce u8");
    Ok(())
}

#[test]
fn threads_keep_a_communicators_promises() {
    on_1_to_4_threads(tensors_arrive_whole);
    on_1_to_4_threads(sums_agree);
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    let error = on_threads(5, |world| {
        match world.rank() {
            0 => world.send(1, &Tensor::ones([1]))?,
            1 => drop(world.receive(2)?),
            2 => world.agree("take a step")?,
            3 => drop(world.send_receive(0, &Tensor::ones([1]), 4)?),
            _ => {}
        }
        Ok(())
    });
    let expected = "deadlock:
  rank 0 waits to send to rank 1
  rank 1 waits to receive from rank 2
  rank 2 waits for all ranks to take a step
  rank 3 waits to send to rank 0, and to receive from rank 4
  rank 4 has ended";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn a_failure_is_reported_even_if_the_ranks_ignore_it() {
    let outcome = on_threads(2, |world| Ok(world.receive(1 - world.rank()).is_ok()));
    assert!(matches!(outcome, Err(GridError::Deadlock(_))));
}

#[test]
fn ranks_that_disagree_are_both_quoted() {
    let outcome = on_threads(3, |world| {
        Ok(world.all_reduce(&Tensor::ones([2, 3 + world.rank() / 2]))?)
    });
    let quotes = "rank 0: all-reduce f32 [2, 3]\n  rank 2: all-reduce f32 [2, 4]";
    assert_error(outcome, quotes);
}

#[test]
fn the_first_error_or_panic_ends_the_job() {
    let outcome = on_threads(3, |world| match world.rank() {
        1 => Err("the disk is full".into()),
        _ => Ok(world.receive(1).unwrap()),
    });
    assert_error(outcome, "rank 1 failed: the disk is full");

    let panic = catch_unwind(|| {
        on_threads(3, |world| {
            assert!(world.rank() != 2, "rank 2 trips");
            Ok(world.receive(2).unwrap())
        })
    });
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"rank 2 trips"));
    for ranks in [0, 257] {
        assert_error(on_threads(ranks, |_| Ok(())), "from 1 to 256");
    }
}

#[test]
fn ranks_divide_the_threads_and_inherit_the_device_and_the_seed() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(7)
        .build()
        .unwrap();
    let threads = |ranks| pool.install(|| on_threads(ranks, |_| Ok(rayon::current_num_threads())));
    assert_eq!(threads(2).unwrap(), [3, 3]);
    assert_eq!(threads(8).unwrap(), [1; 8]);

    let devices = with_device(Device::Naive, || on_threads(2, |_| Ok(Device::current())));
    assert_eq!(devices.unwrap(), [Device::Naive; 2]);

    let draws = || {
        manual_seed(5);
        on_threads(2, |_| Ok(Tensor::rand(()).item())).unwrap()
    };
    assert_eq!(draws(), draws());
    assert_ne!(draws()[0], draws()[1]);
}
