//! Where a client says that it is bound.

use crate::record::names::name_text;

const LONGEST_NAME: usize = 253;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    /// What a proxy is asked to reach: a name or an address.
    Target { host: String, port: u16 },
    /// What the peer itself is called, as the TLS server name or the HTTP `Host`.
    Name(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    GoesOn,
    /// Nothing more can be learned from this connection.
    Ended,
}

/// Returns a name in its one spelling: in lower case, and with no final dot.
pub fn host_name(bytes: &[u8]) -> String {
    let bytes = bytes.strip_suffix(b".").unwrap_or(bytes);
    name_text(&bytes[bytes.len().saturating_sub(LONGEST_NAME)..].to_ascii_lowercase())
}
