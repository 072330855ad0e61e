// Ends a batch by counting it, if each batch before it was counted. See queue.rs.

struct Sizes {
    batch: u32,
}

@group(0) @binding(2) var<storage, read_write> finished: u32;

@compute @workgroup_size(1)
fn main() {
    finished += u32(finished == sizes.batch);
}
