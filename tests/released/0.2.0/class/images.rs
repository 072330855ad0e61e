//! Students get this file. A plain test will do.

use matchstick::tensor_data::index_to_position;

#[test]
fn the_last_pixel_of_a_batch_is_the_last_element() {
    let strides = [3 * 28 * 28, 28 * 28, 28, 1];
    let position = index_to_position(&[63, 2, 27, 27], &strides);
    assert_eq!(position, 64 * 3 * 28 * 28 - 1);
}
