//! Every kernel translates to Metal's shading language and to Direct3D's, as wgpu will have it do there.

use std::collections::BTreeMap;

use naga::Module;
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::runs;

/// Each different source, with its name, validated for a GPU that has no optional features.
fn modules() -> impl Iterator<Item = (&'static str, Module, ModuleInfo)> {
    let programs = runs::RUNS.iter().map(|run| run.launch.program);
    let sources = programs.map(|program| (program.source(), program.name));
    let sources = BTreeMap::from_iter(sources.chain([(runs::stamp(), "stamp")]));
    sources.into_iter().map(|(source, name)| {
        let module = naga::front::wgsl::parse_str(&source).unwrap();
        let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
        (
            name,
            module,
            info.unwrap_or_else(|error| panic!("{name}: {error:?}")),
        )
    })
}

#[test]
fn each_kernel_translates_to_msl() {
    let options = msl::Options {
        lang_version: (2, 0),
        ..Default::default()
    };
    for (name, module, info) in modules() {
        let (text, written) = msl::write_string(&module, &info, &options, &Default::default())
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(written.entry_point_names[0].is_ok(), "{name}");
        assert!(text.contains("kernel void"), "{name}");
        assert!(
            !text.contains("INFINITY") && !text.contains("NAN"),
            "{name}"
        );
    }
}

#[test]
fn each_kernel_translates_to_the_hlsl_that_fxc_takes() {
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V5_1,
        ..Default::default()
    };
    for (name, module, info) in modules() {
        let (mut text, pipeline) = (String::new(), Default::default());
        let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None);
        let written = written.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(written.entry_point_names[0].is_ok(), "{name}");
        assert!(text.contains("[numthreads("), "{name}");
    }
}
