//! `matchstick doctor`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use semver::{Version, VersionReq};

use crate::build::scratch::{Scratch, summary};
use crate::course::{Course, starter};
use crate::style::{bad, good, say, strong};
use crate::system::files::cannot;
use crate::system::machine::{self, Packages, answer, on_path, program};
use crate::workspace::marker::Marker;
use crate::workspace::{Workspace, with_class};

const RUSTUP: &str = "install Rust from https://rustup.rs";
const C_TOOLS: Packages = Packages {
    apt: "build-essential",
    dnf: "gcc",
    pacman: "base-devel",
    macos: "xcode-select --install",
    windows: "install Visual Studio's Build Tools, with \"Desktop development with C++\"",
};
const GRAPHICS: Packages = Packages {
    apt: "mesa-vulkan-drivers libvulkan1",
    dnf: "mesa-vulkan-drivers vulkan-loader",
    pacman: "vulkan-swrast vulkan-icd-loader",
    macos: "update macOS, which comes with Metal",
    windows: "update Windows, which comes with Direct3D 12",
};
const HDF5: Packages = Packages {
    apt: "libhdf5-dev pkg-config",
    dnf: "hdf5-devel",
    pacman: "hdf5",
    macos: "brew install hdf5",
    windows: "install HDF5 from https://www.hdfgroup.org, and set HDF5_DIR to its folder",
};
const CMAKE: Packages = Packages {
    apt: "cmake",
    dnf: "cmake",
    pacman: "cmake",
    macos: "brew install cmake",
    windows: "winget install Kitware.CMake",
};
const LIBCLANG: Packages = Packages {
    apt: "libclang-dev",
    dnf: "clang-devel",
    pacman: "clang",
    macos: "xcode-select --install",
    windows: "winget install LLVM.LLVM",
};
const MPI: Packages = Packages {
    apt: "libopenmpi-dev openmpi-bin",
    dnf: "openmpi-devel",
    pacman: "openmpi",
    macos: "brew install open-mpi",
    windows: "use WSL, and install Open MPI there",
};

/// What was found, or how to get it.
type Finding = Result<String, String>;

/// Lists what is installed, and returns whether all that the course needs is.
pub fn doctor(course: Course) -> bool {
    let cargo = answer(program("CARGO", "cargo"), &["--version"]);
    let mut needed = vec![
        ("Rust", rust()),
        ("cargo", cargo.ok_or(RUSTUP.into())),
        ("linker", linker()),
    ];
    if let Ok(root) = Marker::find_root() {
        let found =
            with_class(course).and_then(|course| workspace(&Workspace::open(&course, &root)?));
        needed.push(("workspace", found.map_err(|error| format!("{error:#}"))));
    }
    section("Needed", &needed, bad("not ok "));

    let or_get = |found: Option<String>, packages: Packages| found.ok_or_else(|| packages.advice());
    let optional = |title, findings: &[(&str, Finding)]| section(title, findings, "missing".into());
    let mdbook = answer("mdbook", &["--version"]).ok_or("cargo install mdbook --locked".into());
    optional(
        "To read the book without `matchstick lab`",
        &[("mdBook", mdbook)],
    );
    optional(
        "For `--device gpu`. The course needs no GPU: its kernels are checked on the CPU",
        &[("GPU", or_get(machine::graphics(), GRAPHICS))],
    );
    // Visual Studio's compiler is not on the PATH, but comes with its linker.
    let compiler = answer(program("CC", "cc"), &["--version"])
        .or_else(|| (cfg!(target_env = "msvc") && needed[2].1.is_ok()).then(|| "MSVC".into()));
    optional(
        "For the pretrained models, whose downloader has parts in C",
        &[("C compiler", or_get(compiler, C_TOOLS))],
    );
    optional("For .h5 files", &[("HDF5", or_get(hdf5(), HDF5))]);
    optional(
        "For .b2nd files, with the C compiler",
        &[
            ("CMake", or_get(answer("cmake", &["--version"]), CMAKE)),
            ("libclang", or_get(machine::libclang(), LIBCLANG)),
        ],
    );
    optional(
        "For `mpirun`, with libclang. The course needs no MPI: its ranks are threads",
        &[("MPI", or_get(on_path("mpicc").and(on_path("mpirun")), MPI))],
    );

    let is_ready = needed.iter().all(|(_, finding)| finding.is_ok());
    match is_ready {
        true => say!("{}", good("You have all that the course needs.")),
        false => say!("{}", bad("Mend what is not ok, and run this again.")),
    }
    is_ready
}

/// Runs the project `adapter` on the finished library, and returns whether the GPU passed.
pub fn gpu_doctor(course: &Course) -> Result<bool> {
    // With no driver, minutes of compiling would end in the same advice.
    machine::graphics()
        .with_context(|| format!("no GPU driver was found: {}", GRAPHICS.advice()))?;
    eprintln!(
        "This builds the library with its GPU backend, which takes some minutes the first time."
    );
    let scratch = Scratch::open(&machine::cache()?.join("doctor"), "gpu")?;
    scratch.fill(&starter::package(course, |_| true)?)?;
    let built = scratch.build(&["--example", "adapter", "--features=projects,gpu,tuned"])?;
    let errors = || {
        format!(
            "the library does not compile here\n{}",
            summary(&built.errors)
        )
    };
    let adapter = built.program.as_ref().with_context(errors)?;
    let rust = rust().unwrap_or_else(|advice| advice);
    say!("matchstick {}, {rust}", env!("CARGO_PKG_VERSION"));
    let status = Command::new(adapter).status();
    Ok(status.with_context(|| cannot("run", adapter))?.success())
}

fn section(title: &str, findings: &[(&str, Finding)], lacking: String) {
    say!("{}", strong(title));
    for (name, finding) in findings {
        match finding {
            Ok(found) => say!("  {}       {name:10}  {found}", good("ok")),
            Err(advice) => say!("  {lacking}  {name:10}  {advice}"),
        }
    }
    say!();
}

fn rust() -> Finding {
    let least = env!("CARGO_PKG_RUST_VERSION");
    let line = answer(program("RUSTC", "rustc"), &["--version"]).ok_or(RUSTUP)?;
    // What follows a `-` is the channel, which cargo also leaves out of this comparison.
    let number = line.split([' ', '-']).nth(1).unwrap_or_default();
    match (
        Version::parse(number),
        VersionReq::parse(&format!(">={least}")),
    ) {
        (Ok(version), Ok(wanted)) if wanted.matches(&version) => Ok(line),
        _ => Err(format!("{line} is older than {least}: rustup update")),
    }
}

/// Links an empty program, since only rustc knows which linker it would use.
fn linker() -> Finding {
    let attempt = || {
        let folder = tempfile::tempdir().context("cannot make a temporary folder to try it in")?;
        let source = folder.path().join("empty.rs");
        fs::write(&source, "fn main() {}")?;
        let mut rustc = Command::new(program("RUSTC", "rustc"));
        rustc.arg(source).arg("--out-dir").arg(folder.path());
        let advice = C_TOOLS.advice();
        let output = rustc.output().ok();
        let output = output
            .with_context(|| format!("not tried, for want of Rust. It comes with: {advice}"))?;
        ensure!(output.status.success(), advice);
        Ok("links a program".into())
    };
    attempt().map_err(|error| format!("{error:#}"))
}

fn workspace(workspace: &Workspace) -> Result<String> {
    workspace.standings()?;
    workspace.manifest()?;
    let root = workspace.root.display();
    if !workspace.is_up_to_date {
        return Ok(format!(
            "{root}, which is behind the course: run `matchstick update`"
        ));
    }
    for path in starter::package(workspace.course, |_| true)?.keys() {
        workspace.reach(path)?;
        let is_code = path.ends_with(".rs") || path.ends_with(".wgsl");
        ensure!(
            !is_code || workspace.files.contains_key(path),
            "{path} is missing: `matchstick update` restores it"
        );
    }
    Ok(root.to_string())
}

fn hdf5() -> Option<String> {
    let chosen = std::env::var("HDF5_DIR").ok();
    chosen
        .filter(|folder| {
            std::path::Path::new(folder)
                .join("include/hdf5.h")
                .is_file()
        })
        .or_else(|| answer("pkg-config", &["--modversion", "hdf5"]))
        .or_else(|| on_path("h5cc"))
}
