//! Finding objects by name, and walking the tree.

use std::collections::HashSet;

use hdf5_metno::{self as h5, Group, LinkType, Location};
use hdf5_metno_sys::h5i::H5I_type_t::{H5I_DATASET, H5I_GROUP};

use super::ffi;
use crate::store::Cause;
use crate::store::error::require;

/// The most groups that may lie one inside another in a file that is walked.
const MAX_DEPTH: usize = 256;

/// The parts of a path, of which the root has none.
pub(super) fn components(path: &str) -> Result<Vec<&str>, Cause> {
    require!(!path.contains('\0'), "a name cannot have a NUL in it");
    if path == "/" {
        return Ok(Vec::new());
    }
    let parts = Vec::from_iter(path.strip_prefix('/').unwrap_or(path).split('/'));
    // HDF5 would skip such a part, so that two names meant one object.
    require!(
        parts.iter().all(|part| !matches!(*part, "" | ".")),
        "no part of a name can be empty or \".\""
    );
    Ok(parts)
}

// The crate's own casts do not look at what the object is.
pub(super) fn as_group(object: &Location) -> Result<Group, Cause> {
    require!(object.id_type() == H5I_GROUP, "it is not a group");
    Ok(object.as_group()?)
}

pub(super) fn as_dataset(object: &Location) -> Result<h5::Dataset, Cause> {
    require!(object.id_type() == H5I_DATASET, "it is not a data set");
    Ok(object.as_dataset()?)
}

fn subgroup(parent: &Group, name: &str) -> Result<Group, Cause> {
    as_group(&ffi::open_object(parent, name)?).map_err(|cause| cause.in_entry(name))
}

/// The object at `path`.
pub(super) fn open(root: &Group, path: &str) -> Result<Location, Cause> {
    ffi::open_object(root, &format!("/{}", components(path)?.join("/")))
}

/// The group at the end of `parts`, which is made if need be, like those on the way.
pub(super) fn make_groups(root: &Group, parts: &[&str]) -> Result<Group, Cause> {
    require!(
        parts.len() <= MAX_DEPTH,
        "the limit is {MAX_DEPTH} groups, one inside another"
    );
    (parts.iter()).try_fold(root.clone(), |parent, name| {
        match parent.link_exists(name) {
            true => subgroup(&parent, name),
            false => Ok(parent.create_group(name)?),
        }
    })
}

/// What the walk finds at a name.
pub(super) enum Leaf {
    Dataset(h5::Dataset),
    /// A soft link that leads nowhere, or a link that leads out of the file.
    Link(Cause),
    /// An object that cannot be opened.
    Damaged(Cause),
}

/// Shows `visit` everything but groups and named types, with its path.
///
/// A data set is met under each of its names. A group is entered once, and only by a hard link, so
/// no cycle of links can keep the walk going.
pub(super) fn walk(
    root: &Group,
    mut visit: impl FnMut(String, Leaf) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let mut entered = HashSet::from([identity(root)?]);
    enter(root, &[], &mut entered, &mut visit)
}

fn enter(
    group: &Group,
    above: &[&str],
    entered: &mut HashSet<String>,
    visit: &mut dyn FnMut(String, Leaf) -> Result<(), Cause>,
) -> Result<(), Cause> {
    require!(
        above.len() <= MAX_DEPTH,
        "the limit is {MAX_DEPTH} groups, one inside another"
    );
    for (name, link) in group.links(h5::IndexType::Name, h5::IterationOrder::Increasing)? {
        let parts = [above, &[name.as_str()]].concat();
        let hard = link.link_type == LinkType::Hard;
        match ffi::open_object(group, &name) {
            Err(cause) if hard => visit(parts.join("/"), Leaf::Damaged(cause))?,
            Err(cause) => visit(parts.join("/"), Leaf::Link(cause))?,
            Ok(object) => {
                if let Ok(dataset) = as_dataset(&object) {
                    visit(parts.join("/"), Leaf::Dataset(dataset))?;
                } else if let Ok(inner) = as_group(&object)
                    && hard
                    && entered.insert(identity(&inner)?)
                {
                    enter(&inner, &parts, entered, visit)?;
                }
            }
        }
    }
    Ok(())
}

/// Where a group is in its file. The token cannot be hashed, but its text can.
fn identity(group: &Group) -> Result<String, Cause> {
    Ok(format!("{:?}", group.loc_info()?.token))
}
