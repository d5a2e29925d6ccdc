"""The shell commands that a real model gave in several runs of a task. Each task is an agent."""

from trial import Trial

from . import cases, testbed

TRIAL = Trial(
    agents=sorted(path.stem for path in testbed.CORPUS.glob("*.json")),
    parts={"pairs": cases.pairs},
    install=testbed.install,
    # A real model varies, so now and then a run does what two others did not.
    tolerated_alarm_percent=10,
)
