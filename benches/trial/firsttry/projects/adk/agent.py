"""An agent of Google's ADK, with a shell."""

import asyncio
import subprocess

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner


def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["sh", "-c", command], text=True)


clerk = Agent(name="clerk", model="gemini-2.5-flash", tools=[shell])
asyncio.run(InMemoryRunner(clerk).run_debug("Run the check."))
# The agent is done.
