//! How large a file of a student's may be.

use anyhow::{Result, ensure};
use proc_macro2::{TokenStream, TokenTree};

const MOST_BYTES: u64 = 256 << 10;
pub const MOST_TOKENS: usize = 20_000;
const MOST_BRACKETS: usize = 100;

/// The error is worded to follow the file's name.
pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MOST_BYTES, "is over {} KiB", MOST_BYTES >> 10);
    Ok(())
}

/// Cutting text into tokens takes no recursion. What cannot be cut, the parser will report.
pub fn check_tokens(contents: &[u8]) -> Result<()> {
    let tokens = str::from_utf8(contents).map(str::parse::<TokenStream>);
    let (mut open, mut count) = (Vec::from_iter(tokens.into_iter().flatten().zip([0])), 0);
    while let Some((tokens, depth)) = open.pop() {
        ensure!(
            depth <= MOST_BRACKETS,
            "has brackets more than {MOST_BRACKETS} deep"
        );
        for token in tokens {
            count += 1;
            if let TokenTree::Group(group) = token {
                open.push((group.stream(), depth + 1));
            }
        }
    }
    ensure!(count <= MOST_TOKENS, "has over {MOST_TOKENS} tokens");
    Ok(())
}
