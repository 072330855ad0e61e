//! Task 5.4: a GPT's blocks, its embedding, its logits and its loss.
//!
//! Each part is probed first, with weights that switch most of it off. Then it is compared with
//! values recorded from PyTorch's `TransformerEncoderLayer`, with `norm_first` and the same weights.
//! Last, it meets a model of other sizes.

use matchstick::models::{Gpt, GptBlock};
use matchstick::prelude::*;
use matchstick::profile::profile;
use ndarray::{ArrayD, s};

use crate::support::tensors::{array, expect_tensor, resembles};
use crate::support::transformer::{
    ASKS_WHAT_IS_TRACKED, OFF_THE_GRAPH, depends_on, expect_gradients, expect_recorded,
    expect_same_when_frozen, expect_second_derivatives, odd_gpt, odd_ids, pattern, patterned,
    scale, some_ids, tiny_config, tiny_gpt,
};
use crate::support::{expect, expect_close, expect_eq, for_each, grade, grade_slow, suspect};

fn block_and_input() -> (GptBlock, Tensor) {
    (
        patterned(GptBlock::new(&tiny_config(1))),
        pattern("x", &[1, 3, 6]),
    )
}

/// Makes `layer` give 0, whatever it is given.
fn silence(layer: &Linear) {
    for parameter in [&layer.weight, &layer.bias] {
        parameter.set(parameter.value().zeros_like());
    }
}

/// Fails unless `run` depends on just those parameters of `module` whose names `uses` accepts.
fn expect_use(
    what: &str,
    module: &dyn Module<Tensor>,
    uses: fn(&str) -> bool,
    run: &dyn Fn() -> Tensor,
) {
    for (name, parameter) in module.named_parameters() {
        let verb = if uses(&name) {
            "does not use"
        } else {
            "should not use"
        };
        expect(
            depends_on(&parameter, run) == uses(&name),
            format_args!("{what} {verb} {name}"),
        );
    }
}

#[test]
fn feed_forward_adds_to_its_input() {
    grade(
        "feed_forward: the result is added to `x` itself, and only the branch is normalised, never the residual stream",
        || {
            let (block, x) = block_and_input();
            silence(&block.down);
            expect_tensor(
                "when `down` gives 0, feed_forward(x)",
                &block.feed_forward(&x),
                &array(&x),
            );
        },
    );
}

#[test]
fn feed_forward_uses_its_three_layers() {
    grade(
        "feed_forward uses `norm2`, `up` and `down`. `norm1` belongs to the attention",
        || {
            let (block, x) = block_and_input();
            let uses = |name: &str| !name.starts_with("norm1") && !name.starts_with("attention");
            expect_use("feed_forward", &block, uses, &|| block.feed_forward(&x));
        },
    );
}

#[test]
fn feed_forward_agrees_with_pytorch() {
    grade(
        "feed_forward: the order is `norm2`, `up`, `gelu_tanh`, `down`. Neither `relu` nor `gelu` is the same function",
        || {
            let (block, x) = block_and_input();
            expect_recorded(
                "feed_forward(x)",
                &block.feed_forward(&x),
                &[1, 3, 6],
                &[
                    4.417409, -3.723900, 2.773487, 1.126920, -2.682622, -2.002481, -0.094566,
                    -1.011822, 0.099505, -2.042861, 0.057844, 0.508876, 3.766054, -3.605984,
                    0.925244, 1.147820, -2.351717, -2.203115,
                ],
            );
        },
    );
}

#[test]
fn a_block_adds_to_its_input() {
    grade(
        "GptBlock::forward: the attention is added to `x` itself, and `feed_forward` does its own adding",
        || {
            let (block, x) = block_and_input();
            silence(&block.down);
            silence(&block.attention.out_proj);
            suspect(
                resembles(&block.forward(&x), &array(&(&x + block.norm1.bias.value()))),
                "`norm1` comes before `attention`, and not after it",
            );
            expect_tensor(
                "when both branches give 0, the block's output",
                &block.forward(&x),
                &array(&x),
            );
        },
    );
}

#[test]
fn a_block_agrees_with_pytorch() {
    grade(
        "GptBlock::forward: `norm1` comes before `attention`, and `feed_forward` is given the sum of that and `x`",
        || {
            let (block, x) = block_and_input();
            expect_use("the block", &block, |_| true, &|| block.forward(&x));
            expect_recorded(
                "the block's output",
                &block.forward(&x),
                &[1, 3, 6],
                &[
                    2.718128, -0.051926, 1.411112, 0.939079, -0.158732, -0.836259, 0.447465,
                    -0.194414, -0.231524, -2.320353, 2.270136, -0.110832, 0.299164, 0.284941,
                    0.225554, -1.359388, 1.369144, -0.431987,
                ],
            );
        },
    );
}

/// The sum of two rows for each of `ids`: its token's, and that of the position `place(column)`.
fn looked_up(model: &Gpt, ids: &Tensor, place: &dyn Fn(usize) -> Option<usize>) -> ArrayD<f64> {
    let [tokens, positions] =
        [&model.token, &model.position].map(|table| array(&table.weight.value()));
    let (shape, ids) = ([ids.shape(), &[model.config().width]].concat(), array(ids));
    ArrayD::from_shape_fn(shape, |at| {
        let position = place(at[1]).map_or(0.0, |row| positions[[row, at[2]]]);
        tokens[[ids[[at[0], at[1]]] as usize, at[2]]] + position
    })
}

#[test]
fn embed_adds_each_position() {
    grade(
        "embed: column t of `ids` gets row t of `position`, whichever token is there",
        || {
            let model = tiny_gpt(0);
            for count in [5, 1, 2, 8] {
                let ids = some_ids(count);
                let got = model.embed(&ids, 0);
                suspect(
                    resembles(&got, &looked_up(&model, &ids, &|_| None)),
                    "no positions are added to the tokens' vectors",
                );
                let what = format!("the embedding of ids of {:?}", ids.shape());
                expect_tensor(what, &got, &looked_up(&model, &ids, &Some));
            }
        },
    );
}

#[test]
fn embed_can_begin_later() {
    grade(
        "embed: the positions begin at `first`, and there are as many as `ids` has columns",
        || {
            let model = tiny_gpt(0);
            for (first, count) in [(2, 3), (7, 1), (3, 5)] {
                let ids = some_ids(count);
                let what = format_args!(
                    "the embedding of ids of {:?} from position {first}",
                    ids.shape()
                );
                expect_tensor(
                    what,
                    &model.embed(&ids, first),
                    &looked_up(&model, &ids, &|t| Some(first + t)),
                );
            }
        },
    );
}

#[test]
fn logits_use_every_layer() {
    grade(
        "logits: the embedding goes through every block, then `norm`, then `head`",
        || {
            for layers in [0, 1, 3] {
                let model = tiny_gpt(layers);
                expect_use("the model", &model, |_| true, &|| {
                    model.forward(&some_ids(3))
                });
            }
        },
    );
}

const LOGITS: [f64; 42] = [
    1.779643, -0.044214, 1.515739, 0.592404, -0.023297, -0.088254, 0.160355, 1.901791, -0.128775,
    1.102826, 0.522395, 0.241708, -0.278963, 0.134209, 1.865995, -0.152402, 0.934486, 0.513776,
    0.137754, -0.267513, 0.152522, 1.881717, 0.050110, 1.320769, 0.683105, 0.184714, -0.276735,
    0.017529, 1.881329, 0.173423, 1.380137, 0.790217, 0.097406, -0.271024, -0.068728, 1.960324,
    0.135040, 0.966130, 0.791100, 0.189457, -0.424421, -0.105039,
];

#[test]
fn logits_agree_with_pytorch() {
    grade(
        "logits: each block, first to last, is given just what the one before it returned",
        || {
            let got = tiny_gpt(2).forward(&some_ids(3));
            suspect(
                array(&got).iter().all(|&logit| logit >= 0.0),
                "logits are raw scores, with no softmax: the loss applies its own",
            );
            expect_recorded("the logits", &got, &[2, 3, 7], &LOGITS);
        },
    );
}

/// For each row and position of `logits`, the cross-entropy against the token `ahead` places on.
fn token_losses(logits: &Tensor, text: &Tensor, ahead: usize) -> ArrayD<f64> {
    let (logits, text) = (array(logits), array(text));
    ArrayD::from_shape_fn(&logits.shape()[..2], |at| {
        let scores = logits.slice(s![at[0], at[1], ..]);
        let scores = &scores - scores.fold(f64::NEG_INFINITY, |top, &score| top.max(score));
        scores.exp().sum().ln() - scores[text[[at[0], at[1] + ahead]] as usize]
    })
}

fn check_loss(model: &Gpt, text: &Tensor) {
    let count = text.shape()[1] - 1;
    let logits = model.forward(&text.narrow(1, 0, count));
    let each = token_losses(&logits, text, 1);
    let mean = |losses: ArrayD<f64>| losses.sum() / losses.len() as f64;
    let got = model.loss(text);
    expect_eq("the shape of the loss", got.shape(), [0; 0]);
    let (got, expected) = (got.item(), mean(each.clone()));
    let is = |other: f64| (got - other).abs() < 1e-9 && (got - expected).abs() > 1e-9;
    let whole = model.forward(&text.slice(1, 0, model.config().context, 1));
    suspect(
        is(mean(token_losses(&logits, text, 0))) || is(mean(token_losses(&whole, text, 0))),
        "the targets are not shifted: each position is asked for the token that it was just given",
    );
    suspect(
        is(each.sum()) || is(expected * count as f64),
        "this is a sum, and the loss is the mean over rows and positions",
    );
    suspect(
        is(mean(each.slice(s![.., -1]).into_dyn().to_owned())),
        "every position makes a prediction, and not only the last",
    );
    expect_close(
        format_args!("the loss on text of {:?}", text.shape()),
        got,
        expected,
        1e-9,
    );
}

#[test]
fn loss_is_for_the_next_token() {
    grade(
        "loss: the logits at position t are judged against token t + 1 of the same row, and \
         `cross_entropy` wants the classes on axis 1",
        || {
            for count in [5, 8, 2] {
                check_loss(&tiny_gpt(1), &some_ids(count));
            }
            check_loss(&tiny_gpt(1), &some_ids(4).narrow(0, 1, 1));
        },
    );
}

#[test]
fn loss_on_one_more_token_than_the_context() {
    grade(
        "loss: the last token is only a target, so the model must not be given it",
        || check_loss(&tiny_gpt(1), &some_ids(9)),
    );
}

#[test]
fn gradients_reach_every_parameter() {
    grade(OFF_THE_GRAPH, || {
        let model = tiny_gpt(2);
        expect_gradients(&model.named_parameters(), &|| model.loss(&some_ids(5)));

        let mut model = tiny_gpt(1);
        let (all, shortest) = (model.named_parameters(), some_ids(2).narrow(0, 0, 1));
        expect_gradients(&all, &|| model.loss(&shortest));
        expect_gradients(&all[..2], &|| model.embed(&some_ids(3), 4));
        expect_second_derivatives(&all[..2], &|| model.loss(&some_ids(3)));
        // A tied table is used twice. One of zeros has a gradient all the same.
        model.head = Projection::tied_to(&model.token.weight);
        expect_gradients(&all[..2], &|| model.loss(&some_ids(3)));
        all[..2].iter().for_each(|(_, table)| scale(table, 0.0));
        expect_gradients(&all[..2], &|| model.embed(&some_ids(3), 0));
    });
}

#[test]
fn any_parameter_may_be_frozen() {
    grade(ASKS_WHAT_IS_TRACKED, || {
        let model = tiny_gpt(1);
        expect_same_when_frozen(&model.named_parameters(), &|| model.loss(&some_ids(3)));
    });
}

fn through(layers: &[&dyn Layer], x: &Tensor) -> Tensor {
    layers.iter().fold(x.clone(), |x, layer| layer.forward(&x))
}

/// Checks each of the five functions against the layers that it is made of.
fn check_all(model: &Gpt, [batch, count]: [usize; 2]) {
    let (ids, first) = (odd_ids(batch, count), model.config().context - count);
    let expected = looked_up(model, &ids, &|t| Some(first + t));
    expect_tensor(
        "the embedding, at the end of the context,",
        &model.embed(&ids, first),
        &expected,
    );
    let mut x = model.embed(&ids, 0);
    for block in &model.blocks {
        let middle = through(&[&block.norm1, &block.attention], &x) + &x;
        let end = through(&[&block.norm2, &block.up, &GeluTanh, &block.down], &middle) + &middle;
        expect_tensor(
            "feed_forward's output",
            &block.feed_forward(&middle),
            &array(&end),
        );
        expect_tensor("a block's output", &block.forward(&x), &array(&end));
        x = end;
    }
    let expected = through(&[&model.norm, &model.head], &x);
    expect_tensor("the logits", &model.forward(&ids), &array(&expected));
    check_loss(model, &odd_ids(batch, count + 1));
}

#[test]
fn a_model_of_other_sizes() {
    grade(
        "take every size from the config or from a shape, call the layers themselves, treat no size \
         as special, and let nothing pass through f32",
        || {
            let cases = [
                (1, [3, 5]),
                (1, [1, 1]),
                (13, [1, 2]),
                (1, [1, 67]),
                (0, [17, 2]),
            ];
            for_each("(layers, [batch, positions])", cases, |&(layers, shape)| {
                check_all(&odd_gpt(layers), shape)
            });
        },
    );
}

#[test]
fn activations_of_any_size() {
    grade(
        "clamp nothing, and give `cross_entropy` the raw logits: it is right even where a probability rounds to 0",
        || {
            let names = [
                "token.weight",
                "position.weight",
                "blocks.0.attention.out_proj.weight",
                "blocks.0.up.weight",
                "head.weight",
            ];
            for_each(
                "the parameter that is 10⁴⁰ times larger",
                names,
                |name| {
                    let model = odd_gpt(1);
                    let parameters = model.named_parameters();
                    scale(
                        &parameters.iter().find(|(own, _)| own == name).unwrap().1,
                        1e40,
                    );
                    check_all(&model, [2, 2]);
                },
            );
        },
    );
}

#[test]
fn loss_takes_one_forward_pass() {
    grade(
        "loss: under the causal mask, one forward pass predicts every token, so do not run the model on each prefix or each row",
        || {
            let model = odd_gpt(1);
            let products = |work: &dyn Fn() -> Tensor| -> u64 {
                let rows = profile(work).1.kernels().into_iter();
                rows.filter(|row| row.name == "matmul")
                    .map(|row| row.calls)
                    .sum()
            };
            for_each("[batch, tokens]", [[1, 9], [12, 2]], |&[batch, count]| {
                let text = odd_ids(batch, count);
                let forward = products(&|| model.forward(&text));
                let loss = products(&|| model.loss(&text));
                let problem = format_args!(
                    "the loss takes {loss} matrix products, and a forward pass {forward}"
                );
                expect(loss < 2 * forward, problem);
            });
        },
    );
}

#[test]
fn the_model_runs_in_f32_on_another_device() {
    grade(
        "a tensor that you make, as with `arange`, is on the default device: move it with `to_device`, and keep the model's element type",
        || {
            let (model, text) = (tiny_gpt(2), some_ids(3));
            let expected = model.loss(&text).item();
            model.set_dtype(DType::F32);
            model.set_device(Device::Naive);
            let text = text.to_device(Device::Naive);
            expect_recorded("the logits", &model.forward(&text), &[2, 3, 7], &LOGITS);
            expect_close("the loss", model.loss(&text).item(), expected, 1e-4);
            for (name, got) in [
                ("embedding", model.embed(&text, 2)),
                ("logits", model.forward(&text)),
                ("loss", model.loss(&text)),
            ] {
                let what = format_args!("the element type and device of the {name}");
                expect_eq(
                    what,
                    (got.dtype(), got.device()),
                    (DType::F32, Device::Naive),
                );
            }
        },
    );
}

#[test]
fn it_learns_to_look_back() {
    grade_slow(
        "training needs all five functions, so look at the tests above",
        || {
            // The last token repeats the first, so it can be predicted only by attention.
            let text = Tensor::from_vec(vec![1_i64, 0, 0, 1, 2, 0, 0, 2, 3, 0, 0, 3], [3, 4]);
            let model = tiny_gpt(1);
            let mut optimizer = Sgd::new(model.parameters(), 0.03).nesterov(0.9);
            for _ in 0..250 {
                optimizer.step(&model.loss(&text).backward());
            }
            let guesses = model.forward(&text.narrow(1, 0, 3)).select(1, 2).argmax(1);
            expect_eq(
                "after training, the guess at each row's last token",
                guesses.to_vec::<i64>(),
                [1, 2, 3],
            );
            expect_close(
                "the loss after training",
                model.loss(&text).item(),
                0.0,
                0.05,
            );
        },
    );
}
