//! What each rank on a thread is waiting for.
//!
//! A send and its receive are matched as soon as both are posted. So if every rank is waiting or has
//! ended, nothing more can happen: a deadlock is known at once, with no timeout.

use super::GridError;
use super::communicator::disagreement;
use crate::tensor::Tensor;

#[derive(Default)]
struct Seat {
    outgoing: Option<(usize, Tensor)>,
    wanted: Option<usize>,
    delivered: Option<Tensor>,
    step: Option<String>,
    ended: bool,
}

pub(super) struct Board {
    seats: Vec<Seat>,
    /// The first thing to go wrong, which stops the job.
    pub failure: Option<GridError>,
}

impl Board {
    pub fn new(ranks: usize) -> Self {
        Self {
            seats: (0..ranks).map(|_| Seat::default()).collect(),
            failure: None,
        }
    }

    pub fn post(&mut self, rank: usize, outgoing: Option<(usize, Tensor)>, wanted: Option<usize>) {
        let to = outgoing.as_ref().map(|&(to, _)| to);
        (self.seats[rank].outgoing, self.seats[rank].wanted) = (outgoing, wanted);
        if let Some(to) = to {
            self.deliver(rank, to);
        }
        if let Some(from) = wanted {
            self.deliver(from, rank);
        }
    }

    fn deliver(&mut self, from: usize, to: usize) {
        if self.seats[to].wanted == Some(from)
            && let Some((_, tensor)) = self.seats[from].outgoing.take_if(|sent| sent.0 == to)
        {
            (self.seats[to].wanted, self.seats[to].delivered) = (None, Some(tensor));
        }
    }

    pub fn take_delivery(&mut self, rank: usize) -> Option<Tensor> {
        self.seats[rank].delivered.take()
    }

    pub fn propose(&mut self, rank: usize, step: &str) {
        self.seats[rank].step = Some(step.into());
        let steps: Option<Vec<String>> = self.seats.iter().map(|seat| seat.step.clone()).collect();
        match steps {
            None => {}
            Some(steps) if steps.iter().any(|other| other != step) => {
                self.fail(disagreement(&steps));
            }
            Some(_) => self.seats.iter_mut().for_each(|seat| seat.step = None),
        }
    }

    pub fn end(&mut self, rank: usize) {
        self.seats[rank].ended = true;
    }

    pub fn fail(&mut self, failure: GridError) {
        self.failure.get_or_insert(failure);
    }

    pub fn is_waiting(&self, rank: usize) -> bool {
        let seat = &self.seats[rank];
        seat.outgoing.is_some() || seat.wanted.is_some() || seat.step.is_some()
    }

    pub fn notice_deadlock(&mut self) {
        let ranks = || 0..self.seats.len();
        let stuck = ranks().all(|rank| self.is_waiting(rank) || self.seats[rank].ended)
            && ranks().any(|rank| self.is_waiting(rank));
        if stuck && self.failure.is_none() {
            let lines = ranks().map(|rank| format!("  rank {rank} {}", self.plight(rank)));
            let report = lines.collect::<Vec<_>>().join("\n");
            self.fail(GridError::Deadlock(report));
        }
    }

    fn plight(&self, rank: usize) -> String {
        let seat = &self.seats[rank];
        match (&seat.outgoing, seat.wanted, &seat.step) {
            (Some((to, _)), Some(from), _) => {
                format!("waits to send to rank {to}, and to receive from rank {from}")
            }
            (Some((to, _)), None, _) => format!("waits to send to rank {to}"),
            (None, Some(from), _) => format!("waits to receive from rank {from}"),
            (None, None, Some(step)) => format!("waits for all ranks to {step}"),
            (None, None, None) => "has ended".into(),
        }
    }
}
