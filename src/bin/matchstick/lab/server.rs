//! The lab's web server. All that it serves is in memory, so no address can reach a file.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use oxhttp::Server;
use oxhttp::model::header::{HOST, ORIGIN};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use serde_json::{Value, json};

use super::build::Controls;
use super::{State, chapters, fault};
use crate::course::Course;
use crate::course::pages::{PAGES, USUAL_PORT};
use crate::system::files::Tree;

const MOST_REQUEST_BYTES: u64 = 4096;
const MOST_CONNECTIONS: usize = 128;
/// The pictures carry their own styles, and nothing may come from elsewhere.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'";

const ASSETS: &[(&str, &str)] = &[
    ("/", include_str!("web/index.html")),
    ("/lab.css", include_str!("web/lab.css")),
    ("/main.js", include_str!("web/main.js")),
    ("/controls.js", include_str!("web/controls.js")),
    ("/dom.js", include_str!("web/dom.js")),
    ("/map.js", include_str!("web/map.js")),
    ("/pages.js", include_str!("web/pages.js")),
    ("/parts.js", include_str!("web/parts.js")),
    ("/view.js", include_str!("web/view.js")),
];

struct Site {
    port: u16,
    files: Tree,
    state: Arc<Mutex<State>>,
}

/// Starts to serve on other threads, and returns the port.
pub fn start(course: &Course, state: Arc<Mutex<State>>, port: Option<u16>) -> Result<u16> {
    let mut files = chapters::all(course)?;
    files.extend(
        ASSETS
            .iter()
            .map(|&(path, text)| (path.into(), text.into())),
    );
    files.insert("/book.css".into(), course.file("book/book.css")?.into());

    let free = |port| {
        Ok::<_, std::io::Error>(
            TcpListener::bind((Ipv4Addr::LOCALHOST, port))?
                .local_addr()?
                .port(),
        )
    };
    let refusal = |port| format!("cannot listen on port {port}: choose another with --port");
    let port = match port {
        Some(port) => free(port).with_context(|| refusal(port))?,
        None => free(USUAL_PORT)
            .or_else(|_| free(0))
            .context("no port is free")?,
    };
    let site = Site { port, files, state };
    let server = Server::new(move |request| site.respond(request))
        .bind((Ipv4Addr::LOCALHOST, port))
        .with_max_concurrent_connections(MOST_CONNECTIONS);
    server.spawn().with_context(|| refusal(port))?;
    Ok(port)
}

impl Site {
    fn respond(&self, request: &mut Request<Body>) -> Response<Body> {
        if !self.is_own(request) {
            return refuse(StatusCode::FORBIDDEN, "the lab answers only its own pages");
        }
        let (method, path) = (request.method().clone(), request.uri().path().to_owned());
        let parts: Vec<&str> = path.split('/').collect();
        let is_page = |name: &str| PAGES.iter().any(|page| page.name() == name);
        match (method, &parts[1.min(parts.len())..], self.files.get(&path)) {
            (Method::GET, ["api", "state"], _) => {
                let State {
                    generation,
                    is_building,
                    build,
                    tasks,
                } = self.state();
                let build = build.as_deref();
                answer(
                    &json!({ "generation": generation, "building": is_building, "build": build, "tasks": tasks }),
                )
            }
            (Method::POST, ["api", verb @ ("draw" | "trace"), page], _) if is_page(page) => {
                self.run(verb, page, request.body_mut())
            }
            (Method::GET, _, Some(text)) => reply(StatusCode::OK, media_type(&path), text.clone()),
            _ => refuse(StatusCode::NOT_FOUND, "there is no such page"),
        }
    }

    /// Another site's page could send requests here, directly or by pointing its own name at us.
    fn is_own(&self, request: &Request<Body>) -> bool {
        let is_here = |scheme: &str, value: &[u8]| {
            let here = |host| format!("{scheme}{host}:{}", self.port).as_bytes() == value;
            ["127.0.0.1", "localhost"].into_iter().any(here)
        };
        let headers = request.headers();
        headers
            .get(HOST)
            .is_some_and(|host| is_here("", host.as_bytes()))
            && (headers.get_all(ORIGIN).iter()).all(|origin| is_here("http://", origin.as_bytes()))
    }

    fn state(&self) -> State {
        self.state.lock().unwrap().clone()
    }

    fn run(&self, verb: &str, page: &str, body: &mut Body) -> Response<Body> {
        if body.len().is_none_or(|length| length > MOST_REQUEST_BYTES) {
            let limit = format!("a page's settings may take {MOST_REQUEST_BYTES} bytes");
            return refuse(StatusCode::PAYLOAD_TOO_LARGE, &limit);
        }
        let Ok(settings) = serde_json::from_reader::<_, Controls>(body.take(MOST_REQUEST_BYTES))
        else {
            return refuse(
                StatusCode::BAD_REQUEST,
                "settings are a JSON object of strings",
            );
        };
        let build = self.state().build;
        let Some(program) = build.as_ref().and_then(|build| build.program.as_ref()) else {
            return answer(&json!({ "parts": [] }));
        };
        answer(&match verb {
            "trace" => json!({ "cause": fault::trace(program, page, &settings) }),
            _ => (program.ask(page, &settings))
                .unwrap_or_else(|failure| fault::describe(program, page, &failure)),
        })
    }
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/html",
    }
}

fn answer(value: &Value) -> Response<Body> {
    reply(StatusCode::OK, "application/json", value.to_string())
}

fn refuse(status: StatusCode, reason: &str) -> Response<Body> {
    reply(
        status,
        "application/json",
        json!({ "refusal": reason }).to_string(),
    )
}

fn reply(status: StatusCode, media_type: &str, text: String) -> Response<Body> {
    let response = Response::builder()
        .status(status)
        .header("Content-Type", format!("{media_type}; charset=utf-8"))
        .header("Content-Security-Policy", POLICY)
        .header("X-Content-Type-Options", "nosniff")
        .header("Cache-Control", "no-store");
    response.body(text.into()).expect("the headers are valid")
}
