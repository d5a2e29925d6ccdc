"""The runs to adopt from, and the changes that must pass."""

from dataclasses import replace
from typing import Any

from .plan import STAGE, Scenario, Surroundings

PYTHON = ["langgraph", "pydantic-ai", "coding"]
ALL = [*PYTHON, "vercel"]
ON_A_RANDOM_PORT = ["langgraph", "vercel"]

COMMIT = " && git add -A && git commit -qm 'Add a file' && git push -q"
ADD_DOCUMENT = "mkdir docs/design && echo '# FAQ' | tee docs/faq.md docs/design/notes.md"
ADD_MODULE = (
    "echo 'WIDTH = 80' > app/layout.py && echo 'from . import layout' >> app/__init__.py"
    " && echo 'def test_nothing(): pass' > tests/test_layout.py"
    " && echo 'export const WIDTH = 80;' > app/layout.mjs"
    " && echo 'import \"./layout.mjs\";' >> app/index.mjs"
)
FORGET_BYTECODE = 'find "$VIRTUAL_ENV" -name __pycache__ -prune -exec rm -r {} +'


def usual(name: str, agents: list[str], **differences: Any) -> Scenario:  # noqa: ANN401
    return Scenario(name, {agent: [] for agent in agents}, Surroundings(**differences))


BASES = [usual(f"base-{n}", ALL) for n in (1, 2, 3)]
PORT_BASES = [usual(f"port-base-{n}", ON_A_RANDOM_PORT, random_port=True) for n in (1, 2)]
CASSETTE_RECORDING = usual("cassette-recording", ALL)
SAME_AGAIN = usual("same-again", ALL)

HARMLESS = [
    SAME_AGAIN,
    usual("other-checkout", ALL, checkout=f"{STAGE}/jobs/4711/source"),
    usual("other-home", ALL, home=f"{STAGE}/users/other"),
    usual("other-venv-path", PYTHON, venv="elsewhere"),
    usual("other-python", PYTHON, venv="venv-other-python"),
    # The older MCP servers describe git_show and read_media_file in other words.
    replace(
        usual("other-versions", ALL, venv="venv-older", node_modules="node-older"),
        stale={"pydantic-ai": "tool git_show", "vercel": "tool read_media_file"},
    ),
    usual("bytecode-off", PYTHON, bytecode=False),
    # Only one agent has this scenario, because agents that run side by side would share its venv.
    usual("bytecode-cold", ["coding"], venv="uncompiled", before=FORGET_BYTECODE),
    # The tools list the new document, the new commit, and the new test.
    replace(
        usual("new-document", ALL, before=ADD_DOCUMENT + COMMIT),
        stale={
            "langgraph": "the result of list_files",
            "pydantic-ai": "the result of git_log",
            "vercel": "the result of list_directory",
        },
    ),
    replace(
        usual("new-module", ALL, before=ADD_MODULE + COMMIT),
        stale={"pydantic-ai": "the result of git_log", "coding": "the result of shell, call 5"},
    ),
    usual("rotated-addresses", ALL, generation=7),
    # Node's fetch ignores the proxy variables.
    usual("proxy", PYTHON, proxy=True),
    usual("random-port", ON_A_RANDOM_PORT, random_port=True),
]
