//! The book as plain web pages, so that the lab can open a chapter without mdBook.

use anyhow::Result;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

use crate::course::Course;
use crate::course::pages::USUAL_PORT;
use crate::course::starter;
use crate::system::files::Tree;

/// The book's pages and figures, by their paths in the lab. A page keeps its `.md`, so links hold.
pub fn all(course: &Course) -> Result<Tree> {
    let book = starter::book(course)?.into_iter();
    let served = book.filter_map(|(path, text)| {
        let address = format!("/book/{}", path.strip_prefix("book/src/")?);
        Some((
            address,
            if path.ends_with(".md") {
                page(&text)
            } else {
                text
            },
        ))
    });
    Ok(served.collect())
}

fn page(markdown: &str) -> String {
    let markdown = markdown.replace(&format!("(http://127.0.0.1:{USUAL_PORT}/"), "(/");
    let mut events: Vec<Event> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
    let mut in_rust = false;
    for position in 0..events.len() {
        let (event, later) = events[position..]
            .split_first_mut()
            .expect("it is in range");
        match event {
            Event::Start(Tag::Heading { id, .. }) => *id = Some(anchor(later).into()),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                in_rust = language.starts_with("rust");
            }
            Event::End(TagEnd::CodeBlock) => in_rust = false,
            Event::Text(code) if in_rust => {
                let is_hidden =
                    |line: &&str| line.trim() == "#" || line.trim_start().starts_with("# ");
                let shown = code.split_inclusive('\n').filter(|line| !is_hidden(line));
                *code = shown.collect::<String>().into();
            }
            _ => {}
        }
    }
    let mut body = String::new();
    html::push_html(&mut body, events.into_iter());
    include_str!("web/chapter.html").replace("<!-- chapter -->", &body)
}

/// The name that mdBook gives to the heading whose text begins `events`.
fn anchor(events: &[Event]) -> String {
    let inside = events
        .iter()
        .take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let words = inside.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.to_lowercase().replace(' ', "-")),
        _ => None,
    });
    let mut anchor: String = words.collect();
    anchor.retain(|c| c.is_alphanumeric() || "-_".contains(c));
    anchor
}
