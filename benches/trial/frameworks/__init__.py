"""Four agents on pinned, unmodified frameworks, with a scripted model."""

from functools import partial

from trial import Trial

from . import enforce, judge, packages, reviews
from .cast import AGENTS
from .plan import Mode

TRIAL = Trial(
    agents=list(AGENTS),
    parts={
        "live": partial(judge.cases, Mode.LIVE),
        "replayed": partial(judge.cases, Mode.REPLAYED),
        "reports": reviews.cases,
        "enforced": enforce.cases,
    },
    install=packages.install,
)
