// What map.wgsl is given, with common.wgsl and `fn formula(x: In) -> Out`.

struct Sizes {
    // How many elements `x` shows, and `out` has.
    count: u32,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> x: array<In>;
