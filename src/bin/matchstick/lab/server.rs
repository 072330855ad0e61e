//! The lab's web server. All that it serves is in memory, so no address can reach a file.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use oxhttp::Server;
use oxhttp::model::header::{HOST, ORIGIN};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use serde_json::{Value, json};

use super::build::Controls;
use super::search::{Section, search};
use super::state::Attention;
use super::{Lab, chapters, fault};
use crate::course::pages::{PAGES, Page, USUAL_PORT};
use crate::system::files::Tree;
use crate::workspace::hints::Hints;

const MOST_REQUEST_BYTES: u64 = 4096;
const MOST_CONNECTIONS: usize = 128;
/// The pictures carry their own styles, and nothing may come from elsewhere.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src data:; frame-ancestors 'none'";

const ASSETS: &[(&str, &str)] = &[
    ("/lab.css", include_str!("web/lab.css")),
    ("/main.js", include_str!("web/main.js")),
    ("/chapter.js", include_str!("web/chapter.js")),
    ("/controls.js", include_str!("web/controls.js")),
    ("/dom.js", include_str!("web/dom.js")),
    ("/map.js", include_str!("web/map.js")),
    ("/pages.js", include_str!("web/pages.js")),
    ("/parts.js", include_str!("web/parts.js")),
    ("/search.js", include_str!("web/search.js")),
    ("/view.js", include_str!("web/view.js")),
];

struct Site {
    port: u16,
    files: Tree,
    sections: Vec<Section>,
    lab: Arc<Lab>,
}

/// Starts to serve on other threads, and returns the port.
pub fn start(lab: Arc<Lab>, port: Option<u16>) -> Result<u16> {
    let chapters::Book {
        mut files,
        sections,
    } = chapters::book(&lab.course)?;
    files.insert("/".into(), chapters::framed("The lab", ""));
    files.extend(
        ASSETS
            .iter()
            .map(|&(path, text)| (path.into(), text.into())),
    );
    files.insert("/book.css".into(), lab.course.file("book/book.css")?.into());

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
    let site = Site {
        port,
        files,
        sections,
        lab,
    };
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
        match (method, path.strip_prefix("/api/"), self.files.get(&path)) {
            (Method::POST, Some(call), _) => self.call(call, request.body_mut()),
            (Method::GET, _, Some(text)) => reply(StatusCode::OK, media_type(&path), text.clone()),
            _ => not_found(),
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

    /// Answers a page's script, which sends a JSON object of strings to `/api/CALL`.
    fn call(&self, call: &str, body: &mut Body) -> Response<Body> {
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
        let text = |name| settings.get(name).map_or("", String::as_str);
        let answer = match call.split_once('/').unwrap_or((call, "")) {
            ("state", "") => Ok(self.state(text("attention"), text("visible") == "true")),
            ("search", "") => Ok(search(&self.sections, text("words"))),
            ("hints", task) => self.hints(task, text("more") == "true"),
            (verb @ ("draw" | "compare"), name) => {
                match PAGES.iter().find(|it| it.name() == name) {
                    Some(page) => Ok(self.run(verb, page, &settings)),
                    None => return not_found(),
                }
            }
            _ => return not_found(),
        };
        match answer {
            Ok(answer) => reply(StatusCode::OK, "application/json", answer.to_string()),
            Err(error) => refuse(StatusCode::BAD_REQUEST, &format!("{error:#}")),
        }
    }

    /// A tab says what it shows: `pages`, or a task. One that is out of sight is not followed.
    fn state(&self, shown: &str, is_visible: bool) -> Value {
        let mut ids = self.lab.course.tasks.iter().map(|task| task.id);
        let id = ids.find(|id| id.to_string() == shown);
        if is_visible {
            self.lab.state.change(|state| {
                state.attention = match id {
                    Some(id) => Attention::Task(id),
                    None if shown == "pages" => Attention::Pages,
                    None => Attention::Elsewhere,
                }
            });
        }
        let state = self.lab.state.read();
        json!({
            "revision": state.revision,
            "build": state.build.as_deref(),
            "tasks": state.tasks,
            "verdict": id.and_then(|id| state.verdicts.get(&id)),
        })
    }

    fn hints(&self, task: &str, one_more: bool) -> Result<Value> {
        let Lab { course, root, .. } = &*self.lab;
        let task = course.task(task)?;
        Ok(json!(match one_more {
            true => Hints::one_more(course, root, task)?,
            false => Hints::so_far(course, root, task)?,
        }))
    }

    fn run(&self, verb: &str, page: &Page, settings: &Controls) -> Value {
        let build = self.lab.state.read().build.clone();
        let Some(program) = build.as_ref().and_then(|build| build.program.as_ref()) else {
            return json!({ "parts": [] });
        };
        match verb {
            "compare" => {
                json!({ "finding": fault::compare(&self.lab.course, program, page, settings) })
            }
            _ => (program.ask(&page.name(), settings))
                .unwrap_or_else(|failure| fault::describe(program, &failure)),
        }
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

fn not_found() -> Response<Body> {
    refuse(StatusCode::NOT_FOUND, "there is no such page")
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
