// The factors of product.wgsl, as matrices of any strides. Only the first number of a vector is used.

struct Sizes {
    shape: Shape,
    left_down: u32,
    left_across: u32,
    right_down: u32,
    right_across: u32,
}

fn left_step(step: u32) -> u32 {
    return step * sizes.left_across;
}

fn right_step(step: u32) -> vec3<u32> {
    return vec3(step * sizes.right_down, 0u, 0u);
}

fn right_column(column: u32) -> vec3<u32> {
    return vec3(column * sizes.right_across, 0u, 0u);
}

fn right_at(at: vec3<u32>) -> In {
    return right[at.x];
}
