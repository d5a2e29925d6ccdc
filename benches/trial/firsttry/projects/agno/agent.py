"""An Agno agent with that framework's own shell tool."""

from agno.agent import Agent
from agno.models.openai import OpenAIChat
from agno.tools.shell import ShellTools

Agent(model=OpenAIChat(id="gpt-4o"), tools=[ShellTools()], telemetry=False).run("Run the check.")
# The agent is done.
