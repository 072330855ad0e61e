// The factors of product.wgsl, for a convolution or either of its gradients. Each group is one product.
//
// `right` holds contiguous images, and is read as if its windows had been unrolled. A step and a column
// each stand for a position in the buffer, a row of pixels and a column of them, and the two add up.
// A move up or to the left wraps around, so that a pixel outside the image is at a huge number.

// How a number counts through planes of `size`, and what one more plane, row or column adds.
struct Digits {
    moves: vec3<u32>,
    size: vec2<u32>,
}

struct Sizes {
    shape: Shape,
    steps: Digits,
    columns: Digits,
    image: vec2<u32>,
    origin: vec2<u32>,
    // Only every so many rows and columns hold a pixel, as in the gradient of a strided convolution.
    spacing: vec2<u32>,
    left_down: u32,
    // The stride in `left` from one plane of steps to the next. Within a plane it is 1.
    left_plane: u32,
}

fn moved(digits: Digits, number: u32) -> vec3<u32> {
    let rows = number / digits.size.y;
    return vec3(rows / digits.size.x, rows % digits.size.x, number % digits.size.y) * digits.moves;
}

fn left_step(step: u32) -> u32 {
    let area = sizes.steps.size.x * sizes.steps.size.y;
    return step / area * sizes.left_plane + step % area;
}

fn right_step(step: u32) -> vec3<u32> {
    return moved(sizes.steps, step);
}

fn right_column(column: u32) -> vec3<u32> {
    return moved(sizes.columns, column) + vec3(0u, sizes.origin);
}

fn right_at(at: vec3<u32>) -> In {
    var pixel = at.yz;
    // Dividing is slow.
    if any(sizes.spacing > vec2(1u)) {
        pixel /= sizes.spacing;
    }
    var value = In();
    if all(pixel < sizes.image) && all(pixel * sizes.spacing == at.yz) {
        value = right[at.x + pixel.x * sizes.image.y + pixel.y];
    }
    return value;
}
