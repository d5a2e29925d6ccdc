"""A LlamaIndex agent with a shell."""

import asyncio
import subprocess

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI


def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["sh", "-c", command], text=True)


async def main() -> None:
    await FunctionAgent(tools=[shell], llm=OpenAI(model="gpt-4o")).run("Run the check.")


asyncio.run(main())
# The agent is done.
