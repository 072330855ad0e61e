//! Expanding the book's maths and task boxes into what mdBook can show offline.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use pulldown_cmark::{Event, Options, Parser};
use pulldown_latex::config::DisplayMode;
use pulldown_latex::{RenderConfig, Storage, push_mathml};
use serde_json::Value;

use crate::course::pages::{PAGES, USUAL_PORT};
use crate::course::task::Task;
use crate::course::{Course, readings};
use crate::style::listed;

/// Acts as an mdBook preprocessor: reads a context and a book as JSON, and writes the book back.
pub fn preprocess(course: &Course) -> Result<()> {
    let (_context, mut book): (Value, Value) = serde_json::from_reader(std::io::stdin().lock())
        .context("cannot read the book from mdBook")?;
    expand_chapters(course, &mut book["items"])?;
    Ok(serde_json::to_writer(std::io::stdout().lock(), &book)?)
}

fn expand_chapters(course: &Course, items: &mut Value) -> Result<()> {
    let items = items.as_array_mut().context("the book needs mdBook 0.5")?;
    for chapter in items.iter_mut().filter_map(|item| item.get_mut("Chapter")) {
        let text = chapter["content"].as_str().unwrap_or_default();
        chapter["content"] = expand(course, text)
            .with_context(|| chapter["path"].to_string())?
            .into();
        expand_chapters(course, &mut chapter["sub_items"])?;
    }
    Ok(())
}

/// A page with its maths as MathML, and each line `{{#task ID}}`, `{{#tasks MODULE}}` or
/// `{{#readings}}` filled in.
pub fn expand(course: &Course, page: &str) -> Result<String> {
    let mut expanded = String::new();
    for line in with_mathml(page)?.lines() {
        let directive = line
            .strip_prefix("{{#")
            .and_then(|rest| rest.strip_suffix("}}"));
        match directive.map(|directive| directive.split_once(' ').unwrap_or((directive, ""))) {
            None => expanded += line,
            Some(("task", id)) => expanded += &task_box(course, course.task(id)?)?,
            Some(("tasks", module)) => expanded += &task_table(&course.select(module)?)?,
            Some(("readings", "")) => expanded += &readings::bibliography(course),
            Some(_) => bail!("{line} is not a directive that a workspace's book can have"),
        }
        expanded.push('\n');
    }
    Ok(expanded)
}

fn task_box(course: &Course, task: &Task) -> Result<String> {
    let Task {
        id, kind, points, ..
    } = task;
    let extra = if task.is_extra {
        " of extra credit"
    } else {
        ""
    };
    let mut text =
        format!("<div class=\"task\">\n\n**Task {id}** · {kind} · {points} points{extra}\n\n");
    let (kernels, rust): (Vec<_>, Vec<_>) = task.holes.iter().partition(|holes| holes.is_kernel());
    for holes in &rust {
        let source = course.reference(&holes.file);
        writeln!(text, "In `{}`:\n\n```rust,ignore", holes.file)?;
        for name in &holes.functions {
            let function = source.function(name)?;
            let signature = source.excerpt(function, function.signature.end);
            writeln!(
                text,
                "{}",
                signature.replacen(name.rsplit("::").next().unwrap_or(name), name, 1)
            )?;
        }
        text += "```\n\n";
    }
    if !kernels.is_empty() {
        for holes in kernels {
            writeln!(text, "- `{}`", holes.file)?;
        }
        text += "\nEach kernel is a whole file, whose opening comment is its contract. ";
    }
    if task.is_build() {
        text += "The whole file is yours to design, and its opening comment is its contract. ";
        text += "The tests call only this function.";
    } else if !rust.is_empty() {
        text += "Each function's doc comment is its contract.";
    }
    if !task.forbidden.is_empty() {
        write!(
            text,
            " Your code may not call {}.",
            listed(task.forbidden.iter().map(|name| format!("`{name}`")))
        )?;
    }
    let tests = task.test_module();
    write!(
        text,
        "\n\n```sh\nmatchstick check {id}   # or: cargo test {tests}\n"
    )?;
    writeln!(
        text,
        "matchstick hint {id}    # three hints, one at a time\n```\n"
    )?;
    for page in PAGES.iter().filter(|page| page.shows(task)) {
        let link = format!(
            "[{}](http://127.0.0.1:{USUAL_PORT}/#{})",
            page.title,
            page.name()
        );
        writeln!(
            text,
            "To see your code at work, run `matchstick lab` and open {link}.\n"
        )?;
    }
    Ok(text + "</div>")
}

fn task_table(tasks: &[&Task]) -> Result<String> {
    let mut text = String::from(
        "| Task | Kind | Points | Calls your code from |\n| --- | --- | --- | --- |\n",
    );
    for task in tasks {
        let (page, requires) = (task.test_module(), listed(&task.requires));
        writeln!(
            text,
            "| [{task}]({page}.md) | {} | {} | {requires} |",
            task.kind, task.points
        )?;
    }
    Ok(text)
}

fn with_mathml(page: &str) -> Result<String> {
    let (mut result, mut copied) = (String::new(), 0);
    for (event, range) in
        Parser::new_ext(page, Options::ENABLE_MATH | Options::ENABLE_TABLES).into_offset_iter()
    {
        let (latex, mode) = match event {
            Event::InlineMath(latex) => (latex, DisplayMode::Inline),
            Event::DisplayMath(latex) => (latex, DisplayMode::Block),
            _ => continue,
        };
        result += &page[copied..range.start];
        result += &mathml(&latex, mode)?;
        copied = range.end;
    }
    Ok(result + &page[copied..])
}

fn mathml(latex: &str, display_mode: DisplayMode) -> Result<String> {
    let (storage, mut markup) = (Storage::new(), String::new());
    let config = RenderConfig {
        display_mode,
        ..RenderConfig::default()
    };
    push_mathml(
        &mut markup,
        pulldown_latex::Parser::new(latex, &storage),
        config,
    )?;
    ensure!(
        !markup.contains("<merror"),
        "this is not valid LaTeX: {latex}"
    );
    // The crate puts the space before a function inside its script, as in `2 \log_2 p`.
    let space = r#"<mspace width="0.1667em" />"#;
    for tag in ["<msub>", "<msup>", "<msubsup>", "<munder>", "<munderover>"] {
        markup = markup.replace(&format!("{tag}{space}"), &format!("{space}{tag}"));
    }
    // The markup goes through Markdown next, which must find nothing of its own in it.
    let markup = markup
        .replace("<mo><</mo>", "<mo>&lt;</mo>")
        .replace("<mo>></mo>", "<mo>&gt;</mo>");
    let escape = |c: char| match c {
        '*' | '_' | '[' | ']' | '\\' | '`' | '|' | '~' | '\'' | '$' | '\n' => {
            format!("&#{};", u32::from(c))
        }
        // The crate writes mu as the micro sign, which a browser does not slant.
        '\u{b5}' => "\u{3bc}".into(),
        _ => c.to_string(),
    };
    Ok(markup.chars().map(escape).collect())
}

#[cfg(test)]
mod tests {
    use super::with_mathml;

    #[test]
    fn maths_becomes_mathml_that_markdown_leaves_alone() {
        let page = with_mathml("a $[x] < |y|$ and `$HOME$`").unwrap();
        assert!(
            page.starts_with("a <math") && page.ends_with("</math> and `$HOME$`"),
            "{page}"
        );
        assert!(
            page.contains("&lt;") && !page.contains(['[', '|']),
            "{page}"
        );
    }

    #[test]
    fn mu_is_a_greek_letter() {
        assert!(with_mathml(r"$\mu$").unwrap().contains('\u{3bc}'));
    }

    #[test]
    fn bad_latex_is_an_error() {
        assert!(
            with_mathml(r"$\nosuch{x}$")
                .unwrap_err()
                .to_string()
                .contains(r"\nosuch")
        );
    }
}
