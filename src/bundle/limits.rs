//! How much a bundle may hold. Sizes are charged as declared, before a byte of them is read.

use std::fmt;
use std::io::Read;
use std::str::FromStr;

use camino::Utf8Path;

use crate::diagnostic::{Problem, problem};

pub const MAX_SIZE: Size = Size(2 << 30);
pub const MAX_DOCUMENT: Size = Size(256 << 20);
pub const MAX_ENTRIES: usize = 10_000;
pub const MAX_NESTING: usize = 2;

/// A number of bytes, written as `4096`, `512MiB` or `4G`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = text[number.len()..].to_ascii_lowercase();
        let prefix = unit.strip_suffix('b').unwrap_or(&unit);
        let power = ["", "k", "m", "g", "t"].iter().position(|known| {
            *known == prefix || (!known.is_empty() && prefix.strip_suffix('i') == Some(known))
        });
        let step = if unit.len() == 2 && unit.ends_with('b') { 1000_f64 } else { 1024_f64 };
        match (number.trim().parse::<f64>(), power) {
            (Ok(number), Some(power)) if number > 0.0 => {
                Ok(Self((number * step.powi(power as i32)) as u64))
            }
            _ => Err("expected a size such as 4GiB, 500MB or a number of bytes"),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.max(1).trailing_zeros() as usize / 10).min(UNITS.len() - 1);
        write!(f, "{} {}", self.0 >> (10 * power), UNITS[power])
    }
}

/// What one container has used of its limits.
pub struct Budget {
    max_size: Size,
    size: u64,
    entries: usize,
}

impl Budget {
    pub fn new(max_size: Size) -> Self {
        Self { max_size, size: 0, entries: 0 }
    }

    pub fn charge_entry(&mut self, container: &str) -> Result<(), Problem> {
        self.entries += 1;
        if self.entries <= MAX_ENTRIES {
            return Ok(());
        }
        Err(problem!(LimitExceeded, "{container} is over the limit of 10,000 entries").help(
            "A bundle has nine files at most. Give the bundle itself, not what surrounds it.",
        ))
    }

    pub fn charge_bytes(&mut self, file: &str, bytes: u64) -> Result<(), Problem> {
        self.size = self.size.saturating_add(bytes);
        if Size(self.size) <= self.max_size {
            return Ok(());
        }
        Err(problem!(
            LimitExceeded,
            "{file} takes its bundle over the size limit of {}",
            self.max_size
        )
        .help("If the run really is this large, raise the limit, as in `--max-size 16GiB`."))
    }
}

pub fn check_document_size(name: &str, size: u64) -> Result<(), Problem> {
    if Size(size) <= MAX_DOCUMENT {
        return Ok(());
    }
    Err(problem!(LimitExceeded, "{name} is over the limit of {MAX_DOCUMENT} for one document")
        .help("Record a shorter run, or split the work into several runs."))
}

/// Returns the bytes of a file that is read as one document.
pub fn read_whole(path: &Utf8Path) -> Result<Vec<u8>, Problem> {
    let unreadable = |error| Problem::unreadable(path, error);
    let file = std::fs::File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    read_document(path.as_str(), size, file)
}

/// Returns all of `data`, which is declared to be of this size.
pub fn read_document(name: &str, size: u64, data: impl Read) -> Result<Vec<u8>, Problem> {
    check_document_size(name, size)?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let read = data.take(MAX_DOCUMENT.0 + 1).read_to_end(&mut bytes);
    check_document_size(name, read.map_err(|error| Problem::unreadable(name, error))? as u64)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_people_write_them() {
        let sizes =
            [("4096", 4096), ("2 GiB", 2 << 30), ("4G", 4 << 30), ("1.5kb", 1500), ("7B", 7)];
        for (text, bytes) in sizes {
            assert_eq!(text.parse(), Ok(Size(bytes)), "{text}");
        }
        for text in ["", "GiB", "-1", "0", "3 parsecs", "1i"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
        assert_eq!(MAX_SIZE.to_string(), "2 GiB");
    }
}
