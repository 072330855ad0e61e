// Matrix products, whose factors are read as matrices.wgsl or windows.wgsl says.
//
// Each thread keeps 4 by 4 accumulators, so two loads of a vector from workgroup memory feed sixteen
// multiply-adds. It takes `down` by `across` threads to cover a workgroup's tile of results. If that
// leaves some over, the threads form several lanes, which share out the inner axis and then add up.

struct Shape {
    m: u32,
    k: u32,
    n: u32,
    products: u32,
    down: u32,
    across: u32,
    // The steps along k that one workgroup takes. Each such part has a whole set of results in `out`.
    depth: u32,
    // If 1, `right` has one more column, of ones. Its results, the sums of the rows, follow the others.
    has_sums: u32,
    // For each factor, 1 if neighbouring threads should load neighbouring steps, and not lines.
    by_steps: vec2<u32>,
    // The strides of `bias` from row to row and from column to column. Both are 0 if there is none.
    bias: vec2<u32>,
    // The strides of `out` for a product, a row and a run of columns, and then the length of a run.
    out: vec4<u32>,
}

@group(0) @binding(2) var<storage, read_write> out: array<Out>;
@group(0) @binding(3) var<storage, read> left: array<In>;
@group(0) @binding(4) var<storage, read> right: array<In>;
@group(0) @binding(5) var<storage, read> bias: array<In>;

// The most rounds in one running total, whose error grows with its length.
const RUN = 16u;

// For each step of a round, the tile's rows of one factor and its columns of the other, in fours.
var<workgroup> lefts: array<vec4<In>, GROUP>;
var<workgroup> rights: array<vec4<In>, GROUP>;

// Which four lines a thread loads in each round, and at which of its `steps`. An idle one is past the last.
fn loader(thread: u32, fours: u32, steps: u32, by_steps: u32) -> vec2<u32> {
    let share = select(vec2(thread % fours, thread / fours), vec2(thread / steps, thread % steps), by_steps == 1u);
    return select(share, vec2(0u, steps), thread >= fours * steps);
}

// The sum of `totals` over the lanes, for the threads of the first. Every thread must call it.
fn over_lanes(thread: u32, totals: vec4<Out>) -> vec4<Out> {
    lefts[thread] = totals;
    for (var half = GROUP / 2u; half >= sizes.shape.down * sizes.shape.across; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            lefts[thread] += lefts[thread + half];
        }
    }
    let sum = lefts[thread];
    // The next call will write over what the last level reads.
    workgroupBarrier();
    return sum;
}

// `at` is the part, the product, the row and the first of four columns.
fn store(thread: u32, at: vec4<u32>, totals: vec4<Out>) {
    let shape = sizes.shape;
    let sums = over_lanes(thread, totals);
    let rows = shape.products * shape.m;
    let row = at.y * shape.m + at.z;
    let start = at.x * rows * (shape.n + shape.has_sums);
    for (var column = at.w; column < min(at.w + 4u, shape.n + shape.has_sums); column++) {
        if thread < shape.down * shape.across && at.z < shape.m {
            var sum = sums[column - at.w];
            if at.x == 0u && any(shape.bias > vec2(0u)) {
                sum += bias[dot(vec2(row, column), shape.bias)];
            }
            let place = dot(vec3(at.yz, column / shape.out.w), shape.out.xyz) + column % shape.out.w;
            out[start + select(place, rows * shape.n + row, column == shape.n)] = sum;
        }
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let shape = sizes.shape;
    let sides = 4u * vec2(shape.down, shape.across);
    let tiles = (vec2(shape.m, shape.n + shape.has_sums) + sides - 1u) / sides;
    let number = group_number(group);
    let corner = vec2(number / tiles.y % tiles.x, number % tiles.y) * sides;
    let product = number / (tiles.x * tiles.y) % shape.products;
    let part = number / (tiles.x * tiles.y * shape.products);
    let end = min((part + 1u) * shape.depth, shape.k);

    let steps = GROUP / max(shape.down, shape.across);
    let for_left = loader(thread, shape.down, steps, shape.by_steps.x);
    let for_right = loader(thread, shape.across, steps, shape.by_steps.y);
    // Lines past the edge repeat the last, and their results are thrown away.
    let four = vec4(0u, 1u, 2u, 3u);
    let starts = positions(product);
    let rows = starts.x + min(corner.x + 4u * for_left.x + four, vec4(shape.m - 1u)) * sizes.left_down;
    let wanted = corner.y + 4u * for_right.x + four;
    let kept = min(wanted, vec4(shape.n - 1u));
    let columns = array(right_column(kept.x), right_column(kept.y), right_column(kept.z), right_column(kept.w));

    let own = vec2(thread / shape.across % shape.down, thread % shape.across);
    let lanes = GROUP / (shape.down * shape.across);
    let lane = thread / (shape.down * shape.across);
    // An array that a loop indexes would live in memory, and not in registers.
    var totals = array<vec4<Out>, 4>();
    for (var run = part * shape.depth; run < end; run += RUN * steps) {
        var first_row = vec4<Out>();
        var second_row = vec4<Out>();
        var third_row = vec4<Out>();
        var fourth_row = vec4<Out>();
        for (var first = run; first < min(run + RUN * steps, end); first += steps) {
            let count = min(steps, end - first);
            if for_left.y < count {
                let at = rows + left_step(first + for_left.y);
                lefts[for_left.y * shape.down + for_left.x] = vec4(left[at.x], left[at.y], left[at.z], left[at.w]);
            }
            if for_right.y < count {
                let at = right_step(first + for_right.y) + vec3(starts.y, 0u, 0u);
                let values = vec4(
                    right_at(at + columns[0]),
                    right_at(at + columns[1]),
                    right_at(at + columns[2]),
                    right_at(at + columns[3]),
                );
                rights[for_right.y * shape.across + for_right.x] = select(values, vec4(In(1)), wanted == vec4(shape.n));
            }
            workgroupBarrier();
            for (var step = lane; step < count; step += lanes) {
                let down = lefts[step * shape.down + own.x];
                let across = rights[step * shape.across + own.y];
                first_row += down.x * across;
                second_row += down.y * across;
                third_row += down.z * across;
                fourth_row += down.w * across;
            }
            workgroupBarrier();
        }
        totals[0] += first_row;
        totals[1] += second_row;
        totals[2] += third_row;
        totals[3] += fourth_row;
    }
    let at = vec4(part, product, corner + 4u * own);
    store(thread, at, totals[0]);
    store(thread, at + vec4(0u, 0u, 1u, 0u), totals[1]);
    store(thread, at + vec4(0u, 0u, 2u, 0u), totals[2]);
    store(thread, at + vec4(0u, 0u, 3u, 0u), totals[3]);
}
