//! The part of the summary that puts submissions side by side.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::Result;
use rayon::prelude::*;

use super::Scored;
use super::summary::html;
use crate::course::Course;
use crate::grade::likeness::{Likeness, PHRASE, Pair, Passage};
use crate::grade::submission::on_own_thread;

const MOST_PAIRS: usize = 25;
const MOST_FUNCTIONS: usize = 8;
const MOST_LINES: usize = 120;
/// A phrase is marked if it has this weight, which is to say that few others have it.
const TELLING: f64 = 0.1;

pub fn section(
    page: &mut String,
    course: &Course,
    class: &[Scored],
    likeness: &Likeness,
) -> Result<()> {
    let pairs = likeness.pairs();
    *page += "<h2>Code in common</h2>\n";
    if pairs.is_empty() {
        *page +=
            "<p>No two submissions share much, apart from what most of the class wrote alike.\n";
        return Ok(());
    }
    writeln!(
        page,
        "<p>The weight counts the runs of {PHRASE} tokens that a pair shares, whatever the names and the order of \
        functions. A run counts less the more students have it, and nothing if most do. Marked lines hold a run that few have. Look for pairs that stand far \
        above the rest. This changes no score, and is a reason to talk, not proof. Here are the top {} pairs.",
        pairs.len().min(MOST_PAIRS)
    )?;
    let top = pairs.par_iter().take(MOST_PAIRS).enumerate();
    let details = top.map(|(rank, pair)| {
        let handins = pair.authors.map(|place| Some(class[place?].graded.handin));
        let [left, right] = handins.map(|it| html(it.map_or("the reference", |it| &it.label)));
        let [of_left, of_right] = pair.fractions.map(|it| 100.0 * it);
        let (weight, width) = (pair.weight, 100.0 * pair.weight / pairs[0].weight);
        let open = if rank == 0 { " open" } else { "" };
        let mut details = format!(
            "<details class=pair{open}><summary><span>{left} <small>{of_left:.0}% shared</small></span>\
            <span>{right} <small>{of_right:.0}% shared</small></span>\
            <span class=weight><i style=width:{width:.0}%></i></span><b>{weight:.0}</b></summary><div class=sides>\n"
        );
        let passages = on_own_thread(|| {
            handins.map(|handin| match handin.map(|it| it.read(course)) {
                Some(read) => read.map_or(Vec::new(), |it| likeness.passages(&it.files, it.is_of_first_release)),
                None => likeness.passages(&likeness.reference(), false),
            })
        })?;
        for side in counterparts(likeness, pair, &passages).concat() {
            listing(&mut details, likeness, pair, side)?;
        }
        Ok(details + "</div></details>\n")
    });
    *page += &details.collect::<Result<String>>()?;
    Ok(())
}

/// Each function on the left with the one on the right that it shares most with, the closest first.
fn counterparts<'a>(
    likeness: &Likeness,
    pair: &Pair,
    [left, right]: &'a [Vec<Passage>; 2],
) -> Vec<[&'a Passage; 2]> {
    let phrases = Vec::from_iter(right.iter().map(|it| BTreeSet::from_iter(it.phrases())));
    let mut found = Vec::new();
    for passage in left {
        let own = BTreeSet::from_iter(passage.phrases());
        let weigh = |theirs: &BTreeSet<u64>| -> f64 {
            own.intersection(theirs)
                .map(|&it| likeness.shared_weight(pair, it))
                .sum()
        };
        let best = phrases
            .iter()
            .map(weigh)
            .zip(right)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        found.extend(
            best.filter(|it| it.0 >= 1.0)
                .map(|(weight, other)| (weight, [passage, other])),
        );
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found
        .into_iter()
        .take(MOST_FUNCTIONS)
        .map(|(_, sides)| sides)
        .collect()
}

fn listing(page: &mut String, likeness: &Likeness, pair: &Pair, passage: &Passage) -> Result<()> {
    let mut marked = BTreeSet::new();
    for (phrase, tokens) in passage.phrases().zip(passage.tokens.windows(PHRASE)) {
        if likeness.shared_weight(pair, phrase) >= TELLING {
            marked.extend(tokens.iter().map(|(_, line)| *line));
        }
    }
    write!(
        page,
        "<div><h3>{} <small>{}</small></h3><pre>",
        html(&passage.name),
        html(&passage.file)
    )?;
    for (number, line) in passage.text.lines().enumerate().take(MOST_LINES) {
        let line = html(&String::from_iter(line.chars().take(300)));
        match marked.contains(&number) {
            true => writeln!(page, "<mark>{line}</mark>"),
            false => writeln!(page, "{line}"),
        }?;
    }
    let rest = passage.text.lines().count().saturating_sub(MOST_LINES);
    page.extend((rest > 0).then(|| format!("[{rest} more lines]")));
    Ok(writeln!(page, "</pre></div>")?)
}
