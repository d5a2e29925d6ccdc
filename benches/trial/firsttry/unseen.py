"""Agents from the registries, in the order in which they were first tried."""

import json

from script import Json, conversation, one_by_one, turn

from .packages import Packages, conda, npm, pypi
from .setup import CHECK, ONE_REPLY, TASK, Harmless, Setup, calling, price_list

NODE = conda("nodejs=24")
SIDE_CALL = {"side": True, "turns": [turn("A title")]}
ONE_FIELD = [conversation(TASK, turn("<answer>All is well.</answer>"))]
MINI = pypi("mini-swe-agent==2.4.6")
MINI_ENDS = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
LLM_TOOL = """import subprocess
def shell(command: str) -> str:
    return subprocess.check_output(["sh", "-c", command], text=True)
"""
CRUSH_CONFIG = {
    "providers": {
        "shop": {
            "type": "openai-compat",
            "base_url": "https://api.openai.com/v1",
            "api_key": "$OPENAI_API_KEY",
            "models": [{"id": "gpt-4o", "context_window": 128000, "default_max_tokens": 1000}],
        }
    },
    "options": {"disable_metrics": True, "disable_provider_auto_update": True},
}


def in_python(project: str, packages: Packages, script: list[Json], **variables: str) -> Setup:
    command = ["python", "agent.py"]
    return Setup(command, script, [packages], project, "agent.py", variables=variables)


def in_node(project: str, packages: Packages, **variables: str) -> Setup:
    command, script = ["node", "agent.mjs"], calling("shell")
    return Setup(command, script, [NODE, packages], project, "agent.mjs", variables=variables)


def piped_to(line: str) -> list[str]:
    """Gives a command for an agent with no tools, which is told what the check printed."""
    return ["sh", "-c", f"{CHECK} | {line} '{TASK}'"]


UNSEEN = {
    "smolagents": in_python(
        "smolagents",
        pypi("smolagents[openai]==1.26.0"),
        [
            conversation(
                TASK,
                turn("Step 0.", ("shell", {"command": CHECK})),
                turn("Done.", ("final_answer", {"answer": "3"})),
            )
        ],
    ),
    "crewai": in_python(
        "crewai",
        pypi("crewai==1.15.44"),
        calling("shell"),
        CREWAI_DISABLE_TELEMETRY="true",
        OTEL_SDK_DISABLED="true",
    ),
    "mini-swe-agent": Setup(
        ["mini", "--yolo", "--exit-immediately", "-m", "gpt-4o", "-t", TASK],
        [
            conversation(
                TASK,
                turn("Step 0.", ("bash", {"command": CHECK})),
                turn("Done.", ("bash", {"command": MINI_ENDS})),
            )
        ],
        [MINI],
        variables={"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"},
        pages=price_list(MINI),
    ),
    "llm": Setup(
        ["llm", "-m", "gpt-4o", "--functions", "tools.py", TASK],
        calling("shell"),
        [pypi("llm==0.36")],
        files={"tools.py": LLM_TOOL},
    ),
    "mastra": in_node("mastra", npm("@mastra/core@1.85.0", "zod"), MASTRA_TELEMETRY_DISABLED="1"),
    "qwen-code": Setup(
        ["qwen", "--yolo", "--auth-type", "openai", "-m", "gpt-4o", "-p", TASK],
        [*calling("run_shell_command", is_background=False), SIDE_CALL],
        [NODE, npm("@qwen-code/qwen-code@0.24.4")],
        files={".qwen/settings.json": '{"privacy": {"usageStatisticsEnabled": false}}'},
        variables={"OPENAI_BASE_URL": "https://api.openai.com/v1"},
    ),
    "pi": Setup(
        ["pi", "--provider", "openai", "--model", "gpt-4o", "-p", TASK],
        calling("bash"),
        [npm("@mariozechner/pi-coding-agent@0.73.1")],
        variables={"PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"},
    ),
    "crush": Setup(
        ["crush", "run", "--quiet", "-m", "shop/gpt-4o", "--small-model", "shop/gpt-4o", TASK],
        [*calling("bash", description="Check"), SIDE_CALL],
        [conda("crush=0.46.1")],
        files={"crush.json": json.dumps(CRUSH_CONFIG)},
    ),
    "aichat": Setup(
        piped_to("aichat -m openai:gpt-4o"),
        ONE_REPLY,
        [conda("aichat=0.30.0")],
        variables={"AICHAT_PROVIDER": "openai"},
    ),
    "strands": in_python("strands", pypi("strands-agents[openai]==1.72.0"), calling("shell")),
    "mods": Setup(piped_to("mods -m gpt-4o"), ONE_REPLY, [conda("mods=1.8.1")]),
    "agno": in_python(
        "agno",
        pypi("agno==3.1.10", "openai"),
        [one_by_one(TASK, [("run_shell_command", {"args": CHECK.split()})])],
    ),
    "adk": in_python("adk", pypi("google-adk==2.17.1"), calling("shell")),
    "gptme": Setup(
        ["gptme", "--non-interactive", "--tool-format", "tool", "-m", "openai/gpt-4o", TASK],
        [
            conversation(
                TASK,
                turn("Step 0.", ("shell", {"command": CHECK})),
                turn("Done.", ("complete", {})),
            ),
            SIDE_CALL,
        ],
        [pypi("gptme==0.35.1")],
        # It quotes the README in its prompt.
        stale_in=Harmless.README,
    ),
    "openai-agents": in_node(
        "openai-agents", npm("@openai/agents@0.20.0", "zod"), OPENAI_AGENTS_DISABLE_TRACING="1"
    ),
    "autogen": in_python(
        "autogen", pypi("autogen-agentchat==0.7.5", "autogen-ext[openai]==0.7.5"), calling("shell")
    ),
    "haystack": in_python(
        "haystack", pypi("haystack-ai==3.4.1"), calling("shell"), HAYSTACK_TELEMETRY_ENABLED="False"
    ),
    "llama-index": in_python(
        "llama-index", pypi("llama-index-llms-openai==0.9.1"), calling("shell")
    ),
    "dspy": in_python("dspy", pypi("dspy==3.5.1"), ONE_FIELD),
    "semantic-kernel": in_python(
        "semantic-kernel", pypi("semantic-kernel==1.45.0"), calling("shop-shell")
    ),
    "genkit": in_node("genkit", npm("genkit@1.42.0", "@genkit-ai/compat-oai@1.42.0")),
}
