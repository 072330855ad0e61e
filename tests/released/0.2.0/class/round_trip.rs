//! Students do not get this file. It uses what the course's own tests do, so `--seed` changes
//! its inputs.

use matchstick::tensor_data::{index_to_position, to_index};

use crate::support::{expect_eq, for_all, grade};

#[test]
fn an_ordinal_comes_back_from_its_index() {
    grade("the last axis must change fastest", || {
        for_all("ordinal", 0..7 * 11 * 13_usize, |ordinal| {
            let mut index = [0; 3];
            to_index(ordinal, &[7, 11, 13], &mut index);
            let position = index_to_position(&index, &[11 * 13, 13, 1]);
            expect_eq("the position of its index", position, ordinal);
        });
    });
}
