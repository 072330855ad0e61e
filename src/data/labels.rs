//! How a file may spell a label.

/// 0 or 1, if `cell` is a label.
pub(super) fn parse_label(cell: &str) -> Option<i64> {
    // The `000` of `1,000` is no label.
    if matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    match (cell.to_lowercase().as_str(), parse_number(cell)) {
        ("neg" | "negative" | "false", _) | (_, Some(0.0)) => Some(0),
        ("pos" | "positive" | "true", _) | (_, Some(1.0)) => Some(1),
        _ => None,
    }
}

/// Whether `cell` is a label, or a number that was perhaps meant as one.
pub(super) fn is_value(cell: &str) -> bool {
    parse_label(cell).is_some() || parse_number(cell).is_some()
}

/// A spreadsheet may write 1 as `1.0` or `1,0`.
fn parse_number(cell: &str) -> Option<f64> {
    let number = cell.replace(',', ".").parse().ok();
    number.filter(|x: &f64| x.is_finite())
}
