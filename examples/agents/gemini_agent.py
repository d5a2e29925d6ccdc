"""The task, on Google's Gen AI SDK."""

from google import genai
from google.genai import types

from task import MODEL_URL, PROMPT, Reporter, Tools


def main() -> None:
    reporter = Reporter("google-genai")
    tools = Tools(reporter)
    options = types.HttpOptions(base_url=MODEL_URL)
    with genai.Client(vertexai=False, api_key="unused", http_options=options) as client:
        config = types.GenerateContentConfig(tools=[tools.read_file, tools.write_file])
        print(client.chats.create(model="scripted", config=config).send_message(PROMPT).text)
    reporter.event("run_finished")


if __name__ == "__main__":
    main()
