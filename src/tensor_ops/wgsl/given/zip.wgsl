// What zip.wgsl is given, with common.wgsl and `fn formula(x: In, y: In) -> Out`.

struct Sizes {
    // How many elements `x` and `y` each show, and `out` has.
    count: u32,
    // For a formula that needs one.
    number: f32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;
@group(0) @binding(4) var<storage, read> y: array<In>;
