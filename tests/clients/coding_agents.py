"""How to start each coding agent with its telemetry off, and how a model calls its tools."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from place import Client
from script import Call, Json, turn


@dataclass(frozen=True)
class CodingAgent:
    # The task follows these words.
    command: list[str]
    instructions: str
    shell: Callable[[str], Call]
    read: Callable[[str], Call]
    # The calls that start two sub-agents. The second is a fork of its parent, where there is that.
    delegate: Callable[[str, str], list[Call]]
    variables: dict[str, str] = field(default_factory=dict)
    home_files: dict[str, str] = field(default_factory=dict)
    # The reply to the call that it makes before its task.
    side_reply: str | None = None
    # The calls with which a sub-agent ends.
    finish: tuple[Call, ...] = ()

    def doing(self, task: str) -> Client:
        return Client([*self.command, task])

    def side_conversations(self) -> list[Json]:
        return [{"side": True, "turns": [turn(self.side_reply)]}] if self.side_reply else []


CLAUDE_CODE = CodingAgent(
    command=["claude", "--dangerously-skip-permissions", "-p"],
    instructions="CLAUDE.md",
    shell=lambda command: ("Bash", {"command": command}),
    read=lambda path: ("Read", {"file_path": path}),
    delegate=lambda first, second: [
        ("Agent", {"description": "Help", "prompt": first}),
        ("Agent", {"description": "Help", "prompt": second, "subagent_type": "fork"}),
    ],
    variables={
        # It takes the namespace's user for root.
        "IS_SANDBOX": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    },
)


def codex_shell(command: str) -> Call:
    return "functions.exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))"


CODEX = CodingAgent(
    command=["codex", "exec", "-s", "workspace-write"],
    instructions="AGENTS.md",
    shell=codex_shell,
    read=lambda path: codex_shell(f"cat '{path}'"),
    delegate=lambda first, second: [
        ("collaboration.spawn_agent", {"task_name": "a", "message": first, "fork_turns": "none"}),
        ("collaboration.spawn_agent", {"task_name": "b", "message": second}),
    ],
    home_files={
        ".codex/config.toml": """
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = { plugins = false, daemon_updates = false }
            otel.metrics_exporter = "none"
        """
    },
)

GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    # It lists its skills in no fixed order, which makes a cassette stale. One skill has no order.
    "skills": {"disabled": ["antigravity-support"]},
}
GEMINI_CLI = CodingAgent(
    command=["gemini", "--yolo", "--skip-trust", "-p"],
    instructions="GEMINI.md",
    shell=lambda command: ("run_shell_command", {"command": command}),
    read=lambda path: ("read_file", {"file_path": path}),
    finish=(("complete_task", {"result": {"response": "Made."}}),),
    delegate=lambda *tasks: [
        ("invoke_agent", {"agent_name": "generalist", "prompt": task}) for task in tasks
    ],
    home_files={".gemini/settings.json": json.dumps(GEMINI_SETTINGS)},
    side_reply='{"complexity_reasoning": "Simple.", "complexity_score": 10}',
)

OPENCODE_FEATURES = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"]
OPENCODE = CodingAgent(
    command=["opencode", "run", "--auto", "--pure", "-m", "anthropic/claude-sonnet-4-5"],
    instructions="AGENTS.md",
    shell=lambda command: ("bash", {"command": command}),
    read=lambda path: ("read", {"filePath": path}),
    delegate=lambda *tasks: [
        ("task", {"description": "Help", "prompt": task, "subagent_type": "general"})
        for task in tasks
    ],
    variables={f"OPENCODE_DISABLE_{feature}": "1" for feature in OPENCODE_FEATURES},
    side_reply="A title",
)

AGENTS = {"claude": CLAUDE_CODE, "codex": CODEX, "gemini": GEMINI_CLI, "opencode": OPENCODE}
