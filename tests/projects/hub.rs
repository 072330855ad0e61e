//! A stand-in for the Hugging Face hub, on this computer.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::{fs, thread};

use crate::run::{Run, run_adjusted};

/// The one model that it has, which is private.
pub const MODEL: &str = "tests/scripted";
/// The token that opens it.
pub const TOKEN: &str = "sesame";

/// Serves the files in `folder` until the tests end, and returns its address.
pub fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            answer(stream.unwrap(), &folder);
        }
    });
    address
}

/// Runs with no `HF_` variables but `variables`, and never against the real hub.
pub fn run_apart(line: &str, variables: &[(&str, &str)]) -> Run {
    let ((nowhere, _port), home) = (unreachable(), tempfile::tempdir().unwrap());
    run_adjusted(line, |command| {
        let names = std::env::vars_os().map(|(name, _)| name);
        for name in names.filter(|name| name.to_string_lossy().starts_with("HF_")) {
            command.env_remove(name);
        }
        command.env_remove("HUGGINGFACE_HUB_CACHE");
        command.env_remove("HUGGING_FACE_HUB_TOKEN");
        command
            .env("HF_ENDPOINT", nowhere)
            .env("HF_HOME", home.path());
        command
            .env("NO_PROXY", "127.0.0.1")
            .envs(variables.to_vec());
    })
}

/// An address at which nothing listens, and the connection that keeps its port from being reused.
fn unreachable() -> (String, impl Sized) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let address = format!("http://{}", client.local_addr().unwrap());
    (address, (listener, client))
}

fn answer(mut stream: TcpStream, folder: &Path) {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let words: Vec<&str> = request[0].split(' ').collect();
    let name = words[1].strip_prefix(&format!("/{MODEL}/resolve/main/"));
    let allowed = request.contains(&format!("authorization: Bearer {TOKEN}"));
    let (status, body) = match name.and_then(|name| fs::read(folder.join(name)).ok()) {
        _ if !allowed => ("401 Unauthorized", Vec::new()),
        Some(body) => ("200 OK", body),
        None => ("404 Not Found", Vec::new()),
    };
    let (length, tag, commit) = (body.len(), name.unwrap_or_default(), "a".repeat(40));
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nETag: \"{tag}\"\r\n\
         X-Repo-Commit: {commit}\r\nConnection: close\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    if words[0] == "GET" {
        stream.write_all(&body).unwrap();
    }
}
