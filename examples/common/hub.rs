//! Where a model's files come from: a folder, or the Hugging Face hub by way of its cache.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError, HFRepositorySync, RepoTypeModel};
use serde_json::Value;

const GIVE_A_FOLDER: &str =
    "To do without the hub, pass --model DIR, a folder that holds the model's files";
const WHOLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

/// A JSON file, which may begin with a byte order mark.
pub fn read_json(path: &Path) -> Result<Value> {
    let text = fs::read_to_string(path)?;
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}

pub enum Source {
    Folder(PathBuf),
    Hub(HFRepositorySync<RepoTypeModel>),
}

impl Source {
    /// The folder called `model` if there is one, and otherwise the hub's model of that name.
    pub fn new(model: &str) -> Result<Self> {
        if Path::new(model).is_dir() {
            return Ok(Self::Folder(model.into()));
        }
        ensure!(
            is_hub_name(model) && !Path::new(model).exists(),
            "{model:?} is neither a folder nor a name such as distilbert/distilgpt2"
        );
        // The client reads HF_ENDPOINT by itself.
        let mut client = HFClient::builder().cache_dir(cache()).retry_max_attempts(2);
        if let Some(token) = token() {
            client = client.token(token);
        }
        let client = client.build_sync();
        let client = client.context("cannot set up the hub's client: check HF_ENDPOINT")?;
        let (owner, name) = hf_hub::split_id(model);
        Ok(Self::Hub(client.model(owner, name)))
    }

    /// What `parse` makes of the model's file called `name`.
    pub fn read<T>(&self, name: &str, parse: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let path = self.path(name)?;
        parse(&path).with_context(|| format!("cannot use {}", path.display()))
    }

    /// Whether the model has a file that it may do without. Offline, only the cache counts.
    #[allow(dead_code, reason = "only a chat model has such files")]
    pub fn has(&self, name: &str) -> Result<bool> {
        let repository = match self {
            Self::Folder(folder) => return Ok(folder.join(name).is_file()),
            Self::Hub(repository) => repository,
        };
        let request = || repository.download_file().filename(name);
        let found = match request().local_files_only(true).send() {
            // The cache also remembers what the hub lacks.
            Err(HFError::LocalEntryNotFound { .. }) if !is_offline() => request().send(),
            cached => cached,
        };
        match found {
            Ok(_) => Ok(true),
            Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => Ok(false),
            Err(error) => Err(explain(error, repository, name)),
        }
    }

    /// The path of the model's weights: one file, or else the index of its shards.
    pub fn weights(&self) -> Result<PathBuf> {
        let index = match self.path(WHOLE) {
            Ok(whole) => return Ok(whole),
            Err(error) => self.path(INDEX).map_err(|_| error)?,
        };
        let places = self.read(INDEX, read_json)?["weight_map"].take();
        let files = places.as_object().into_iter().flat_map(|map| map.values());
        // Any other name is left for the loader to refuse.
        let is_plain = |file: &&str| is_hub_name(file) && !file.contains('/');
        for file in BTreeSet::from_iter(files.filter_map(Value::as_str).filter(is_plain)) {
            self.path(file)?;
        }
        Ok(index)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        let path = match self {
            Self::Folder(folder) => folder.join(name),
            Self::Hub(repository) => fetch(repository, name)?,
        };
        ensure!(path.is_file(), "there is no file {}", path.display());
        Ok(path)
    }
}

/// Whether `model` is `NAME` or `OWNER/NAME`, so that a mistyped path is not sent to the hub.
fn is_hub_name(model: &str) -> bool {
    let word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let part = |part: &str| {
        part.starts_with(word) && part.chars().all(|c| word(c) || c == '-' || c == '.')
    };
    model.splitn(2, '/').all(part)
}

/// The path of a file in the cache. The network is used only if it is not there yet.
fn fetch(repository: &HFRepositorySync<RepoTypeModel>, name: &str) -> Result<PathBuf> {
    let request = || repository.download_file().filename(name);
    if let Ok(path) = request().local_files_only(true).send() {
        return Ok(path);
    }
    let model = repository.repo_path();
    ensure!(
        !is_offline(),
        "HF_HUB_OFFLINE is set, and {name} of {model} is not in the cache, {}. {GIVE_A_FOLDER}",
        cache().display()
    );
    eprintln!("downloading {name} of {model}");
    let download = request().progress(Tenths::default()).send();
    download.map_err(|error| explain(error, repository, name))
}

/// The path in a variable, where `~` is the home folder.
fn path_in(variable: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(variable).filter(|path| !path.is_empty())?);
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => Some(home.join(rest)),
        _ => Some(path),
    }
}

/// Where Python's huggingface_hub keeps its files. The client would look for the home folder in
/// `HOME`, which Windows does not set.
fn hub_home() -> PathBuf {
    let usual = || env::home_dir().unwrap_or_default().join(".cache");
    let caches = path_in("XDG_CACHE_HOME").unwrap_or_else(usual);
    path_in("HF_HOME").unwrap_or(caches.join("huggingface"))
}

fn cache() -> PathBuf {
    let named = path_in("HF_HUB_CACHE").or_else(|| path_in("HUGGINGFACE_HUB_CACHE"));
    named.unwrap_or_else(|| hub_home().join("hub"))
}

/// The token in a variable, or else the one that `hf auth login` saved.
fn token() -> Option<String> {
    let file = path_in("HF_TOKEN_PATH").unwrap_or_else(|| hub_home().join("token"));
    let given = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"].map(|name| env::var(name).ok());
    let tokens = given
        .into_iter()
        .chain([fs::read_to_string(file).ok()])
        .flatten();
    let mut tokens = tokens.map(|token| token.trim().to_owned());
    tokens.find(|token| !token.is_empty() && !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
}

fn is_offline() -> bool {
    is_on("HF_HUB_OFFLINE")
}

fn is_on(variable: &str) -> bool {
    let setting = env::var(variable).unwrap_or_default();
    ["1", "on", "yes", "true"].contains(&setting.to_lowercase().as_str())
}

fn explain(
    error: HFError,
    repository: &HFRepositorySync<RepoTypeModel>,
    name: &str,
) -> anyhow::Error {
    let model = repository.repo_path();
    let reason = match error {
        HFError::Request { source, url } => format!(
            "there is no network connection to {} ({})",
            url.as_deref().unwrap_or("the hub"),
            anyhow!(source).root_cause()
        ),
        // The hub answers alike for a private model and for one that does not exist.
        HFError::AuthRequired { .. } | HFError::Forbidden { .. } => {
            "the hub refused. Check the name, and for a private model set HF_TOKEN".to_owned()
        }
        HFError::EntryNotFound { .. } | HFError::RepoNotFound { .. } => {
            "the hub has no such model, or the model has no such file".to_owned()
        }
        other => other.to_string(),
    };
    anyhow!("cannot download {name} of {model}: {reason}. {GIVE_A_FOLDER}")
}

/// Reports each tenth of a large download.
#[derive(Default)]
struct Tenths(AtomicU64);

impl ProgressHandler for Tenths {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            _ => return,
        };
        let (done, total) = (done / 1_000_000, total / 1_000_000);
        if total >= 10 && self.0.fetch_max(10 * done / total, Ordering::Relaxed) < 10 * done / total
        {
            eprintln!("  {done} of {total} MB");
        }
    }
}
