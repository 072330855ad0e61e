// What reduce.wgsl is given, with common.wgsl and `fn formula(x: In, y: In) -> Out`.
// Here `In` and `Out` are the same type.

// How many elements of a slice one workgroup combines.
const PART = 1024u;

struct Sizes {
    // The elements in each slice: at least 1.
    length: u32,
    // How far apart in `x` they are.
    step: u32,
    // How many parts a slice is cut into.
    parts: u32,
    // The formula of this and any other number is that number.
    identity: In,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;
