//! Refuses a pattern under `requests` that no request could match, since as a `never` it would seem to
//! hold.

use super::glob::{Glob, Strictness};
use crate::diagnostic::{Problem, problem};
use crate::url::without_id;

const EXAMPLE: &str = "Write it as a lock would, such as `DELETE api.example.com/tickets/*`, or `DELETE *` for any host.";

/// `text` is a valid glob.
pub fn check_request_pattern(text: &str) -> Result<(), Problem> {
    let choices = Glob::new(text, Strictness::Strict).expect("it is valid").alternatives();
    match choices.iter().find_map(|choice| fault_of(choice)) {
        Some(fault) => {
            Err(problem!(BadGlob, "no request can match `{text}`: {fault}").help(EXAMPLE))
        }
        None => Ok(()),
    }
}

fn fault_of(glob: &str) -> Option<String> {
    let (method, url) = match glob.split_once(' ') {
        // This `*` may take in more than the method.
        _ if glob.starts_with('*') => ("*", glob.replacen("* ", "*", 1)),
        Some((method, url)) => (method, url.to_owned()),
        None if glob.ends_with('*') => (glob, "*".to_owned()),
        None => (glob, String::new()),
    };
    // The name of an operation may follow.
    let url = url.split(' ').next().unwrap_or_default();
    let (server, path) = url.split_once('/').unwrap_or((url, ""));
    let host = server.split(":$").next().unwrap_or_default();
    let is_an_id = |name: &&str| !name.contains(['*', '?', '[']) && without_id(name) != **name;
    let fault = if method.contains(|it: char| it.is_lowercase() || "./:".contains(it)) {
        "start it with a method, in upper case"
    } else if ["GET", "HEAD"].contains(&method) {
        "GET and HEAD are not recorded, so list the host under `endpoints`"
    } else if url.contains("://") {
        "leave out the scheme"
    } else if server.is_empty() {
        "put a host after the method"
    } else if host.ends_with(":443") || host.ends_with(":80") {
        "leave out the usual port"
    } else if host.contains(char::is_uppercase) && !host.contains('*') {
        "write the host in lower case"
    } else if !url.contains(['/', '*']) {
        "put a path after the host"
    } else if path.contains('?') && path.contains('=') {
        "leave out the query"
    } else {
        return path
            .split('/')
            .find(is_an_id)
            .map(|id| format!("an id such as `{id}` is recorded as `*`"));
    };
    Some(fault.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_that_can_match_nothing_is_refused_with_the_reason() {
        for (text, reason) in [
            ("delete *", "upper case"),
            ("api.test/*", "a method"),
            ("GET api.test/*", "`endpoints`"),
            ("{PUT,HEAD} *", "`endpoints`"),
            ("DELETE", "a host"),
            ("DELETE /tickets/*", "a host"),
            ("DELETE https://api.test/*", "scheme"),
            ("DELETE api.test:443/*", "port"),
            ("DELETE API.test/*", "lower case"),
            ("DELETE api.test", "a path"),
            ("POST api.test/a?force=1", "query"),
            ("DELETE api.test/tickets/T-1", "`T-1`"),
            ("* */projects/1/*", "`1`"),
        ] {
            let message = check_request_pattern(text).unwrap_err().message;
            assert!(message.contains(reason), "{text}: {message}");
        }
    }

    #[test]
    fn what_a_lock_could_have_is_taken() {
        for text in [
            "*",
            "**",
            "DELETE *",
            "DELETE*",
            "{PUT,PATCH} api.test/**",
            "* *.corp.test*",
            "*api.test/admin/*",
            "* deleteOrder",
            "*DeleteTable",
            "POST api.test/",
            "POST api.test:8080/v1/jobs/*:cancel",
            "POST 127.0.0.1:$TICKETS_URL/tickets",
            "POST */ DynamoDB_20120810.Delete*",
        ] {
            assert!(check_request_pattern(text).is_ok(), "{text}");
        }
    }
}
