//! Merging a function that the student was to write: their body, under both sides' changes to the rest.

use super::{Merged, ThreeWay, words};
use crate::source::parts::Part;

/// Whether two versions of a function have the same parameters, types and body.
pub fn agree(one: &Part, other: &Part) -> bool {
    let types = |part: &Part| part.function().map(|it| it.types.clone());
    (one.body(), one.parameters(), types(one)) == (other.body(), other.parameters(), types(other))
}

/// `None` if any version is not a function.
pub fn merge(parts: ThreeWay<&Part>, result: &mut Merged) -> Option<String> {
    let ThreeWay { base, own, new } = parts;
    let (own_shape, new_shape) = (own.function()?, new.function()?);
    let old_shape = base.map_or(Some(own_shape), Part::function)?;
    let name = format!("`{}`", new.name);
    let is_written = !own.is_untouched_hole() && base.is_none_or(|base| base.body() != own.body());
    if is_written && ![&old_shape.types, &own_shape.types].contains(&&new_shape.types) {
        result.retyped.push(name.clone());
    }

    // With the student's names in all three versions, a renamed parameter clashes with nothing.
    let is_renamed = is_written || base.is_some_and(|base| base.parameters() != own.parameters());
    let signatures = parts.map(|part| match is_renamed && part.text != own.text {
        true => part.signature(&patterns(ThreeWay { new: part, ..parts })),
        false => part.signature(&part.parameters()),
    });
    let signature = words::merge(signatures.as_deref());
    let signature = signature.zip(words::merge(parts.map(Part::where_clause)));
    let signature = signature.map(|(start, end)| start + &end);
    let parses = |text: &String| syn::parse_str::<syn::ImplItemFn>(&format!("{text}{{}}")).is_ok();
    let signature = signature.filter(parses).unwrap_or_else(|| {
        let change = base.map(|_| format!("your change to the signature of {name}"));
        result.displaced.extend(change);
        signatures.new + new.where_clause()
    });
    let body = if is_written { own } else { new }.body()?;
    Some(head(parts) + &signature + body)
}

/// The doc comment and the attributes. If the changes touch, the student's follow the course's.
fn head(parts: ThreeWay<&Part>) -> String {
    let margin = parts.new.gap.rsplit('\n').next().unwrap_or_default();
    let texts = parts.map(Part::head);
    texts.merge_lines().unwrap_or_else(|| {
        let ThreeWay { base, own, new } = parts.map(Part::attributes);
        let added = words::only_in(&own, base.as_ref().unwrap_or(&new));
        let is_wanted = |text: &&str| match text.starts_with("///") {
            // With no base, it is most likely the old course's.
            true => base.is_some(),
            false => !new.contains(text),
        };
        let added = added.into_iter().map(|at| own[at]).filter(is_wanted);
        added.fold(texts.new.into(), |head, text| {
            format!("{head}{text}\n{margin}")
        })
    })
}

/// What the student calls each of the new parameters, which may be renamed, reordered or added.
fn patterns<'a>(parts: ThreeWay<&'a Part>) -> Vec<&'a str> {
    let (own, new) = (parts.own.parameters(), parts.new.parameters());
    let base = parts.base.map(Part::parameters);
    let old = base.filter(|base| base.len() == own.len());
    let old = old.as_ref().unwrap_or(&own);
    let same = |a: &str, b: &str| a.trim_start_matches("mut ") == b.trim_start_matches("mut ");
    let pattern = |(at, name): (usize, &&'a str)| {
        let is_renamed = old.len() == new.len() && !new.iter().any(|name| same(name, old[at]));
        let by_place = is_renamed && !name.ends_with("self") && !old[at].ends_with("self");
        let found = old.iter().position(|old| same(old, name));
        let found = found.or(by_place.then_some(at));
        found.map_or(*name, |at| own[at])
    };
    new.iter().enumerate().map(pattern).collect()
}
