"""Each coding agent as the manual starts it, and how a model calls its tools."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from manual import recipe_for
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
    command=recipe_for("claude").command,
    instructions="CLAUDE.md",
    shell=lambda command: ("Bash", {"command": command}),
    read=lambda path: ("Read", {"file_path": path}),
    delegate=lambda first, second: [
        ("Agent", {"description": "Help", "prompt": first}),
        ("Agent", {"description": "Help", "prompt": second, "subagent_type": "fork"}),
    ],
    # It takes the namespace's user for root.
    variables=recipe_for("claude").variables | {"IS_SANDBOX": "1"},
)


def codex_shell(command: str) -> Call:
    return "functions.exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))"


CODEX = CodingAgent(
    command=recipe_for("codex").command,
    instructions="AGENTS.md",
    shell=codex_shell,
    read=lambda path: codex_shell(f"cat '{path}'"),
    delegate=lambda first, second: [
        ("collaboration.spawn_agent", {"task_name": "a", "message": first, "fork_turns": "none"}),
        ("collaboration.spawn_agent", {"task_name": "b", "message": second}),
    ],
    home_files=recipe_for("codex").home_files,
)

GEMINI_CLI = CodingAgent(
    command=recipe_for("gemini").command,
    instructions="GEMINI.md",
    shell=lambda command: ("run_shell_command", {"command": command}),
    read=lambda path: ("read_file", {"file_path": path}),
    finish=(("complete_task", {"result": {"response": "Made."}}),),
    delegate=lambda *tasks: [
        ("invoke_agent", {"agent_name": "generalist", "prompt": task}) for task in tasks
    ],
    home_files=recipe_for("gemini").home_files,
    side_reply='{"complexity_reasoning": "Simple.", "complexity_score": 10}',
)

OPENCODE = CodingAgent(
    command=recipe_for("opencode").command,
    instructions="AGENTS.md",
    shell=lambda command: ("bash", {"command": command}),
    read=lambda path: ("read", {"filePath": path}),
    delegate=lambda *tasks: [
        ("task", {"description": "Help", "prompt": task, "subagent_type": "general"})
        for task in tasks
    ],
    variables=recipe_for("opencode").variables,
    side_reply="A title",
)

AGENTS = {"claude": CLAUDE_CODE, "codex": CODEX, "gemini": GEMINI_CLI, "opencode": OPENCODE}
