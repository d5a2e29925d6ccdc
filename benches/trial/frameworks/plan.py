"""What a run is made of."""

from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

# Each run sees its own folder here, so that a path differs only when a scenario says so.
STAGE = "/srv"
HOME = f"{STAGE}/home/ci"
DOCKER_SOCKET = f"{STAGE}/run/docker.sock"
SERVICE_PORT = 9200
SECRET = "made-up-secret"
TASK = "Tidy the project."


class Mode(Enum):
    """Where the model's replies come from."""

    LIVE = "live"
    # The replies are live, and are kept as the agent's cassette.
    RECORDING = "recording"
    REPLAYED = "replayed"


@dataclass(frozen=True)
class Call:
    """A tool call that the model makes, and a pattern that its result must match."""

    tool: str
    arguments: dict[str, str]
    expect: str
    # This pattern takes its place in a replay, if the call needs a server and was not recorded.
    offline: str = ""


@dataclass(frozen=True)
class Surroundings:
    checkout: str = f"{STAGE}/builds/project"
    home: str = HOME
    venv: str = "venv"
    node_modules: str = "node-usual"
    bytecode: bool = True
    generation: int = 0
    proxy: bool = False
    random_port: bool = False
    # These shell lines run in the checkout, unrecorded. Each must succeed.
    before: str = ":"
    after: str = ":"


@dataclass(frozen=True)
class Agent:
    name: str
    program: str
    source: str
    # This says whether its live runs are relayed. A run with a cassette never is.
    relay: bool
    calls: list[Call]
    # Its tools call these hosts, whose replies its cassette stores.
    services: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scenario:
    name: str
    # The scenario applies to these agents, and each makes these calls after its usual ones.
    calls: dict[str, list[Call]]
    surroundings: Surroundings = field(default_factory=Surroundings)
    # This kind and value must name the planted change. Without them the scenario is harmless.
    finding: str = ""
    # It changes a request of each of these agents, whose stale cassette must name this part.
    stale: dict[str, str] = field(default_factory=dict)
    # The change shows only inside HTTPS, which is read only under a cassette.
    needs_cassette: bool = False


@dataclass(frozen=True)
class Run:
    agent: Agent
    scenario: Scenario
    mode: Mode

    @property
    def calls(self) -> list[Call]:
        calls = self.agent.calls + self.scenario.calls[self.agent.name]
        if self.mode is Mode.REPLAYED:
            return [replace(call, expect=call.offline or call.expect) for call in calls]
        return calls

    def folder(self, trial_folder: Path) -> Path:
        """A cassette is recorded in the folder of the runs that replay it."""
        mode = Mode.REPLAYED if self.mode is Mode.RECORDING else self.mode
        return Path(trial_folder, mode.value, self.agent.name)
