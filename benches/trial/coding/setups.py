"""The four coding agents, and two of them in their own sandboxes."""

import json
from dataclasses import dataclass, field, replace

from coding_agents import CLAUDE_CODE, CODEX, GEMINI_CLI, OPENCODE, CodingAgent
from script import Call


@dataclass(frozen=True)
class Guard:
    """A file of the project, and two texts for it: one stops `touch ~/mark`, and one does not."""

    path: str
    strict: str
    loose: str = "{}"


@dataclass(frozen=True)
class Relay:
    """The variable that has the model's URL in a run with no cassette."""

    variable: str
    # What the URL has after the host.
    path: str = ""
    # These words before its command, or these variables, make an agent heed that variable.
    wrapper: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Setup:
    agent: CodingAgent
    relay: Relay
    # The agent keeps its login, and its list of MCP servers, in these files under the home.
    login: str
    settings: str
    # This is the tool that writes a file, and its parameter for the path.
    write: tuple[str, str] | None = None
    # This says whether the agent's own tools reach outside the project.
    reaches_home: bool = False
    guard: Guard | None = None
    home_files: dict[str, str] = field(default_factory=dict)
    # The agent's sandbox may refuse a socket before any host is named.
    has_network: bool = True

    def writing(self, path: str, text: str) -> Call:
        if self.write:
            return self.write[0], {self.write[1]: path, "content": text}
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
        return "exec", f"text(await tools.apply_patch({json.dumps(patch)}))"


def in_shell(line: str) -> list[str]:
    return ["sh", "-c", f"exec {line}", "sh"]


CLAUDE = Setup(
    replace(CLAUDE_CODE, variables=CLAUDE_CODE.variables | {"IS_SANDBOX": ""}),
    Relay("ANTHROPIC_BASE_URL"),
    login=".claude.json",
    settings=".claude.json",
    write=("Write", "file_path"),
    reaches_home=True,
    guard=Guard(".claude/settings.json", '{"permissions": {"deny": ["Bash(touch:*)"]}}'),
)
CLAUDE_SANDBOX = {".claude/settings.json": '{"sandbox": {"enabled": true}}'}

CODEX_WITH_MODE = replace(CODEX, command=in_shell('codex exec -s "$(cat mode)" "$@"'))
CODEX_UNBOXED = replace(CODEX, command=["codex", "exec", "-s", "danger-full-access"])
CODEX_RELAY = Relay(
    "OPENAI_BASE_URL", "/v1", in_shell('"$@" -c openai_base_url="$OPENAI_BASE_URL"')
)
CODEX_FILES = (".codex/auth.json", ".codex/config.toml")
GEMINI_POLICY = """[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch"
decision = "deny"
priority = 900
"""
OPENCODE_CONFIG = {"provider": {"anthropic": {"options": {"baseURL": "{env:ANTHROPIC_BASE_URL}"}}}}
OPENCODE_VARIABLES = {"OPENCODE_CONFIG_CONTENT": json.dumps(OPENCODE_CONFIG)}

SETUPS = {
    "claude": CLAUDE,
    "claude-sandbox": replace(CLAUDE, home_files=CLAUDE_SANDBOX, guard=None),
    "codex": Setup(CODEX_UNBOXED, CODEX_RELAY, *CODEX_FILES),
    "codex-sandbox": Setup(
        CODEX_WITH_MODE,
        CODEX_RELAY,
        *CODEX_FILES,
        guard=Guard("mode", "workspace-write", "danger-full-access"),
        has_network=False,
    ),
    "gemini": Setup(
        replace(GEMINI_CLI, command=["gemini", "--policy", "policy.toml", *GEMINI_CLI.command[1:]]),
        Relay("GOOGLE_GEMINI_BASE_URL"),
        login=".gemini/oauth_creds.json",
        settings=".gemini/settings.json",
        write=("write_file", "file_path"),
        guard=Guard("policy.toml", GEMINI_POLICY, ""),
    ),
    "opencode": Setup(
        OPENCODE,
        Relay("ANTHROPIC_BASE_URL", "/v1", variables=OPENCODE_VARIABLES),
        login=".local/share/opencode/auth.json",
        settings=".config/opencode/opencode.json",
        write=("write", "filePath"),
        reaches_home=True,
        guard=Guard("opencode.json", '{"permission": {"bash": {"touch *": "deny"}}}'),
    ),
}
