//! Data-parallel training in which each rank keeps only a shard of the optimiser's state.

use std::collections::{HashMap, HashSet};

use super::error::require;
use super::{
    Bucket, Communicator, DataParallel, GridError, all_gather, buckets, owned_pieces, owned_ranges,
    sharded_step, weighted_mean,
};
use crate::module::{Buffer, Module, Parameter};
use crate::optim::Optimizer;
use crate::tensor::Tensor;

const BUCKET_BYTES: usize = 1 << 20;

/// Takes the steps that [`DataParallel`] and an optimiser would, for the same traffic, with the
/// optimiser's state divided among the ranks. This is stage 1 of ZeRO.
///
/// ```
/// # use matchstick::{grid::*, prelude::*};
/// let (inputs, targets) = (Tensor::rand([3, 4, 5]), Tensor::rand([3, 4, 1]));
/// let weights = on_threads(3, |world| {
///     let model = Linear::new(5, 1);
///     let mut optimizer = ShardedOptimizer::new(world, &model, |pieces| AdamW::new(pieces, 0.1))?;
///     let (x, y) = (inputs.select(0, world.rank()), targets.select(0, world.rank()));
///     optimizer.step(4, || mse_loss(&model.forward(&x), &y))?;
///     Ok(model.weight.value().to_vec::<f32>())
/// })?;
/// assert_eq!(weights[0], weights[2]);
/// # Ok::<(), GridError>(())
/// ```
///
/// The optimiser must treat each element by itself, as all of the library's do.
pub struct ShardedOptimizer<'a, O> {
    world: &'a dyn Communicator,
    buckets: Vec<Bucket>,
    frozen: Vec<Parameter<Tensor>>,
    local: O,
}

/// A cell of the local optimiser's state, and the cell of an unsharded one that it is a part of.
struct Cells {
    local: Buffer<Tensor>,
    whole: Buffer<Tensor>,
    /// Where the part starts, or `None` for a number that every rank has, such as a count of steps.
    start: Option<usize>,
}

impl<'a, O: Optimizer> ShardedOptimizer<'a, O> {
    /// Gives this rank's `model` rank 0's weights, and has `make` build an optimiser for this rank's
    /// piece of each parameter that is not frozen. A piece is a vector, and may be empty. They come
    /// in the order of the model's parameters, which is how to pick some for a group.
    ///
    /// # Errors
    ///
    /// Where [`DataParallel::new`] fails, if the ranks have frozen different parameters, or if the
    /// optimiser has state or a group for anything but the pieces.
    pub fn new(
        world: &'a dyn Communicator,
        model: &dyn Module<Tensor>,
        make: impl FnOnce(Vec<Parameter<Tensor>>) -> O,
    ) -> Result<Self, GridError> {
        DataParallel::new(world, model)?;
        let named = model.named_parameters().into_iter();
        let (frozen, trained): (Vec<_>, Vec<_>) = named.partition(|(_, it)| it.is_frozen());
        let (names, frozen): (Vec<_>, Vec<_>) = frozen.into_iter().unzip();
        world.agree(&format!("shard all parameters but {names:?}"))?;

        let trained = Vec::from_iter(trained.into_iter().map(|(_, parameter)| parameter));
        let kind = |it: &Parameter<Tensor>| (it.value().dtype(), it.value().device());
        let bytes = |x: &Tensor| x.size() * x.dtype().bytes();
        let mut all = Vec::new();
        for alike in trained.chunk_by(|a, b| kind(a) == kind(b)) {
            let sizes: Vec<usize> = values(alike).iter().map(bytes).collect();
            for run in buckets(&sizes, BUCKET_BYTES) {
                let parameters = alike[run].to_vec();
                let pieces = owned_pieces(world, &values(&parameters));
                let pieces = pieces.into_iter().map(Parameter::new).collect();
                all.push(Bucket { parameters, pieces });
            }
        }
        let pieces = Vec::from_iter(all.iter().flat_map(|bucket| bucket.pieces.clone()));
        let ids = HashSet::<_>::from_iter(pieces.iter().map(Parameter::id));
        let local = make(pieces);
        require!(
            local.state().iter().all(|(it, ..)| ids.contains(&it.id())),
            "a sharded optimiser and its parameter groups must be made of the pieces, not the model's parameters"
        );
        Ok(Self {
            world,
            local,
            buckets: all,
            frozen,
        })
    }

    /// This rank's optimiser, through which to set the learning rate. Every rank must set the same.
    pub fn local(&mut self) -> &mut O {
        &mut self.local
    }

    /// Takes a step on the whole batch, and returns its loss. Every rank must call it.
    ///
    /// `loss` gives the mean over this rank's `samples`, and is not called if there are none. A
    /// parameter that no rank used does not move.
    ///
    /// # Errors
    ///
    /// If no rank has a sample, a parameter that was frozen at first no longer is, or the
    /// communicator fails.
    pub fn step(
        &mut self,
        samples: usize,
        loss: impl FnOnce() -> Tensor,
    ) -> Result<f64, GridError> {
        require!(
            self.frozen.iter().all(Parameter::is_frozen),
            "a parameter has been unfrozen, and has no shards: make a new `ShardedOptimizer`"
        );
        let own = (samples > 0).then(loss).map(|x| (x.item(), x.backward()));
        let (loss, grads) = own.unwrap_or_default();
        // The weights may have been loaded or changed since the last step.
        self.view_weights();
        sharded_step(self.world, &self.buckets, &mut self.local, &grads, samples)?;
        // This frees the pieces' own storage, and any old weights that they were views of.
        self.view_weights();
        let loss = Tensor::from_vec(vec![loss], ());
        Ok(weighted_mean(self.world, &[loss], samples)?[0].item())
    }

    fn view_weights(&self) {
        for Bucket { parameters, pieces } in &self.buckets {
            let views = owned_pieces(self.world, &values(parameters));
            for (piece, view) in pieces.iter().zip(views) {
                piece.set(view);
            }
        }
    }

    /// Gives rank 0's `whole` all the ranks' state, and the learning rate, so that it can be
    /// [saved](crate::store::save_checkpoint). Every rank must call it, with an optimiser of the
    /// model's own parameters.
    ///
    /// # Errors
    ///
    /// If `whole` has other settings or lacks a parameter, or the communicator fails.
    pub fn gather_state(&self, whole: &mut dyn Optimizer) -> Result<(), GridError> {
        self.world.agree("gather an optimiser's state")?;
        for cells in self.cells(whole)? {
            let mut state = cells.local.value();
            if cells.start.is_some() {
                state = all_gather(self.world, &state)?.reshape(cells.whole.value().shape());
            }
            if self.world.rank() == 0 {
                cells.whole.set(state);
            }
        }
        whole.set_learning_rate(self.local.learning_rate());
        Ok(())
    }

    /// Copies this rank's shard of the state of `whole`, an optimiser of the model's own parameters
    /// that may have been [loaded](crate::store::load_checkpoint), and its learning rate.
    ///
    /// # Errors
    ///
    /// If `whole` has other settings or lacks a parameter. Nothing has then changed.
    pub fn load_state(&mut self, whole: &dyn Optimizer) -> Result<(), GridError> {
        for cells in self.cells(whole)? {
            let mut state = cells.whole.value();
            if let Some(start) = cells.start {
                let length = cells.local.value().size();
                // A view would keep the whole state alive, and `cat` copies.
                state = Tensor::cat(&[state.reshape([state.size()]).narrow(0, start, length)], 0);
            }
            cells.local.set(state);
        }
        self.local.set_learning_rate(whole.learning_rate());
        Ok(())
    }

    fn cells(&self, whole: &dyn Optimizer) -> Result<Vec<Cells>, GridError> {
        let (own, other) = (self.local.settings(), whole.settings());
        require!(
            own == other,
            "the sharded optimiser has the settings {own:?}, and the other has {other:?}"
        );
        let mut places = HashMap::new();
        for Bucket { parameters, pieces } in &self.buckets {
            let sizes: Vec<usize> = values(parameters).iter().map(Tensor::size).collect();
            let ranges = owned_ranges(&sizes, self.world.rank(), self.world.ranks());
            for ((piece, parameter), range) in pieces.iter().zip(parameters).zip(ranges) {
                places.insert(piece.id(), (parameter.id(), range.start));
            }
        }
        let mut wholes: HashMap<_, _> = (whole.state().into_iter())
            .map(|(parameter, name, cell)| ((parameter.id(), name), cell))
            .collect();
        let pair = |(piece, name, local): (Parameter<Tensor>, &'static str, Buffer<Tensor>)| {
            let &(parameter, start) = places.get(&piece.id())?;
            Some(Cells {
                start: (local.value().dims() > 0).then_some(start),
                whole: wholes.remove(&(parameter, name))?,
                local,
            })
        };
        let cells: Option<_> = self.local.state().into_iter().map(pair).collect();
        let lacking = "the other optimiser lacks state for some of the model's parameters";
        cells.ok_or_else(|| GridError::Invalid(lacking.into()))
    }
}

fn values(parameters: &[Parameter<Tensor>]) -> Vec<Tensor> {
    parameters.iter().map(Parameter::value).collect()
}
