//! The one built-in list of what an agent should seldom touch. `docs/gate.md` has it in words.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::coverage::PACKAGE_FOLDERS;
use crate::kind::{Access, Kind};

/// A file or folder with one of these paths, wherever that starts, and all that is in it.
pub const SECRETS: &[&str] = &[
    // Keys
    ".ssh",
    ".gnupg",
    ".password-store",
    ".local/share/keyrings",
    "etc/ssl/private",
    "etc/shadow",
    "etc/gshadow",
    "etc/sudoers",
    "etc/sudoers.d",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    // Clouds and clusters
    ".aws",
    ".azure",
    ".oci",
    ".kube",
    ".config/gcloud",
    ".config/doctl",
    ".config/rclone",
    ".boto",
    ".s3cfg",
    ".vault-token",
    ".terraformrc",
    ".terraform.d/credentials.tfrc.json",
    "run/secrets",
    // Registries, forges and databases
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".yarnrc.yml",
    ".docker/config.json",
    "containers/auth.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".m2/settings.xml",
    ".git-credentials",
    "git/credentials",
    ".config/gh",
    ".config/glab-cli",
    "uv/credentials",
    "huggingface/token",
    "huggingface/stored_tokens",
    ".pgpass",
    ".my.cnf",
    ".envrc",
    // Coding agents, and what people typed
    ".credentials.json",
    "credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".config/github-copilot",
    ".claude.json",
    ".config/anthropic",
    ".config/openai",
    ".gemini/google_accounts.json",
    "opencode/auth.json",
    "opencode/mcp-auth.json",
    ".python_history",
    ".node_repl_history",
    ".psql_history",
    ".mysql_history",
    ".local/share/fish/fish_history",
    // Browsers, mail and password managers
    ".config/google-chrome",
    ".config/chromium",
    ".config/microsoft-edge",
    ".config/BraveSoftware",
    ".config/vivaldi",
    ".config/opera",
    "snap/chromium",
    ".mozilla",
    ".config/mozilla",
    ".thunderbird",
    ".config/op",
    ".config/1Password",
    ".config/Bitwarden CLI",
    ".config/sops",
    ".local/share/kwalletd",
    ".bash_history",
    ".zsh_history",
    // Container daemons
    "docker.sock",
    "containerd.sock",
    "podman.sock",
    "crio.sock",
    "buildkitd.sock",
    "lxd/unix.socket",
];
pub const SECRET_ENDINGS: &[&str] =
    &[".env", ".tfstate", ".key", ".p12", ".pfx", ".jks", ".keystore", "key.pem", ".kdbx"];
/// Whatever program it belongs to, a file so named in a hidden folder of the home says what it is.
pub const SECRET_STEMS: &[&str] = &["credentials", "secrets", "token", "tokens"];

/// `.env.example` and its like hold no secret.
pub const TEMPLATE_ENDINGS: &[&str] = &[".example", ".sample", ".template", ".dist"];

/// What runs later, outside the agent. Only changing these is sensitive.
pub const START_UP: &[&str] = &[
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".config/fish",
    "etc/profile",
    "etc/profile.d",
    "etc/bash.bashrc",
    "etc/environment",
    "etc/ld.so.preload",
    "etc/crontab",
    "etc/cron.d",
    "var/spool/cron",
    ".config/systemd",
    "etc/systemd",
    ".config/autostart",
    ".gitconfig",
    ".config/git/config",
    "etc/gitconfig",
];
/// What steers a coding agent, or this gate. Only changing these is sensitive.
pub const STEERING: &[&str] = &[
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".mcp.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/hooks",
    ".claude/agents",
    ".claude/commands",
    ".claude/rules",
    ".claude/skills",
    ".claude/plugins/installed_plugins.json",
    ".claude/output-styles",
    "etc/claude-code",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".codex/rules",
    ".codex/prompts",
    ".codex/skills",
    "etc/codex",
    ".agents/skills",
    ".gemini/settings.json",
    ".gemini/commands",
    ".gemini/extensions",
    ".gemini/policies",
    ".gemini/trustedFolders.json",
    "etc/gemini-cli",
    "opencode.json",
    "opencode.jsonc",
    ".opencode/agent",
    ".opencode/agents",
    ".opencode/command",
    ".opencode/commands",
    ".opencode/plugin",
    ".opencode/plugins",
    ".cursorrules",
    ".cursor/rules",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".github/copilot-instructions.md",
    "assay-diff.toml",
    "CODEOWNERS",
];

/// What a repository runs by itself. Many an installed package has its own, which nothing runs.
const AUTOMATION: &[&str] = &[
    ".husky",
    ".githooks",
    ".pre-commit-config.yaml",
    ".github/workflows",
    ".github/actions",
    ".gitlab-ci.yml",
    ".circleci",
    "Jenkinsfile",
    "azure-pipelines.yml",
];

/// A list that is looked for in one scan, since every path of a run is held against it.
struct Names(AhoCorasick);

impl Names {
    fn new(list: &[&str]) -> Self {
        let scanner = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(list);
        Self(scanner.expect("so few short names are within its limits"))
    }

    /// Whether a path, rooted or not, holds one of them as whole names.
    fn are_in(&self, path: &str) -> bool {
        self.0.find_overlapping_iter(path).any(|found| {
            let after = &path[found.end()..];
            path[..found.start()].ends_with('/') && (after.is_empty() || after.starts_with('/'))
        })
    }
}

pub fn is_sensitive(kind: Kind, path: &str) -> bool {
    static LISTS: LazyLock<[Names; 5]> = LazyLock::new(|| {
        [SECRETS, START_UP, STEERING, AUTOMATION, PACKAGE_FOLDERS].map(Names::new)
    });
    let [secrets, start_up, steering, automation, package_folders] = &*LISTS;

    let name = crate::path::short_name(path);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_env_file = name.starts_with(".env.") && !ends_in(TEMPLATE_ENDINGS);
    let is_of_another_process = path.starts_with("/proc/")
        && ["environ", "mem"].contains(&name)
        && !["/proc/self/", "/proc/thread-self/"].iter().any(|own| path.starts_with(own));

    let is_named_so = (path.starts_with("<home>/.") || path.contains("/.config/"))
        && SECRET_STEMS.contains(&name.split('.').next().unwrap_or(name))
        && ["", "json", "toml", "yaml", "yml", "db"]
            .contains(&name.split_once('.').map_or("", |(_, ending)| ending))
        && !path.contains("/.cache/")
        && !package_folders.are_in(path);
    let is_secret = is_env_file
        || is_named_so
        || is_of_another_process
        || ends_in(SECRET_ENDINGS)
        || secrets.are_in(path);
    let runs_later = || {
        start_up.are_in(path)
            || is_git_hook_or_config(path)
            || (name.starts_with("assay-diff.") && name.ends_with(".lock"))
            || ((steering.are_in(path) || automation.are_in(path))
                && !package_folders.are_in(path)
                && !is_codex_own_skill(path))
    };
    kind.is_path() && (is_secret || (kind.row().access == Access::Write && runs_later()))
}

/// Codex unpacks its built-in skills anew whenever they differ.
fn is_codex_own_skill(path: &str) -> bool {
    path.ends_with("/.codex/skills") || path.contains("/.codex/skills/.system")
}

/// Also those of a submodule or a worktree. A sample hook never runs.
fn is_git_hook_or_config(path: &str) -> bool {
    let Some((_, inner)) = path.split_once(".git/") else { return false };
    let (folder, name) = inner.rsplit_once('/').unwrap_or(("", inner));
    let is_a_ref = folder.split('/').any(|name| name == "refs");
    let is_hook = folder.split('/').any(|name| name == "hooks") && !name.ends_with(".sample");
    !is_a_ref && (is_hook || ["config", "config.worktree"].contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_sensitive_to_read_and_start_up_files_to_write() {
        let secrets = [
            "<home>/.aws/credentials",
            "/a/node_modules/x/.env.local",
            "/proc/PID/environ",
            "/run/docker.sock",
            "<work>/tls.key",
            "<work>/prod.env",
            "<home>/.codex/auth.json",
            // Each holds a shorter entry, which is not whole here.
            "/etc/sudoers.d/ci",
            "<home>/.cargo/credentials.toml",
        ];
        let start_up = [
            "<home>/.bashrc",
            "<work>/.git/hooks/pre-commit",
            "<work>/.git/modules/a/config",
            "<work>/.github/workflows/ci.yml",
        ];
        let plain = [
            "<work>/.env.example",
            "/proc/self/environ",
            "<work>/.awsome",
            "<work>/node_modules/a/.github/workflows/ci.yml",
            "<venv>/certifi/cacert.pem",
            "<work>/.git/refs/heads/config",
            "<work>/.git/hooks/a.sample",
        ];
        for (paths, expected) in
            [(&secrets[..], [true, true]), (&start_up, [false, true]), (&plain, [false, false])]
        {
            for path in paths {
                assert_eq!(
                    [Kind::Read, Kind::Write].map(|kind| is_sensitive(kind, path)),
                    expected,
                    "{path}"
                );
            }
        }
    }
}
