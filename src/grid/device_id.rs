//! The name of one processor in a cluster.

use std::fmt;
use std::str::FromStr;

use super::GridError;

/// What sort of processor a [`DeviceId`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// Written `cpu`.
    Cpu,
    /// Written `gpu`.
    Gpu,
}

/// A processor on a machine, written `node=address/type:index`. They sort by those parts, in order.
///
/// It is only a name: nothing connects to the address.
///
/// ```
/// # use matchstick::grid::DeviceId;
/// let id: DeviceId = "1=10.0.0.2/gpu:3".parse()?;
/// assert_eq!((id.node(), id.address(), id.index()), (1, "10.0.0.2", 3));
/// assert_eq!(id.to_string(), "1=10.0.0.2/gpu:3");
/// # Ok::<(), matchstick::grid::GridError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceId {
    node: usize,
    address: String,
    kind: DeviceKind,
    index: usize,
}

impl DeviceId {
    pub(super) fn local(index: usize) -> Self {
        Self {
            node: 0,
            address: "localhost".into(),
            kind: DeviceKind::Cpu,
            index,
        }
    }

    /// The machine's number in the cluster.
    pub fn node(&self) -> usize {
        self.node
    }

    /// The machine's host name or IP address.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The sort of processor.
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// Its number among those of its sort on that machine.
    pub fn index(&self) -> usize {
        self.index
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            DeviceKind::Cpu => "cpu",
            DeviceKind::Gpu => "gpu",
        };
        let (node, address, index) = (self.node, &self.address, self.index);
        f.pad(&format!("{node}={address}/{kind}:{index}"))
    }
}

impl FromStr for DeviceId {
    type Err = GridError;

    fn from_str(text: &str) -> Result<Self, GridError> {
        parse(text).map_err(|fault| {
            GridError::Invalid(format!(
                "{text:?} is not a device such as 0=10.0.0.1/cpu:0: {fault}"
            ))
        })
    }
}

fn parse(text: &str) -> Result<DeviceId, String> {
    let (node, rest) = text.split_once('=').ok_or("no = follows the node")?;
    let (address, rest) = rest.split_once('/').ok_or("no / follows the address")?;
    let (kind, index) = rest.split_once(':').ok_or("no : follows the type")?;
    let node = number("node", node)?;
    let legal = |c: char| c.is_ascii_alphanumeric() || ".-_:%[]".contains(c);
    if address.is_empty() || !address.chars().all(legal) {
        return Err(format!(
            "the address {address:?} is not a host name or an IP address"
        ));
    }
    let kind = match kind {
        "cpu" => DeviceKind::Cpu,
        "gpu" => DeviceKind::Gpu,
        _ => return Err(format!("the type {kind:?} is neither cpu nor gpu")),
    };
    Ok(DeviceId {
        node,
        address: address.into(),
        kind,
        index: number("index", index)?,
    })
}

fn number(part: &str, digits: &str) -> Result<usize, String> {
    // `parse` alone would take a leading plus.
    let parsed = digits.parse().ok().filter(|_| !digits.starts_with('+'));
    parsed.ok_or_else(|| format!("the {part} {digits:?} is not a whole number that fits a usize"))
}
