//! What is installed on this machine, and how to install more.

use std::env::{self, consts::OS};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

/// What to install for one thing, on each system.
pub struct Packages {
    pub apt: &'static str,
    pub dnf: &'static str,
    pub pacman: &'static str,
    /// These two are whole instructions.
    pub macos: &'static str,
    pub windows: &'static str,
}

impl Packages {
    pub fn advice(&self) -> String {
        let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
        let is_like = |family| {
            let mut names = release.lines().filter(|line| line.starts_with("ID"));
            names.any(|line| line.contains(family))
        };
        match OS {
            "macos" => self.macos.into(),
            "windows" => self.windows.into(),
            _ if is_like("debian") => format!("sudo apt install {}", self.apt),
            _ if is_like("fedora") => format!("sudo dnf install {}", self.dnf),
            _ if is_like("arch") => format!("sudo pacman -S {}", self.pacman),
            _ => format!("install what Debian calls {}", self.apt),
        }
    }
}

/// The first line that a program prints, if it runs and succeeds.
pub fn answer(program: impl AsRef<OsStr>, args: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    let output = command.args(args).stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let line = text.lines().next().unwrap_or_default().trim();
    output.status.success().then(|| line.to_owned())
}

/// The program that `variable` names, or else the usual one.
pub fn program(variable: &str, usual: &str) -> PathBuf {
    env::var_os(variable).unwrap_or(usual.into()).into()
}

/// Where a program is on the `PATH`.
pub fn on_path(name: &str) -> Option<String> {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    let mut paths = listed_in("PATH").into_iter().map(|dir| dir.join(&name));
    Some(paths.find(|path| path.is_file())?.display().to_string())
}

/// The paths in a variable such as `PATH`.
fn listed_in(variable: &str) -> Vec<PathBuf> {
    let paths = env::var_os(variable).unwrap_or_default();
    let paths = env::split_paths(&paths);
    paths.filter(|path| path != Path::new("")).collect()
}

/// What is in `folder` with a name that `is_wanted`, in order.
fn entries(folder: impl AsRef<Path>, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<PathBuf> = wanted.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// A shared library, in `first` or where the system keeps them.
fn library(first: Vec<PathBuf>, is_wanted: impl Fn(&str) -> bool) -> Option<PathBuf> {
    let by_processor = entries("/usr/lib", |name| name.contains("-linux-"));
    let usual = ["/usr/lib", "/usr/lib64", "/usr/local/lib"].map(PathBuf::from);
    let folders = [
        first,
        listed_in("LD_LIBRARY_PATH"),
        by_processor,
        usual.into(),
    ]
    .concat();
    folders.iter().find_map(|it| entries(it, &is_wanted).pop())
}

pub fn libclang() -> Option<String> {
    let mut folders = listed_in("LIBCLANG_PATH");
    let llvm = entries("/usr/lib", |name| name.starts_with("llvm"));
    folders.extend(llvm.iter().map(|folder| folder.join("lib")));
    folders.extend(
        [
            "/Library/Developer/CommandLineTools/usr/lib",
            "/Applications/Xcode.app/Contents/Developer/Toolchains/XcodeDefault.xctoolchain/usr/lib",
            r"C:\Program Files\LLVM\bin",
        ]
        .map(PathBuf::from),
    );
    // libclang-cpp is another library.
    let is_wanted = |name: &str| {
        let is_shared = [".so", ".dylib", ".dll"].iter().any(|it| name.contains(it));
        name.starts_with("libclang") && is_shared && !name.contains("cpp") && !name.contains("_rt")
    };
    Some(library(folders, is_wanted)?.display().to_string())
}

/// The graphics interface that wgpu would use. Whether a GPU stands behind it is not known.
pub fn graphics() -> Option<String> {
    match OS {
        "macos" => {
            let metal = Path::new("/System/Library/Frameworks/Metal.framework");
            metal.exists().then(|| "Metal".into())
        }
        "windows" => {
            let library = Path::new(&env::var_os("SystemRoot")?).join("System32/d3d12.dll");
            library.exists().then(|| "Direct3D 12".into())
        }
        _ => {
            library(Vec::new(), |name| name.starts_with("libvulkan.so"))?;
            let drivers = vulkan_drivers();
            let names = drivers.iter().filter_map(|path| path.file_name()?.to_str());
            let mut names: Vec<&str> = names
                .filter_map(|name| name.split('.').next())
                .map(|name| match name.trim_end_matches("_icd") {
                    "lvp" => "software",
                    name => name,
                })
                .collect();
            names.dedup();
            (!names.is_empty()).then(|| format!("Vulkan, with drivers for {}", names.join(", ")))
        }
    }
}

/// The manifests that Vulkan's loader would read.
fn vulkan_drivers() -> Vec<PathBuf> {
    let manifests = |path: PathBuf| match path.is_file() {
        true => vec![path],
        false => entries(path, |name| name.ends_with(".json")),
    };
    let chosen = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(listed_in);
    let places = chosen.into_iter().find(|paths| !paths.is_empty());
    let places = places.unwrap_or_else(|| {
        let mut roots = listed_in("XDG_DATA_DIRS");
        if roots.is_empty() {
            roots.extend(["/usr/local/share", "/usr/share"].map(PathBuf::from));
        }
        roots.extend(["/etc", "/etc/xdg"].map(PathBuf::from));
        roots.extend([dirs::config_dir(), dirs::data_dir()].into_iter().flatten());
        roots.iter().map(|root| root.join("vulkan/icd.d")).collect()
    });
    places.into_iter().flat_map(manifests).collect()
}

/// Where what is in no workspace is built, and where an unfinished run of the grader is remembered.
pub fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("MATCHSTICK_CACHE").filter(|path| !path.is_empty());
    let usual = || Some(dirs::cache_dir()?.join("matchstick"));
    let cache = chosen.map(PathBuf::from).or_else(usual);
    let cache = cache.context("you have no cache folder: name one in MATCHSTICK_CACHE")?;
    Ok(std::path::absolute(cache)?)
}
