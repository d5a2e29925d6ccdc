//! The headers that belong to one connection, and not to the message.

use hyper::HeaderMap;
use hyper::header::{CONNECTION, HeaderValue, UPGRADE};

/// `Transfer-Encoding` is not among them, since hyper frames the body anew by it. Nor is
/// `Proxy-Authorization`, which is meant for the real proxy.
const HOP_BY_HOP: [&str; 3] = ["connection", "keep-alive", "proxy-connection"];

/// An offer to switch protocols is kept, so that the two ends can agree on it.
pub fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let lists = headers.get_all(CONNECTION).iter().filter_map(|list| list.to_str().ok());
    let named = lists.flat_map(|list| list.split(',')).map(|name| name.trim().to_ascii_lowercase());
    let named = Vec::from_iter(named);
    for name in named.iter().map(String::as_str).chain(HOP_BY_HOP).filter(|name| *name != UPGRADE) {
        headers.remove(name);
    }
    if headers.contains_key(UPGRADE) {
        headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    }
}
