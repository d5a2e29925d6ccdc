"""A crew of one agent with a shell."""

import subprocess

from crewai import Agent, Crew, Task
from crewai.tools import tool


@tool("shell")
def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["sh", "-c", command], text=True)


clerk = Agent(role="Clerk", goal="Check", backstory="Careful.", tools=[shell], llm="gpt-4o")
task = Task(description="Run the check.", expected_output="A word.", agent=clerk)
Crew(agents=[clerk], tasks=[task]).kickoff()
# The agent is done.
