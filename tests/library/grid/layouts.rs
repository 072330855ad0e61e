//! The given parts of grids and devices. The course's tests cover their arithmetic.

use std::collections::HashSet;

use matchstick::grid::{ArrayGrid, BlockLayout, DeviceGrid, DeviceId, DeviceKind, Placement};
use matchstick::prelude::*;
use matchstick::viz;

use super::assert_error;

#[test]
fn a_grid_round_trips_through_serde() {
    let text = r#"{"format":1,"shape":[5,0],"block_shape":[2,0],"dtype":"u8"}"#;
    let grid = ArrayGrid::new([5, 0], [2, 3], DType::U8).unwrap();
    assert_eq!(serde_json::to_string(&grid).unwrap(), text);
    assert_eq!(serde_json::from_str::<ArrayGrid>(text).unwrap(), grid);
    let scalar = ArrayGrid::new([], [], DType::F64).unwrap();
    let again: ArrayGrid = toml::from_str(&toml::to_string(&scalar).unwrap()).unwrap();
    assert_eq!(again, scalar);

    let changed = |old, new| serde_json::from_str::<ArrayGrid>(&text.replace(old, new));
    assert_error(changed(":1", ":2"), "of format 2");
    assert_error(changed("[2,0]", "[0,0]"), "empty on axis 0");
    assert_error(changed("u8", "f16"), "f16");
}

#[test]
fn a_huge_grid_is_described_but_not_laid_out() {
    let grid = ArrayGrid::new([1 << 30, 1 << 30], [1, 1], DType::F32).unwrap();
    assert_eq!(grid.bytes(), 1 << 62);
    assert_eq!(grid.entries().nth(2).unwrap(), [0, 2]);
    let devices = DeviceGrid::local([1], Placement::Cyclic).unwrap();
    assert_error(BlockLayout::new(grid, devices), "the limit is 1048576");
    let overflowing = ArrayGrid::new([1 << 31, 0, 1 << 31], [1, 1, 1], DType::F32);
    assert_error(overflowing, "too many bytes");
    assert_error(ArrayGrid::new([4], [2, 2], DType::F32), "numbers of axes");
}

#[test]
fn device_ids_print_as_they_were_written() {
    let texts = [
        "0=10.0.0.1/cpu:0",
        "0=10.0.0.1/gpu:0",
        "2=fe80::1%eth0/cpu:3",
        "10=node-7.lab/gpu:1",
    ];
    let ids = texts.map(|text| text.parse::<DeviceId>().unwrap());
    assert_eq!(ids.each_ref().map(DeviceId::to_string), texts);
    assert!(ids.is_sorted() && ids[1].kind() == DeviceKind::Gpu);
    assert_eq!(ids.iter().chain(&ids).collect::<HashSet<_>>().len(), 4);
}

#[test]
fn a_bad_device_id_names_its_bad_part() {
    for (text, fault) in [
        ("", "no = follows the node"),
        ("0=host", "no / follows the address"),
        ("0=host/cpu", "no : follows the type"),
        ("-1=host/cpu:0", r#"the node "-1""#),
        ("+1=host/cpu:0", r#"the node "+1""#),
        ("0=/cpu:0", r#"the address """#),
        ("0=a b/cpu:0", r#"the address "a b""#),
        ("0=host/tpu:0", r#"the type "tpu""#),
        ("0=host/cpu:0:1", r#"the index "0:1""#),
        ("0=host/cpu:99999999999999999999", "the index"),
    ] {
        assert_error(text.parse::<DeviceId>(), fault);
    }
}

#[test]
fn devices_must_fill_their_grid() {
    let id = |text: &str| text.parse::<DeviceId>().unwrap();
    let (a, b) = (id("0=a/cpu:0"), id("1=b/cpu:0"));
    let grid = |shape: &[usize], ids: [&DeviceId; 2]| {
        DeviceGrid::new(shape, Placement::Packed, ids.map(Clone::clone).into())
    };
    assert_error(grid(&[2, 2], [&a, &b]), "takes 4 devices, not 2");
    assert_error(grid(&[2], [&a, &a]), "0=a/cpu:0 is listed twice");
    for shape in [[2, 0], [usize::MAX, 2]] {
        assert_error(DeviceGrid::local(shape, Placement::Cyclic), "from 1 to");
    }
    let devices = grid(&[2], [&a, &b]).unwrap();
    assert_eq!(devices.device_of(&[2, 0], &[4, 1]).unwrap(), &b);
    assert_error(devices.device_of(&[4], &[4]), "no entry [4]");
}

#[test]
fn a_placement_is_drawn_with_each_blocks_rank() {
    let draw = |length| {
        let grid = ArrayGrid::new([length], [1], DType::F32).unwrap();
        let devices = DeviceGrid::local([8], Placement::Packed).unwrap();
        viz::placement(&BlockLayout::new(grid, devices).unwrap()).to_string()
    };
    // The three blocks are on ranks 0, 2 and 5.
    assert!(draw(3).contains(">5<") && !draw(3).contains(">4<"));
    assert!(draw(145).contains("Not drawn"));
}
