//! Putting a student's body under the new course's signature.

use super::parts::Part;
use super::{Merged, Versions};

/// Whether two versions of a function have the same parameters, types and body.
pub fn agree(one: &Part, other: &Part) -> bool {
    let types = |part: &Part| part.function().map(|it| it.types.clone());
    (one.body(), one.parameters(), types(one)) == (other.body(), other.parameters(), types(other))
}

/// The new function with the student's body and names. `None` if either is not a function.
pub fn merge(parts: Versions<&Part>, result: &mut Merged) -> Option<String> {
    let Versions { base, own, new } = parts;
    let (own_shape, new_shape) = (own.function()?, new.function()?);
    let name = format!("`{}`", new.name);
    let is_written = !own.is_untouched_hole() && base.is_none_or(|base| base.body() != own.body());

    let mut text = new.text.to_owned();
    if is_written {
        text.replace_range(new_shape.body.., own.body()?);
        for (place, pattern) in new_shape.parameters.iter().zip(patterns(parts)).rev() {
            text.replace_range(place.clone(), &pattern);
        }
        if own_shape.types != new_shape.types {
            result.retyped.push(name.clone());
        }
    }

    // A line of the doc comment or an attribute that neither course has is the student's.
    let is_given = |line: &&str| {
        let mut given = base.into_iter().chain([new]);
        given.any(|part| part.text.contains(line.trim()))
    };
    let head = own.text[..own_shape.head].lines();
    let (docs, others): (Vec<&str>, Vec<&str>) = head
        .filter(|line| !is_given(line))
        .partition(|line| line.trim_start().starts_with("///"));
    let margin = new.gap.rsplit('\n').next().unwrap_or_default();
    for line in others.iter().rev() {
        text.insert_str(0, &format!("{}\n{margin}", line.trim()));
    }
    if !docs.is_empty() {
        result.displaced.push(format!("the doc comment of {name}"));
    }
    let signature = own.text[own_shape.head..own_shape.body].lines();
    if signature.filter(|line| !is_given(line)).any(has_comment) {
        result.displaced.push(format!("a comment on {name}"));
    }
    Some(text)
}

fn has_comment(line: &str) -> bool {
    line.contains("//") || line.contains("/*")
}

/// What the student calls each of the new parameters, which may be renamed, reordered or added.
fn patterns(parts: Versions<&Part>) -> Vec<String> {
    let (own, new) = (parts.own.parameters(), parts.new.parameters());
    let base = parts.base.map(Part::parameters);
    let old = base.filter(|base| base.len() == own.len());
    let old = old.as_ref().unwrap_or(&own);
    let same = |a: &str, b: &str| a.trim_start_matches("mut ") == b.trim_start_matches("mut ");
    let pattern = |(at, name): (usize, &&str)| {
        let is_renamed = old.len() == new.len() && !new.iter().any(|name| same(name, old[at]));
        let by_place = is_renamed && !name.ends_with("self") && !old[at].ends_with("self");
        let found = old.iter().position(|old| same(old, name));
        let found = found.or(by_place.then_some(at));
        found.map_or(*name, |at| own[at]).to_owned()
    };
    new.iter().enumerate().map(pattern).collect()
}
