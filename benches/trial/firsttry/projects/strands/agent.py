"""A Strands agent with a shell."""

import subprocess

from strands import Agent, tool
from strands.models.openai import OpenAIModel


@tool
def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["sh", "-c", command], text=True)


Agent(model=OpenAIModel(model_id="gpt-4o"), tools=[shell])("Run the check.")
# The agent is done.
