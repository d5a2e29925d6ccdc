"""A Semantic Kernel agent with a shell."""

import asyncio
import subprocess

from semantic_kernel import Kernel
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function


@kernel_function
def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["sh", "-c", command], text=True)


kernel = Kernel()
kernel.add_function("shop", shell)
clerk = ChatCompletionAgent(service=OpenAIChatCompletion("gpt-4o"), kernel=kernel, name="clerk")
asyncio.run(clerk.get_response("Run the check."))
# The agent is done.
