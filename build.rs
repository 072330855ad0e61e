//! Turns on every stage of the library, whatever features a program asks for.
//!
//! In a workspace the stages are features, which `template/manifest.toml` describes.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for stage in ["tensors", "wgsl", "files", "projects", "tuned"] {
        println!("cargo::rustc-check-cfg=cfg(feature, values({stage:?}))");
        println!("cargo::rustc-cfg=feature={stage:?}");
    }
}
