//! The tokens that recorders write in place of secrets.

const START: &str = "<redacted:";

/// Returns the value with each `<redacted:RULE:8hex>` as `<redacted:RULE:*>`, if it has any.
pub fn mask_redactions(value: &str) -> Option<String> {
    if !memchr::memchr_iter(b'<', value.as_bytes()).any(|at| value[at..].starts_with(START)) {
        return None;
    }
    let mut pieces = value.split(START);
    let mut masked = pieces.next()?.to_owned();
    for piece in pieces {
        masked.extend([START, mask(piece).as_deref().unwrap_or(piece)]);
    }
    (masked != value).then_some(masked)
}

/// Returns `RULE:8hex>rest` as `RULE:*>rest`.
fn mask(piece: &str) -> Option<String> {
    let (token, rest) = piece.split_once('>')?;
    let (rule, hash) = token.rsplit_once(':')?;
    let is_hash = hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| format!("{rule}:*>{rest}"))
}

/// Returns whether `assay-diff record` put a token in the place of a secret in this value.
pub fn has_secret(value: &str) -> bool {
    memchr::memchr_iter(b'<', value.as_bytes()).any(|at| value[at..].starts_with("<secret:"))
}
