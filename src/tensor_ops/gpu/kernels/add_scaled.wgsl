// One array plus a multiple of another, for updates.rs.

fn update(scale: vec4<f32>, unused: vec4<f32>, x: vec4<f32>) -> vec3<f32> {
    return vec3(x.x + scale.x * x.y);
}
