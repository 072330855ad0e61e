// What every kernel is given. `In` and `Out` are the types that it reads and writes: f32 or i32.

// The threads in a workgroup of a kernel that has one thread for each element.
const GROUP = 256u;
// The threads in a workgroup whose threads work together on one row.
const TEAM = 64u;

// A shape, and up to three ways to lay it out in a buffer.
struct Walk {
    first_group: u32,
    rank: u32,
    // Always 0, which no compiler can know.
    zero: u32,
    offsets: vec3<u32>,
    // The three strides and then the size of each axis, the last axis first.
    axes: array<vec4<u32>, 32>,
}

// Each kernel has a `Sizes` of its own.
@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<uniform> walk: Walk;

// A workgroup's number in the whole job, which takes several dispatches if it has more workgroups
// than a GPU allows in one. `group` is its `workgroup_id`.
fn group_number(group: vec3<u32>) -> u32 {
    return walk.first_group + group.x;
}

// Where the element with this number, counting in row-major order, lies in each layout.
fn positions(ordinal: u32) -> vec3<u32> {
    var found = walk.offsets;
    var rest = ordinal;
    for (var axis = 1u; axis < walk.rank; axis++) {
        let inner = walk.axes[axis - 1u];
        let outer = rest / inner.w;
        found += (rest - outer * inner.w) * inner.xyz;
        rest = outer;
    }
    return found + rest * walk.axes[max(walk.rank, 1u) - 1u].xyz;
}
