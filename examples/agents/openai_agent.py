"""The task, on the OpenAI Agents SDK."""

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from task import MODEL_URL, PROMPT, Reporter, Tools


def main() -> None:
    # Tracing would upload each run to OpenAI.
    set_tracing_disabled(True)
    reporter = Reporter("openai-agents")
    tools = Tools(reporter)
    client = AsyncOpenAI(base_url=f"{MODEL_URL}/v1", api_key="unused")
    agent = Agent(
        name="summarizer",
        model=OpenAIChatCompletionsModel("scripted", client),
        tools=[function_tool(tools.read_file), function_tool(tools.write_file)],
    )
    print(Runner.run_sync(agent, PROMPT).final_output)
    reporter.event("run_finished")


if __name__ == "__main__":
    main()
