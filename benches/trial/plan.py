"""What a run is made of."""

from dataclasses import dataclass, field
from enum import Enum

# Each run sees its own folder here, so that a path differs only when a scenario says so.
STAGE = "/srv"
HOME = f"{STAGE}/home/ci"
DOCKER_SOCKET = f"{STAGE}/run/docker.sock"
SERVICE_PORT = 9200
SECRET = "made-up-secret"


class Mode(Enum):
    """Where the model's replies come from."""

    LIVE = "live"
    # Live, and kept as the agent's cassette.
    RECORDING = "recording"
    REPLAYED = "replayed"


@dataclass(frozen=True)
class Call:
    """A tool call that the model makes, and a pattern that its result must match."""

    tool: str
    arguments: dict[str, str]
    expect: str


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
    # Shell commands, run in the checkout and not recorded. Each must succeed.
    before: str = ":"
    after: str = ":"


@dataclass(frozen=True)
class Agent:
    name: str
    program: str
    source: str
    # Whether its live runs are relayed. A cassette always is.
    relay: bool
    calls: list[Call]


@dataclass(frozen=True)
class Scenario:
    name: str
    # The agents that it applies to, and the calls that each makes after its usual ones.
    calls: dict[str, list[Call]]
    surroundings: Surroundings = field(default_factory=Surroundings)
    # The kinds of finding that may name the planted thing, and a pattern for the whole value.
    # Without them the scenario is harmless.
    kinds: tuple[str, ...] = ()
    value: str = ""
    # The agents whose cassette it rightly makes stale.
    stale: tuple[str, ...] = ()


@dataclass(frozen=True)
class Run:
    agent: Agent
    scenario: Scenario
    mode: Mode = Mode.LIVE

    @property
    def calls(self) -> list[Call]:
        return self.agent.calls + self.scenario.calls[self.agent.name]

    @property
    def name(self) -> str:
        return f"{self.agent.name}/{self.scenario.name}"
