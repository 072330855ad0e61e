//! The pictures of images, filters and confusions show the right facts.

use matchstick::tensor_data::TensorData;
use matchstick::viz;

use crate::viz::texts;

#[test]
fn a_confusion_matrix_has_a_row_for_each_label() {
    let picture = viz::confusion_matrix([(0, 0), (0, 1), (0, 1), (1, 1)], &["cat", "dog"]);
    let expected = [
        "Confusion matrix: 2 of 4 right",
        "cat",
        "1",
        "2",
        "dog",
        "0",
        "1",
    ];
    assert_eq!(texts(&picture)[..7], expected);
}

#[test]
fn each_pixel_is_drawn_in_its_place_whatever_the_strides() {
    let stored = TensorData::new(vec![0.0, 0.2, 1.0, 0.0, 1.0, f32::NAN], [1, 3, 2]).unwrap();
    let file = viz::images(&stored.transpose(1, 2).unwrap(), &[""]).to_string();
    assert!(
        file.contains(r#"opacity="1.00" d="M1 0h2v1h-2z""#),
        "{file}"
    );
    assert!(
        file.contains(r#"opacity="0.20" d="M0 1h1v1h-1z""#),
        "{file}"
    );
    assert_eq!(file.matches("<path opacity").count(), 2);
}

#[test]
fn a_filter_is_scaled_to_its_largest_weight_and_coloured_by_sign() {
    let file = viz::filters(&TensorData::new(vec![0.01, -0.05], [1, 1, 2]).unwrap()).to_string();
    let (positive, negative) = file.split_once("solid c1").unwrap();
    assert!(
        positive.contains(r#"opacity="0.20" d="M0 0h1v1h-1z""#),
        "{file}"
    );
    assert!(
        negative.contains(r#"opacity="1.00" d="M1 0h1v1h-1z""#),
        "{file}"
    );
}

#[test]
fn names_stay_text() {
    let image = TensorData::new(vec![0.5], [1, 1, 1]).unwrap();
    for name in ["<b>&", "<b>& and a longer name"] {
        for picture in [
            viz::images(&image, &[name]),
            viz::confusion_matrix([], &[name]),
        ] {
            let file = picture.to_string();
            assert!(
                file.contains("&lt;b&gt;&amp;") && !file.contains("<b>"),
                "{file}"
            );
        }
    }
}

#[test]
fn what_cannot_be_drawn_gives_a_sentence() {
    let one = TensorData::new(vec![0.5], [1]).unwrap();
    let filters = |shape: &[usize]| viz::filters(&one.expand(shape).unwrap());
    for picture in [
        filters(&[2, 2]),
        filters(&[1, 0, 2]),
        filters(&[65, 1, 1]),
        filters(&[1, 10_000, 10_000]),
        viz::confusion_matrix([(0, 1)], &["only"]),
        viz::confusion_matrix([], &["many"; 21]),
    ] {
        assert!(texts(&picture)[0].starts_with("Not drawn"));
    }
}
