"""A Haystack agent with a shell."""

import subprocess

from haystack.components.agents import Agent
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.tools import tool


@tool
def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["sh", "-c", command], text=True)


clerk = Agent(chat_generator=OpenAIChatGenerator(model="gpt-4o"), tools=[shell])
clerk.run(messages=[ChatMessage.from_user("Run the check.")])
# The agent is done.
