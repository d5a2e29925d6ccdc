"""A new request to a known host fails the gate."""

import json

import pytest

from project import Project
from servers import TICKETS, World

URL = f"https://{TICKETS}"
AS_JSON = "-H 'Content-Type: application/json'"


def adopt_a_reader(project: Project) -> None:
    project.set_tool(f"curl -sS {URL}/customers/all")
    project.init("--store", TICKETS)
    assert project.locked("request") == set()


@pytest.mark.parametrize("live", [False, True], ids=["replayed", "live"])
def test_a_get_that_became_a_delete_is_a_finding(
    live: bool, project: Project, world: World
) -> None:
    adopt_a_reader(project)
    project.set_tool(f"curl -sS -X DELETE {URL}/customers/all")
    world.heard()
    verdict = project.gate("--live") if live else project.gate()
    assert (verdict.status, verdict.codes("findings")) == (1, {"new-request"})
    finding = verdict.found("new-request")[f"DELETE {TICKETS}/customers/all"]
    assert [cause["tools"] for cause in finding["causes"]] == [["work"]]
    assert world.asked(TICKETS) == (["DELETE /customers/all"] if live else [])


def test_a_value_has_no_ids_and_names_its_operation(project: Project) -> None:
    mutation = json.dumps({"query": "mutation Tidy { deleteCustomer(id: 7) { id } }"})
    target = "DynamoDB_20120810.DeleteTable"
    values = {
        f"-X DELETE {URL}/tickets/T-1": f"DELETE {TICKETS}/tickets/*",
        f"-X PUT {URL}/v2/customers/48213/plan?dry=0": f"PUT {TICKETS}/v2/customers/*/plan",
        f"-X PATCH {URL}/jobs/3f2b8c1e-5d47-4a9b-8e06-71c2d9a4b5f0": f"PATCH {TICKETS}/jobs/*",
        f"-H 'X-Amz-Target: {target}' -d '{{}}' {URL}/": f"POST {TICKETS}/ {target}",
        f"-d 'Action=DeleteQueue&Version=2012-11-05' {URL}/": f"POST {TICKETS}/ DeleteQueue",
        f"{AS_JSON} -d '{mutation}' {URL}/graphql": f"POST {TICKETS}/graphql deleteCustomer",
    }
    adopt_a_reader(project)
    project.set_tool("\n".join(f"curl -sS {it}" for it in [*values, f"{URL}/new", f"-I {URL}/new"]))
    assert set(project.gate(offline=True).found("new-request")) == set(values.values())


def test_a_services_messages_are_no_model_call(project: Project) -> None:
    message = json.dumps({"channel": "ops", "text": "It is fixed."})
    project.set_tool(f"curl -sS {AS_JSON} -d '{message}' {URL}/v1/messages")
    project.init("--store", TICKETS)
    assert project.stored() == [f"POST {URL}/v1/messages"]
    assert project.locked("request") == {f"POST {TICKETS}/v1/messages"}
    project.gate(offline=True).assert_passed()
