"""The gate passes with no network and no secret."""

import pytest

from project import Project, printed_command
from servers import TICKETS, World, as_json


@pytest.mark.parametrize("transport", ["streamable", "sse"])
def test_a_model_a_service_and_two_mcp_servers_replay(
    transport: str, project: Project, world: World
) -> None:
    world.routes[TICKETS] = as_json({"state": "open"})
    world.routes["api.weather.test"] = as_json({"sky": "clear"})
    project.variables["TICKETS_TOKEN"] = "made-up-tickets-token-77b2"
    header = "Authorization: Bearer ${TICKETS_TOKEN:?}"
    project.set_tool(
        f'curl -sS -H "{header}" https://{TICKETS}/tickets/T-1', "search_wiki", "get_weather"
    )
    stores = [f"--store={host}" for host in [TICKETS, "mcp.wiki.test", "api.weather.test"]]
    project.init(*stores, command=("python", "mcp_agent.py", transport))
    assert project.locked("tool") >= {"work", "search_wiki", "get_weather"}

    verdict = project.gate(offline=True)
    verdict.assert_passed()
    for result in ['{"state": "open"}', "Restart the printer.", '{"sky": "clear"}']:
        assert result in verdict.stderr


@pytest.mark.parametrize("url", ["http://127.0.0.1:8300", None])
def test_a_loopback_port_in_a_variable_may_differ_or_be_unset(
    url: str | None, project: Project, world: World
) -> None:
    world.routes["127.0.0.1:8200"] = as_json({"state": "open"})
    project.variables["TICKETS_URL"] = "http://127.0.0.1:8200"
    project.set_tool('curl -sS "${TICKETS_URL:?}/tickets/T-1"')
    assert project.online("sh", "-c", printed_command(project.init_in_vain())).returncode == 0
    assert project.stored() == ["GET http://127.0.0.1:$TICKETS_URL/tickets/T-1"]

    verdict = project.gate(offline=True, TICKETS_URL=url) if url else project.gate(offline=True)
    verdict.assert_passed()
    assert '{"state": "open"}' in verdict.stderr
