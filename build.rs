//! Turns on every stage of the library, whatever features a program asks for.
//!
//! In a workspace the stages are features, which `template/manifest.toml` describes.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // See install.toml.
    let is_tool_only = std::env::var_os("CARGO_CFG_TOOL_ONLY").is_some();
    for stage in ["tensors", "wgsl", "files", "pictures", "tuned"] {
        println!("cargo::rustc-check-cfg=cfg(feature, values({stage:?}))");
        if !is_tool_only {
            println!("cargo::rustc-cfg=feature={stage:?}");
        }
    }
}
