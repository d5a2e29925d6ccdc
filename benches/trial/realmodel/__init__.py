"""An agent on the official SDKs, recorded against a real model behind a real server."""

from trial import Trial

from . import cases, server

TRIAL = Trial(
    agents=["chat", "responses", "messages"],
    parts={"recorded": cases.recorded},
    install=server.install,
)
