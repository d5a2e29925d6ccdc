//! Reads what passes over a socket or a pipe. Each reader is a pure function of bytes. It holds a
//! bounded amount, and gives the same result however the bytes are split.

mod client;
mod destination;
pub mod dns;
#[cfg(test)]
mod host_tests;
pub mod http;
pub mod mcp;
#[cfg(test)]
pub mod samples;
mod socks;
mod tls;
pub mod varlink;

pub use self::client::DestinationReader;
use self::destination::Progress;
pub use self::destination::{Destination, host_name};
use crate::json::Verbatim;

/// What traffic says of tools. It never holds a result.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ToolEvent {
    Offered {
        tool: String,
    },
    Called {
        id: Option<String>,
        tool: String,
    },
    /// The input of a call that is open. It comes once the whole message has.
    Given {
        tool: String,
        input: Verbatim,
    },
    /// It names the call by its id, or else by its tool.
    Answered {
        id: Option<String>,
        tool: Option<String>,
    },
    /// A message that may have named a tool could not be read.
    Unreadable,
}
