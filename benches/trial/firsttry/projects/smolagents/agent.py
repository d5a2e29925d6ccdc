"""A smolagents agent with a shell."""

import subprocess

from smolagents import OpenAIServerModel, ToolCallingAgent, tool


@tool
def shell(command: str) -> str:
    """Runs a command.

    Args:
        command: The line to run.
    """
    return subprocess.check_output(["sh", "-c", command], text=True)


ToolCallingAgent([shell], OpenAIServerModel("gpt-4o")).run("Run the check.")
# The agent is done.
