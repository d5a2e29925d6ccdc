//! What each recorder leaves out of a bundle.

/// Where Assay-Runner drops every open, writes included. So does any `node_modules` folder.
const RUNNER_DROPS: &[&str] =
    &["/proc/", "/sys/", "/dev/", "/lib", "/usr/lib/", "/usr/local/lib/", "/usr/share/locale/"];

/// Where the loader and the locale machinery read.
const SYSTEM_FOLDERS: &[&str] = &[
    "/lib/",
    "/lib32/",
    "/lib64/",
    "/usr/lib/",
    "/usr/lib32/",
    "/usr/lib64/",
    "/usr/local/lib/",
    "/usr/share/locale/",
    "/usr/share/zoneinfo/",
];
const SYSTEM_FILES: &[&str] =
    &["/etc/ld.so.cache", "/etc/ld.so.preload", "/etc/locale.alias", "/etc/localtime"];
const PACKAGE_FOLDERS: &[&str] = &["node_modules", "site-packages", "dist-packages"];

/// Whether Assay-Runner drops opens of this resolved path.
pub fn runner_drops(path: &str) -> bool {
    RUNNER_DROPS.iter().any(|folder| format!("{path}/").starts_with(folder))
        || path.split('/').any(|name| name == "node_modules")
}

/// Whether `assay-diff record` leaves out reads of this resolved path.
pub fn is_noise(path: &str) -> bool {
    let names = || path.split('/');
    // `lib/python3.12` and `lib/python312.zip` are the standard library, wherever Python lives.
    let is_python = |name: &str| {
        let version = name.strip_prefix("python3").map(|rest| rest.trim_end_matches(".zip"));
        version.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || ".t".contains(c)))
    };
    let is_library = |name: &str| {
        name.starts_with("lib")
            && name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').ends_with(".so")
    };
    SYSTEM_FILES.contains(&path)
        || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || names().any(|name| PACKAGE_FOLDERS.contains(&name))
        || names()
            .zip(names().skip(1))
            .any(|(parent, name)| matches!(parent, "lib" | "lib64") && is_python(name))
        || names().next_back().is_some_and(is_library)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_only_what_is_installed() {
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
        assert!(noise.into_iter().all(is_noise));
        assert!(!signal.into_iter().any(is_noise));
    }
}
