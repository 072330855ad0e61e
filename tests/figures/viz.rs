//! The pictures show the right facts, keep text as text, and survive odd input.

use std::cell::Cell;
use std::fs;

use matchstick::data::{Point, PointSet};
use matchstick::models::Classifier;
use matchstick::module::{Module, Parameter};
use matchstick::scalar::Scalar;
use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Chart, Svg};

fn counting(shape: &[usize]) -> TensorData<f64> {
    let size = shape.iter().product::<usize>();
    TensorData::new((0..size).map(|i| 100.0 + i as f64).collect(), shape).unwrap()
}

/// Every piece of text in the picture, in the order drawn.
pub fn texts(picture: &Svg) -> Vec<String> {
    let file = picture.to_string();
    let lines = file.lines().filter_map(|line| line.strip_suffix("</text>"));
    lines
        .map(|line| line.split_once('>').unwrap().1.to_owned())
        .collect()
}

fn count(picture: &Svg, fragment: &str) -> usize {
    picture.to_string().matches(fragment).count()
}

#[track_caller]
fn assert_small_and_finite(picture: &Svg) {
    let file = picture.to_string();
    assert!(file.len() < 60_000, "{} bytes", file.len());
    for tag in file.split('<').filter_map(|part| part.split('>').next()) {
        assert!(!tag.contains("NaN") && !tag.contains("inf"), "{tag}");
    }
    let width: f64 = file.split('"').nth(3).unwrap().parse().unwrap();
    assert!(width < 1000.0, "{width} wide");
}

struct Holder<'a>(Vec<(&'a str, Parameter<f64>)>);

impl Module<f64> for Holder<'_> {
    fn own_parameters(&self) -> Vec<(String, Parameter<f64>)> {
        self.0
            .iter()
            .map(|(name, parameter)| (name.to_string(), parameter.clone()))
            .collect()
    }
}

#[test]
fn text_stays_text() {
    let (odd, x, one) = ("<b>&\0", Scalar::new(1.0), counting(&[1]));
    let chart = Chart::new(odd, odd, odd)
        .line(odd, [(0.0, 1.0)])
        .mark(odd, (1.0, 1.0));
    let pictures = [
        chart.draw(),
        viz::graph(&x, &[(odd, &x)], None),
        viz::grid(&TensorData::new(vec![odd], [1]).unwrap(), |_| None),
        viz::broadcasting(&one, &one, odd, f64::max),
        viz::module_tree(odd, &Holder(vec![(odd, Parameter::new(0.0))])),
        Svg::row([(odd, viz::strides(&one, None))]),
        viz::strides(&one, None).titled(odd),
    ];
    for picture in pictures {
        assert!(count(&picture, "&lt;b&gt;&amp;\u{fffd}") > 0, "{picture}");
        assert_eq!(
            count(&picture, "<b>") + count(&picture, "\0"),
            0,
            "{picture}"
        );
    }
}

#[test]
fn storage_lists_the_indices_that_read_it() {
    let windows = counting(&[4]).windows(0, 2, 1).unwrap();
    let shown = texts(&viz::strides(&windows, Some(&[2, 0]))).join(" ");
    let storage = "0 100 [0,0] 1 101 [0,1] [1,0] 2 102 [1,1] [2,0] 3 103 [2,1]";
    assert!(
        shown.contains(storage) && shown.ends_with("[2, 0] is at position 2"),
        "{shown}"
    );
    let stepped = counting(&[7]).slice(0, 1..7, 3).unwrap();
    assert_eq!(count(&viz::strides(&stepped, None), "ghost\""), 5);
}

#[test]
fn broadcasting_dashes_the_repeats() {
    let picture = viz::broadcasting(&counting(&[3, 1]), &counting(&[4]), "+", |a, b| a + b);
    assert_eq!(
        (count(&picture, "c0 ghost"), count(&picture, "c1 ghost")),
        (9, 8)
    );
    assert_eq!(count(&picture, ">205<"), 1);
}

#[test]
fn a_graph_has_a_box_for_each_node_and_an_arrow_for_each_use() {
    let x = Scalar::new(3.0);
    let y = &x * &x + &x;
    let picture = viz::graph(&y, &[("x", &x)], Some(&y.backward()));
    assert_eq!(
        texts(&picture),
        [
            "add", "12", "grad 1", "mul", "9", "grad 1", "x", "3", "grad 7"
        ]
    );
    assert_eq!(count(&picture, "solid grey"), 4);
}

#[test]
fn tied_parameters_are_marked() {
    let (tied, free) = (Parameter::new(0.0), Parameter::new(0.0));
    let picture = viz::module_tree(
        "m",
        &Holder(vec![("a", tied.clone()), ("b", free), ("c", tied)]),
    );
    assert_eq!(texts(&picture)[4..], ["a (tied)", "a (tied)", "b"]);
}

#[test]
fn what_cannot_be_drawn_is_explained() {
    struct Endless;
    impl Module<f64> for Endless {
        fn children(&self) -> Vec<(String, &dyn Module<f64>)> {
            vec![("again".into(), self), ("and again".into(), self)]
        }
    }
    let vast = counting(&[1]).expand(&[1 << 30]).unwrap();
    let chain = (0..200).fold(Scalar::new(1.0), |x, _| -x);
    let cases = [
        (viz::strides(&counting(&[2, 0]), None), "no elements"),
        (
            viz::strides(&counting(&[1, 1, 1, 1]), None),
            "more than 3 axes",
        ),
        (viz::strides(&counting(&[2]), Some(&[2])), "[2]"),
        (
            viz::strides(&counting(&[200]).slice(0, 0..2, 1).unwrap(), None),
            "storage",
        ),
        (viz::grid(&vast, |_| None), "more than 144"),
        (
            viz::broadcasting(&vast, &vast.windows(0, 1, 1).unwrap(), "+", f64::max),
            "more than 144",
        ),
        (
            viz::broadcasting(&counting(&[2]), &counting(&[3]), "+", f64::max),
            "[3]",
        ),
        (viz::graph(&chain, &[], None), "201 nodes"),
        (viz::module_tree("m", &Endless), "more than 100"),
    ];
    for (picture, reason) in cases {
        let shown = texts(&picture).join(" ");
        assert!(
            shown.starts_with("Not drawn: ") && shown.contains(reason),
            "{shown}"
        );
    }
}

#[test]
fn ticks_are_round() {
    let chart = Chart::new("", "", "")
        .line("", [(0.0, 0.01), (0.7, 1e4)])
        .log_y();
    let shown = texts(&chart.draw()).join(" ");
    assert_eq!(
        shown.trim(),
        "0 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.01 0.1 1 10 100 1000 1e4"
    );
}

#[test]
fn a_chart_survives_any_numbers() {
    let odd = [
        0.0,
        -1.0,
        1.0,
        1.0 + 1e-15,
        5e-324,
        1e-299,
        1e300,
        -1e300,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let empty = Chart::new("title", "x", "y");
    let mut charts = vec![
        empty.clone(),
        empty
            .clone()
            .line("long", (0..100_000).map(|i| (i.into(), f64::from(i).sin()))),
    ];
    for (a, b) in odd.iter().flat_map(|&a| odd.map(|b| (a, b))) {
        charts.push(
            empty
                .clone()
                .steps("odd", [(a, a), (b, b)])
                .mark("here", (a, b)),
        );
    }
    for chart in charts {
        assert_small_and_finite(&chart.draw());
        assert_small_and_finite(&chart.log_x().log_y().draw());
    }
}

#[test]
fn a_line_breaks_at_a_gap() {
    let ys = [1.0, 2.0, f64::NAN, 2.0, 1.0];
    let chart = Chart::new("", "", "").line("", (0..).map(f64::from).zip(ys));
    assert_eq!(count(&chart.draw(), "line thick c0"), 2);
}

#[test]
fn a_boundary_stays_small_whatever_the_classifier_says() {
    struct Flicker(Cell<usize>);
    impl Classifier for Flicker {
        fn probabilities(&self, positions: &[[f64; 2]]) -> Vec<f64> {
            let answers = [0.0, 0.7, f64::NAN, 0.2, f64::INFINITY, -3.0, 0.5];
            let next = |_| answers[self.0.replace(self.0.get() + 1) % answers.len()];
            positions.iter().map(next).collect()
        }
    }
    let mut points = PointSet::Xor.sample(5000);
    points[0] = Point {
        position: [f64::NAN, 0.0],
        label: true,
    };
    points[1] = Point {
        position: [1e9, 0.0],
        label: false,
    };
    assert_small_and_finite(&viz::decision_boundary(
        &points,
        Some(&Flicker(Cell::new(0))),
    ));
    assert_small_and_finite(&viz::decision_boundary(&[], None));
}

#[test]
fn saving_replaces_a_file_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (path, picture) = (
        folder.path().join("a.svg"),
        viz::strides(&counting(&[]), None),
    );
    fs::write(&path, "old").unwrap();
    picture.save(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), picture.to_string());

    fs::create_dir(folder.path().join("taken")).unwrap();
    assert!(picture.save(folder.path().join("taken")).is_err());
    assert!(picture.save(folder.path().join("missing/a.svg")).is_err());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn attention_has_a_row_for_each_query_and_keeps_tokens_as_text() {
    let weights = TensorData::new(vec![1.0, 0.0, 0.25, f64::NAN], [2, 2]).unwrap();
    let picture = viz::attention(&weights, &["<", "\n"]);
    assert_eq!(texts(&picture), ["&lt;", "&lt;", "↵", "↵"]);
    // The second row's first cell is under the first row's, and the other two are blank.
    assert_eq!(count(&picture, "opacity=\""), 2);
    assert_eq!(count(&picture, r#"opacity="1.00" d="M13 0h"#), 1);
    assert_eq!(count(&picture, r#"opacity="0.25" d="M13 12h"#), 1);
    assert_small_and_finite(&picture);
    assert_eq!(
        texts(&viz::attention(&weights, &[" <b>", "&"]))[1],
        "·&lt;b&gt;"
    );
    for (shape, tokens) in [([2, 3], 2), ([0, 0], 0), ([65, 65], 65)] {
        let picture = viz::attention(&counting(&shape), &vec!["a"; tokens]);
        assert_eq!(count(&picture, ">Not drawn"), 2, "{shape:?}");
    }
}
