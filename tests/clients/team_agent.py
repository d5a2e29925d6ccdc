"""A team on OpenAI Agents: a lead that has a worker as a tool, and hands off to a closer.

usage: team_agent.py whole|streamed TASK
"""

import asyncio
import subprocess
import sys

from agents import Agent, Runner, function_tool, set_tracing_disabled


@function_tool
def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(["/bin/sh", "-c", command], text=True)


async def main(mode: str, task: str) -> None:
    set_tracing_disabled(True)
    worker = Agent(name="worker", instructions="Do as you are told.", tools=[shell])
    closer = Agent(name="closer", instructions="Finish the work.", tools=[shell])
    delegate = worker.as_tool("delegate", "Has a worker do something.")
    lead = Agent(name="lead", instructions="Share it out.", tools=[delegate], handoffs=[closer])
    if mode == "whole":
        print((await Runner.run(lead, task)).final_output)
        return
    result = Runner.run_streamed(lead, task)
    async for _ in result.stream_events():
        pass
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
