//! The book as web pages, so that the lab can show it without mdBook.

use anyhow::Result;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

use super::search::Section;
use crate::course::Course;
use crate::course::pages::USUAL_PORT;
use crate::course::starter;
use crate::system::files::Tree;

const CONTENTS: &str = "/book/SUMMARY.md";

pub struct Book {
    /// Its pages and figures, by their paths in the lab. A page keeps its `.md`, so links hold.
    pub files: Tree,
    /// In the order of the contents.
    pub sections: Vec<Section>,
}

/// A page of the lab, with `main` under the bar that they all have.
pub fn framed(title: &str, main: &str) -> String {
    let frame = include_str!("web/frame.html").replace("<!-- title -->", &escaped(title));
    frame.replace("<!-- main -->", main)
}

pub fn book(course: &Course) -> Result<Book> {
    let sources = starter::book(course)?.into_iter();
    let mut files = Tree::from_iter(sources.filter_map(|(path, text)| {
        Some((format!("/book/{}", path.strip_prefix("book/src/")?), text))
    }));
    // Without these, Markdown would run the pages that are in no list into one line.
    let contents = files[CONTENTS].replace("\n[", "\n- [");
    let (order, mut sections) = (reading_order(&contents), Vec::new());
    files.insert(CONTENTS.into(), contents.replacen("Summary", "Contents", 1));
    for (address, text) in files.iter_mut().filter(|it| it.0.ends_with(".md")) {
        let markdown = text.replace(&format!("(http://127.0.0.1:{USUAL_PORT}/"), "(/");
        let events = events(&markdown);
        let own = sections_of(address, &events);
        let mut body = String::new();
        html::push_html(&mut body, events.into_iter());
        let place = order.iter().position(|(other, _)| other == address);
        let turns = place.map(|place| turns(&order, place)).unwrap_or_default();
        let title = own.first().map_or(address, |first| &first.chapter);
        *text = framed(title, &format!("<article>{turns}{body}{turns}</article>"));
        sections.extend(own.into_iter().filter_map(|it| Some((place?, it))));
    }
    sections.sort_by_key(|&(place, _)| place);
    let sections = sections.into_iter().map(|(_, section)| section).collect();
    Ok(Book { files, sections })
}

/// The address and the title of each page that `contents` links to.
fn reading_order(contents: &str) -> Vec<(String, String)> {
    let events = Vec::from_iter(Parser::new(contents));
    let link = |(at, event): (usize, &Event)| match event {
        Event::Start(Tag::Link { dest_url, .. }) => {
            Some((format!("/book/{dest_url}"), words_of(&events[at..])))
        }
        _ => None,
    };
    events.iter().enumerate().filter_map(link).collect()
}

/// Links to the pages on each side of the one at `place`.
fn turns(order: &[(String, String)], place: usize) -> String {
    let link = |relation, word, place: Option<usize>| {
        let (address, title) = order.get(place?)?;
        let title = escaped(title);
        Some(format!(
            "<a rel=\"{relation}\" href=\"{address}\">{word}: {title}</a>"
        ))
    };
    let previous = link("prev", "Previous", place.checked_sub(1)).unwrap_or_default();
    let next = link("next", "Next", Some(place + 1)).unwrap_or_default();
    format!("<nav class=\"turns\" aria-label=\"Chapters\">{previous}{next}</nav>")
}

/// A page as mdBook has it: headings have names, and a Rust example's hidden lines are gone.
fn events(markdown: &str) -> Vec<Event<'_>> {
    let mut events = Vec::from_iter(Parser::new_ext(markdown, Options::ENABLE_TABLES));
    let mut in_rust = false;
    for position in 0..events.len() {
        let heading = matches!(events[position], Event::Start(Tag::Heading { .. }));
        let name = heading.then(|| anchor(&words_of(&events[position..])).into());
        match &mut events[position] {
            Event::Start(Tag::Heading { id, .. }) => *id = name,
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
    events
}

fn sections_of(address: &str, events: &[Event]) -> Vec<Section> {
    let is_heading = |event: &Event| matches!(event, Event::Start(Tag::Heading { .. }));
    let mut sections: Vec<Section> = Vec::new();
    for part in events.chunk_by(|_, next| !is_heading(next)) {
        if is_heading(&part[0]) {
            let heading = words_of(part);
            sections.push(Section {
                address: format!("{address}#{}", anchor(&heading)),
                chapter: (sections.first().map_or(&heading, |first| &first.heading)).clone(),
                text: plain(part)[heading.len()..].into(),
                heading,
            });
        }
    }
    sections
}

/// The text of the heading or link that begins `events`.
fn words_of(events: &[Event]) -> String {
    let end = match &events[0] {
        Event::Start(tag) => Event::End(tag.to_end()),
        _ => unreachable!("a heading or a link begins with its tag"),
    };
    plain(events.split(|event| *event == end).next().unwrap_or(&[]))
}

fn plain(events: &[Event]) -> String {
    let words = events.iter().map(|event| match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => "",
        Event::End(_) | Event::SoftBreak | Event::HardBreak => " ",
        _ => "",
    });
    words.collect()
}

/// The name that mdBook gives to a heading.
fn anchor(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|c| c.is_alphanumeric() || "-_".contains(c));
    anchor
}

fn escaped(text: &str) -> String {
    quick_xml::escape::escape(text).into_owned()
}
