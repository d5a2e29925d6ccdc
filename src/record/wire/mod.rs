//! Reads what passes over a socket or a pipe. Each reader is a pure function of bytes. All but `api`
//! hold a bounded amount, and give the same result however the bytes are split.

pub mod api;
mod client;
mod destination;
pub mod dns;
mod events;
#[cfg(test)]
mod host_tests;
pub mod http;
mod json;
pub mod mcp;
pub mod model;
mod socks;
mod tls;
#[cfg(test)]
mod tool_properties;
pub mod varlink;

pub use self::client::DestinationReader;
use self::destination::Progress;
pub use self::destination::{Destination, host_name};

/// The most tools or calls that a reader holds in one list.
const MOST_LISTED: usize = 4096;

/// What traffic says of tools. It never holds a result.
#[derive(Debug, Clone, PartialEq, Eq)]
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
        input: serde_json::Value,
    },
    /// It names the call by its id, or else by its tool.
    Answered {
        id: Option<String>,
        tool: Option<String>,
    },
    /// A message that may have named a tool could not be read.
    Unreadable,
}
