//! Other people's weights: in part, under other names, in shards, and into a model that drew none.

use std::fs;

use matchstick::prelude::*;
use matchstick::random::permutation;
use matchstick::store::{self, LoadOptions, load_model, load_model_with};
use serde_json::json;

use super::{all_exact, assert_refused, exact, named, scratch};

fn network(classes: usize) -> Sequential {
    let body = Sequential::new().then(Embedding::new(5, 3));
    body.then(Linear::new(3, classes))
}

#[test]
fn skip_init_draws_nothing_and_ends_with_its_closure() {
    manual_seed(0);
    let model = skip_init(|| network(2).then(Lstm::new(2, 2)).then(Conv2d::new(1, 1, 3)));
    let next = permutation(20);
    manual_seed(0);
    assert_eq!(next, permutation(20));
    assert!(
        model
            .state_dict()
            .values()
            .all(|x| x.strides().iter().all(|&it| it == 0))
    );
    assert!(Linear::new(1, 1).weight.value().item().is_finite());
}

#[test]
fn a_partial_load_reports_what_it_left() {
    let (_folder, path) = scratch("a.safetensors");
    let saved = network(2).then(LayerNorm::new(2));
    store::save_model(&path, &saved).unwrap();
    let (model, partial) = (network(7), LoadOptions::new().partial());
    let before = all_exact(&model.state_dict());
    let refused = |options: &LoadOptions, cause| {
        assert_refused(load_model_with(&path, &model, options), &path, cause)
    };
    refused(&partial, "1.bias has shape [2], not [7]");
    refused(&partial.clone().rename(".", "_"), "0_weight is extra");
    refused(
        &partial.clone().rename("2.", "1."),
        "are renamed \"1.bias\"",
    );
    assert_eq!(all_exact(&model.state_dict()), before);

    let (options, head) = (partial.skip("1."), exact(&model.state_dict()["1.weight"]));
    let report = load_model_with(&path, &model, &options).unwrap();
    assert_eq!(
        report.to_string(),
        "1.weight is missing\n1.bias is missing\n2.bias is extra\n2.weight is extra"
    );
    assert_eq!(
        exact(&model.state_dict()["0.weight"]),
        exact(&saved.state_dict()["0.weight"])
    );
    assert_eq!(exact(&model.state_dict()["1.weight"]), head);
    let unset = load_model_with(&path, &skip_init(|| network(7)), &options);
    assert_refused(unset, &path, "1.weight is missing, and `skip_init`");
}

#[test]
fn names_are_changed_in_turn() {
    let (_folder, path) = scratch("a.safetensors");
    let state = named([
        ("bert.self.gamma", Tensor::new([3.])),
        ("cls.x", Tensor::ones(1)),
    ]);
    store::save_safetensors(&path, &state).unwrap();
    let options = LoadOptions::new()
        .rename("self.gamma", "weight")
        .rename("bert.weight", "weight");
    let model = RmsNorm::new(1);
    assert_refused(
        load_model_with(&path, &model, &options),
        &path,
        "cls.x is extra",
    );
    load_model_with(&path, &model, &options.skip("cls.")).unwrap();
    assert_eq!(model.weight.value().item(), 3.0);
}

#[test]
fn an_index_leads_to_its_shards_and_nowhere_else() {
    let (folder, index) = scratch("model.safetensors.index.json");
    let (saved, model) = (network(2), skip_init(|| network(2)));
    let (mut first, shard) = (saved.state_dict(), |name| folder.path().join(name));
    store::save_safetensors(shard("b"), &first.split_off("1.")).unwrap();
    store::save_safetensors(shard("a"), &first).unwrap();
    let write = |first: &str| {
        let map = json!({"metadata": {}, "weight_map": {"0.weight": first, "1.weight": "b", "1.bias": "b"}});
        fs::write(&index, format!("\u{feff}{map:#}").replace('\n', "\r\n")).unwrap();
    };
    write("a");
    load_model(&index, &model).unwrap();
    assert_eq!(
        all_exact(&model.state_dict()),
        all_exact(&saved.state_dict())
    );
    let loaded = store::load_safetensors(folder.path()).unwrap();
    assert_eq!(all_exact(&loaded), all_exact(&saved.state_dict()));

    store::save_model(shard("all"), &saved).unwrap();
    for (first, blamed, cause) in [
        ("../a", index.clone(), "not the name of a file"),
        (
            shard("a").to_str().unwrap(),
            index.clone(),
            "not the name of a file",
        ),
        ("c", shard("c"), "os error"),
        ("b", shard("b"), "lacks \"0.weight\""),
        ("all", shard("b"), "in another shard too"),
    ] {
        write(first);
        assert_refused(load_model(&index, &model), &blamed, cause);
    }
    fs::write(&index, "{}").unwrap();
    assert_refused(load_model(&index, &model), &index, "not an index");
}
