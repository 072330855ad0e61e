//! Models, and runs that stop and carry on.

use std::collections::HashMap;
use std::fmt::Debug;
use std::fs;
use std::ops::Range;
use std::path::Path;

use matchstick::prelude::*;
use matchstick::random::permutation;
use matchstick::store::{self, Cause, Notes};
use safetensors::SafeTensors;

use super::{all_exact, assert_refused, exact, sample, scratch};

/// From `[batch, 2, 8]` to three logits.
fn network() -> Sequential {
    Sequential::new()
        .then(Conv1d::new(2, 4, 3))
        .then(BatchNorm::new(4))
        .then(Relu)
        .then(MultiheadAttention::new(6, 2, Mask::None))
        .then(LayerNorm::new(6))
        .then(Flatten)
        .then(Linear::new(24, 3))
}

/// Trains on shuffled batches, at a rate that only the optimiser remembers.
fn train(model: &Sequential, optimizer: &mut dyn Optimizer, epochs: Range<usize>) {
    let inputs = (Tensor::linspace(0.0, 500.0, 12 * 16).sin()).reshape([12, 2, 8]);
    let inputs = inputs.to_dtype(model.parameters()[0].value().dtype());
    for _ in epochs {
        for batch in permutation(12).chunks(4) {
            let rows = Tensor::from_vec(batch.iter().map(|&i| i as i64).collect(), 4);
            let labels = Tensor::from_vec(batch.iter().map(|&i| i as i64 % 3).collect(), 4);
            let logits = model.forward(&inputs.index_select(0, &rows));
            optimizer.step(&cross_entropy(&logits, &labels).backward());
        }
        optimizer.set_learning_rate(optimizer.learning_rate() / 1.1);
    }
}

/// All that a checkpoint restores. Looking at the generator moves it on.
fn snapshot(model: &Sequential, optimizer: &dyn Optimizer) -> impl Debug + PartialEq + use<> {
    let state = Vec::from_iter(
        optimizer
            .state()
            .iter()
            .map(|(_, _, cell)| exact(&cell.value())),
    );
    (
        all_exact(&model.state_dict()),
        state,
        optimizer.learning_rate(),
        permutation(20),
    )
}

/// Changes one entry of a file's metadata, by way of the `safetensors` crate.
fn set_metadata(path: &Path, key: &str, value: &str) {
    let bytes = fs::read(path).unwrap();
    let (_, header) = SafeTensors::read_metadata(&bytes).unwrap();
    let mut metadata = header.metadata().clone().unwrap();
    metadata.insert(key.into(), value.into());
    let tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
    fs::write(
        path,
        safetensors::serialize(tensors, Some(metadata)).unwrap(),
    )
    .unwrap();
}

#[test]
fn a_model_from_pytorch_gives_pytorchs_output_and_is_saved_as_it_came() {
    let model = network();
    store::load_model(sample("network.safetensors"), &model).unwrap();
    model.eval();
    let run = store::load_npz(sample("network_run.npz")).unwrap();
    let errors = (model.forward(&run["input"]) - &run["output"]).to_vec::<f32>();
    assert!(
        errors.len() == 6 && errors.iter().all(|error| error.abs() < 1e-5),
        "{errors:?}"
    );

    let (_folder, path) = scratch("a.safetensors");
    store::save_model(&path, &model).unwrap();
    let files = [path, sample("network.safetensors")].map(|path| fs::read(path).unwrap());
    let [ours, theirs] = files.each_ref().map(|bytes| {
        HashMap::<_, _>::from_iter(SafeTensors::deserialize(bytes).unwrap().tensors())
    });
    assert_eq!(ours, theirs);
}

#[test]
fn a_batch_norms_count_may_be_absent_a_float_or_a_vector() {
    const COUNT: &str = "1.num_batches_tracked";
    let mut state = store::load_safetensors(sample("network.safetensors")).unwrap();
    for (given, count) in [
        (None, 0_i64),
        (Some(Tensor::new(3.0)), 3),
        (Some(Tensor::from_vec(vec![4_i64], [1])), 4),
    ] {
        state.remove(COUNT);
        state.extend(given.map(|value| (COUNT.to_owned(), value)));
        let model = network();
        model.load_state_dict(&state).unwrap();
        state.insert(COUNT.to_owned(), Tensor::from_vec(vec![count], ()));
        assert_eq!(all_exact(&model.state_dict()), all_exact(&state));
    }
    state.remove("1.running_var");
    let error = network().load_state_dict(&state).unwrap_err();
    assert_eq!(error.faults(), ["1.running_var is missing"]);
}

#[test]
fn a_resumed_run_equals_the_unbroken_run() {
    type MakeOptimizer = fn(&Sequential) -> Box<dyn Optimizer>;
    let optimizers: [MakeOptimizer; 4] = [
        |model| Box::new(Sgd::new(model.parameters(), 0.1)),
        |model| Box::new(Sgd::new(model.parameters(), 0.1).momentum(0.9)),
        |model| Box::new(Adam::new(model.parameters(), 0.01).weight_decay(0.1)),
        |model| Box::new(AdamW::new(model.parameters(), 0.01)),
    ];
    let (_folder, path) = scratch("a.safetensors");
    for (optimizer, dtype) in optimizers
        .iter()
        .flat_map(|o| [(o, DType::F32), (o, DType::F64)])
    {
        let start = |seed| {
            manual_seed(seed);
            let model = network().then(Dropout::new(0.3));
            model.set_dtype(dtype);
            (optimizer(&model), model)
        };
        let (mut optimizer, model) = start(0);
        train(&model, &mut *optimizer, 0..4);
        let unbroken = snapshot(&model, &*optimizer);

        let (mut optimizer, model) = start(0);
        train(&model, &mut *optimizer, 0..2);
        store::save_checkpoint(&path, &model, &*optimizer, &Notes::new()).unwrap();
        train(&model, &mut *optimizer, 2..4);
        assert!(
            snapshot(&model, &*optimizer) == unbroken,
            "saving disturbed the run"
        );

        let (mut optimizer, model) = start(1);
        store::load_checkpoint(&path, &model, &mut *optimizer).unwrap();
        train(&model, &mut *optimizer, 2..4);
        assert!(
            snapshot(&model, &*optimizer) == unbroken,
            "the resumed run differs"
        );
    }
}

#[test]
fn a_checkpoint_has_the_layout_that_the_manual_gives() {
    let (_folder, path) = scratch("a.safetensors");
    let model = Linear::new(2, 3);
    let optimizer = Adam::new([model.bias.clone()], 0.25);
    manual_seed(0);
    let notes = Notes::from([("epoch".into(), "3".into())]);
    store::save_checkpoint(&path, &model, &optimizer, &notes).unwrap();
    let names = Vec::from_iter(store::load_safetensors(&path).unwrap().into_keys());
    let state = ["exp_avg", "exp_avg_sq", "step"].map(|name| format!("optimizer/bias.{name}"));
    assert_eq!(names, ["bias", &state[0], &state[1], &state[2], "weight"]);

    let bytes = fs::read(&path).unwrap();
    let (_, header) = SafeTensors::read_metadata(&bytes).unwrap();
    // The first four outputs of SplitMix64 from 0, which is how a seed becomes a state.
    let words =
        "[16294208416658607535,7960286522194355700,487617019471545679,17909611376780542444]";
    let expected = [
        ("format", "pt"),
        ("matchstick.checkpoint", "3"),
        ("optimizer.kind", "Adam"),
        ("optimizer.betas", "(0.9, 0.999)"),
        ("optimizer.epsilon", "0.00000001"),
        ("optimizer.weight_decay", "0"),
        ("learning_rate", "0.25"),
        ("generator", words),
        ("note.epoch", "3"),
    ];
    let expected = HashMap::from(expected.map(|(key, text)| (key.into(), text.into())));
    assert_eq!(header.metadata(), &Some(expected));

    store::save_checkpoint(&path, &model, &optimizer, &notes).unwrap();
    assert!(
        fs::read(&path).unwrap() == bytes,
        "the same run gave other bytes"
    );
}

#[test]
fn notes_come_back_as_they_were_whatever_they_say() {
    let (_folder, path) = scratch("a.safetensors");
    let model = Linear::new(2, 3);
    let mut optimizer = Sgd::new(model.parameters(), 0.1);
    let keys = [
        "",
        "learning_rate",
        "format",
        "matchstick.checkpoint",
        "note.x",
        "\"é\0",
    ];
    let notes = Notes::from(keys.map(|key| (key.into(), format!("{key}\r\n\t\\ 🔥"))));
    store::save_checkpoint(&path, &model, &optimizer, &notes).unwrap();
    assert_eq!(store::read_notes(&path).unwrap(), notes);
    assert_eq!(
        store::load_checkpoint(&path, &model, &mut optimizer).unwrap(),
        notes
    );
}

#[test]
fn a_model_loads_from_a_checkpoint_but_not_the_reverse() {
    let (_folder, path) = scratch("a.safetensors");
    let (trained, fresh) = (network(), network());
    let mut optimizer = Adam::new(trained.parameters(), 0.1);
    manual_seed(0);
    store::save_checkpoint(&path, &trained, &optimizer, &Notes::new()).unwrap();
    let first = permutation(20);
    store::load_model(&path, &fresh as &dyn Layer).unwrap();
    assert_eq!(
        all_exact(&fresh.state_dict()),
        all_exact(&trained.state_dict())
    );
    assert_ne!(permutation(20), first, "the generator was restored too");

    store::save_model(&path, &trained).unwrap();
    assert_refused(store::read_notes(&path), &path, "not a checkpoint");
    let result = store::load_checkpoint(&path, &trained, &mut optimizer);
    assert_refused(result, &path, "not a checkpoint");
}

#[test]
fn one_error_lists_every_misfit_and_nothing_changes() {
    let (_folder, path) = scratch("a.safetensors");
    let first = || Sequential::new().then(Linear::new(2, 3));
    let saved = first().then(Linear::new(3, 4)).then(Linear::new(4, 1));
    let optimizer = Sgd::new(saved.parameters()[..3].to_vec(), 0.5).momentum(0.9);
    store::save_checkpoint(&path, &saved, &optimizer, &Notes::new()).unwrap();

    let model = first()
        .then(Linear::new(5, 4))
        .then(Relu)
        .then(Linear::new(4, 1));
    let mut optimizer = Sgd::new(model.parameters()[1..4].to_vec(), 0.1).momentum(0.9);
    optimizer.state()[0].2.set(Tensor::ones(3));
    manual_seed(5);
    let before = snapshot(&model, &optimizer);
    manual_seed(5);
    let error = store::load_checkpoint(&path, &model, &mut optimizer).unwrap_err();
    assert_refused(store::load_model(&path, &model), &path, "3.bias is missing");
    assert_eq!(snapshot(&model, &optimizer), before);

    let expected = [
        "1.weight has shape [4, 3], not [4, 5]",
        "3.weight is missing",
        "3.bias is missing",
        "optimizer/1.weight.momentum_buffer has shape [4, 3], not [4, 5]",
        "optimizer/1.bias.momentum_buffer is missing",
        "2.bias is extra",
        "2.weight is extra",
        "optimizer/0.weight.momentum_buffer is extra",
    ];
    assert!(
        expected
            .iter()
            .all(|fault| error.to_string().contains(fault)),
        "{error}"
    );
    assert!(matches!(&error.cause, Cause::Mismatch(misfit) if misfit.faults() == expected));
}

#[test]
fn another_kind_of_optimiser_is_not_blamed_on_the_model() {
    let ((_folder, path), model) = (scratch("run.safetensors"), Linear::new(2, 1));
    let adam = Adam::new(model.parameters(), 0.1);
    store::save_checkpoint(&path, &model, &adam, &store::Notes::new()).unwrap();
    let loaded = store::load_checkpoint(&path, &model, &mut Sgd::new(model.parameters(), 0.1));
    assert_refused(loaded, &path, "saved with another optimiser");
}

#[test]
fn a_newer_version_or_a_bad_field_is_refused_and_nothing_changes() {
    let (_folder, path) = scratch("a.safetensors");
    let (saved, model) = (network(), network());
    let mut optimizer = Sgd::new(model.parameters(), 0.1);
    for (key, value, cause) in [
        (
            "learning_rate",
            "-1",
            "learning_rate is missing or not valid",
        ),
        ("learning_rate", "NaN", "learning_rate"),
        ("generator", "[1,2,3]", "generator"),
        ("generator", "[0,0,0,0]", "generator"),
        ("matchstick.checkpoint", "one", "matchstick.checkpoint"),
        (
            "matchstick.checkpoint",
            "4",
            "version 4, and this matchstick reads up to version 3",
        ),
    ] {
        let other = Sgd::new(saved.parameters(), 0.5);
        store::save_checkpoint(&path, &saved, &other, &Notes::new()).unwrap();
        set_metadata(&path, key, value);
        manual_seed(5);
        let before = snapshot(&model, &optimizer);
        manual_seed(5);
        assert_refused(
            store::load_checkpoint(&path, &model, &mut optimizer),
            &path,
            cause,
        );
        assert_eq!(snapshot(&model, &optimizer), before);
    }
    assert_refused(store::load_model(&path, &model), &path, "version 4");
    assert_refused(store::read_notes(&path), &path, "version 4");
}

#[test]
fn a_tied_weight_is_saved_once_and_stays_tied() {
    let (_folder, path) = scratch("a.safetensors");
    let [saved, model] = [(); 2].map(|()| {
        let (first, mut second) = (Linear::new(2, 2), Linear::new(2, 2));
        second.weight = first.weight.clone();
        Sequential::new().then(first).then(second)
    });
    let optimizer = |model: &Sequential| Sgd::new(model.parameters(), 0.1).momentum(0.9);
    store::save_checkpoint(&path, &saved, &optimizer(&saved), &Notes::new()).unwrap();
    assert_eq!(store::load_safetensors(&path).unwrap().len(), 3 + 3);
    store::load_checkpoint(&path, &model, &mut optimizer(&model)).unwrap();
    let x = Tensor::ones([1, 2]);
    assert_eq!(exact(&model.forward(&x)), exact(&saved.forward(&x)));
}

#[test]
fn an_optimiser_of_another_model_is_refused() {
    let (_folder, path) = scratch("a.safetensors");
    let (model, other) = (Linear::new(2, 3), Linear::new(2, 3));
    let cause = "a parameter of shape [3, 2] that is not in the model";
    let mut stranger = Adam::new(other.parameters(), 0.1);
    assert_refused(
        store::save_checkpoint(&path, &model, &stranger, &Notes::new()),
        &path,
        cause,
    );
    store::save_checkpoint(&path, &other, &stranger, &Notes::new()).unwrap();
    assert_refused(
        store::load_checkpoint(&path, &model, &mut stranger),
        &path,
        cause,
    );
}

#[test]
fn a_checkpoint_keeps_parameter_groups() {
    let (_folder, path) = scratch("a.safetensors");
    let start = |rate, decay, grouped: Range<usize>| {
        manual_seed(0);
        let model = network();
        let group = ParameterGroup::new(model.parameters().drain(grouped));
        let group = group.learning_rate(0.003).weight_decay(decay);
        let optimizer = AdamW::new(model.parameters(), rate).group(group);
        (model, optimizer)
    };
    let (model, mut optimizer) = start(0.01, 0.5, 0..2);
    train(&model, &mut optimizer, 0..2);
    store::save_checkpoint(&path, &model, &optimizer, &Notes::new()).unwrap();
    train(&model, &mut optimizer, 2..4);
    let unbroken = snapshot(&model, &optimizer);

    // Another rate for the optimiser is another ratio for the group, until it is loaded.
    let (model, mut optimizer) = start(0.7, 0.5, 0..2);
    store::load_checkpoint(&path, &model, &mut optimizer).unwrap();
    train(&model, &mut optimizer, 2..4);
    assert_eq!(snapshot(&model, &optimizer), unbroken);

    for ((model, mut other), cause) in [
        (start(0.01, 0.1, 0..2), "group_weight_decays was [0.5]"),
        (start(0.01, 0.5, 1..3), "0.weight.lr_scale is extra"),
    ] {
        assert_refused(
            store::load_checkpoint(&path, &model, &mut other),
            &path,
            cause,
        );
    }
    let mut plain = AdamW::new(model.parameters(), 0.01);
    assert_refused(
        store::load_checkpoint(&path, &model, &mut plain),
        &path,
        "another optimiser",
    );
}
