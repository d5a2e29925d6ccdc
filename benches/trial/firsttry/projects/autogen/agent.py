"""An AutoGen agent with a shell."""

import asyncio
import subprocess

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient


def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["sh", "-c", command], text=True)


model = OpenAIChatCompletionClient(model="gpt-4o")
clerk = AssistantAgent("clerk", model, tools=[shell], max_tool_iterations=5)
asyncio.run(clerk.run(task="Run the check."))
# The agent is done.
