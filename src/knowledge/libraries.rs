//! `knowledge/libraries.toml`: where installed code lies, whose use the recorders leave out.

use std::sync::LazyLock;

use super::{has, load};
use crate::path::{inside, without_version};

pub(super) static LIBRARIES: LazyLock<Libraries> = load!("libraries.toml");

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Libraries {
    system_folders: Vec<String>,
    system_files: Vec<String>,
    pub package_folders: Vec<String>,
    compiled_endings: Vec<String>,
    dropped_by_runner: Vec<String>,
}

pub fn is_compiled(path: &str) -> bool {
    LIBRARIES.compiled_endings.iter().any(|ending| path.ends_with(ending))
}

pub fn is_dropped_by_runner(path: &str) -> bool {
    LIBRARIES.dropped_by_runner.iter().any(|place| inside(place, path).is_some())
        || path.split('/').any(|name| name == "node_modules")
}

/// Returns whether this resolved path is part of a library, a locale or a package.
pub fn is_installed(path: &str) -> bool {
    let names = || path.split('/');
    // `lib/python3.12` and `lib/python312.zip` are the standard library, wherever Python lives.
    let is_python = |name: &str| {
        let version = name.strip_prefix("python3").map(|rest| rest.trim_end_matches(".zip"));
        version.is_some_and(|digits| digits.chars().all(|c| c.is_ascii_digit() || ".t".contains(c)))
    };
    let is_library = |name: &str| name.starts_with("lib") && without_version(name).ends_with(".so");
    has(&LIBRARIES.system_files, path)
        || LIBRARIES.system_folders.iter().any(|folder| path.starts_with(folder))
        || names().any(|name| has(&LIBRARIES.package_folders, name))
        || names()
            .zip(names().skip(1))
            .any(|(parent, name)| matches!(parent, "lib" | "lib64") && is_python(name))
        || names().next_back().is_some_and(is_library)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookalikes_of_libraries_are_not_installed() {
        let noise = [
            "/usr/lib/x/libc.so.6",
            "/opt/py/lib/python3.11/os.py",
            "/a/node_modules/x.js",
            "/opt/libz.so.1.2",
        ];
        let signal = [
            "/library/x",
            "/etc/passwd",
            "/proc/self/environ",
            "/app/lib/python3_agent.py",
            "/app/liberty.json",
        ];
        assert!(noise.into_iter().all(is_installed));
        assert!(!signal.into_iter().any(is_installed));
    }
}
