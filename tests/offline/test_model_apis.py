"""Any model's API replays, and the clients of Azure and AWS start with none of their variables."""

import model
from project import AWS_KEYS, Project, printed_command
from script import conversation, turn
from servers import Web, World, as_json


def test_an_api_that_we_cannot_read_replays_from_http(project: Project, world: World) -> None:
    world.routes["api.oracle.test"] = lambda request: as_json(
        {"utterance": "task.txt" if b"begin" in request.body else "All is well."}
    )
    project.variables["ORACLE_API_KEY"] = "made-up-oracle-key-c81f"
    agent = """
        ask() {
          curl -sS -H "X-Api-Key: ${ORACLE_API_KEY:?}" -H 'Content-Type: application/json' \\
            -d "{\\"plea\\": \\"$1\\"}" https://api.oracle.test/v9/divine | jq -r .utterance
        }
        ask "$(cat "$(ask begin)")"
    """
    project.write({"agent.sh": agent})
    ended = project.init_in_vain(command=("sh", "agent.sh"))
    assert "--store api.oracle.test" in printed_command(ended)
    assert project.online("sh", "-c", printed_command(ended)).returncode == 0
    assert project.stored() == ["POST https://api.oracle.test/v9/divine"] * 2
    verdict = project.gate(offline=True)
    verdict.assert_passed()
    assert "All is well." in verdict.stderr


def test_azures_client_starts_with_no_variable(project: Project) -> None:
    Web.script = model.Script([conversation("Hello.", turn("Hello from Azure."))])
    project.variables = {
        "AZURE_OPENAI_API_KEY": "made-up-azure-key-90ab",
        "AZURE_OPENAI_ENDPOINT": "https://team.azure.test",
        "OPENAI_API_VERSION": "2024-10-21",
    }
    agent = """import openai
chat = openai.AzureOpenAI().chat.completions
reply = chat.create(model="m", messages=[{"role": "user", "content": "Hello."}])
print(reply.choices[0].message.content)
"""
    project.write({"agent.py": agent})
    assert project.record("python agent.py") == "Hello from Azure.\n"
    assert project.replay("python agent.py") == "Hello from Azure.\n"


def test_boto3_starts_with_no_variable(project: Project, world: World) -> None:
    host = "dynamodb.eu-west-1.aws.test"
    world.routes[host] = as_json({"Item": {"state": {"S": "open"}}})
    project.variables = AWS_KEYS | {
        "AWS_SESSION_TOKEN": "made-up-aws-session-2b6e",
        "AWS_CA_BUNDLE": "/etc/ssl/certs/ca-certificates.crt",
    }
    command = ("python", "fetch_with.py", "boto3", "https://dynamodb.{region}.aws.test")
    project.init("--store", host, command=command)
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]:
        assert project.variables[name] not in project.cassette.read_text()
    verdict = project.gate(offline=True)
    verdict.assert_passed()
    assert "{'state': {'S': 'open'}}" in verdict.stderr
