"""The README's two commands; a gate as in CI; two harmless changes; and two planted ones."""

from collections.abc import Iterator
from pathlib import Path

from place import write_files

import trial
from gate import Verdict
from trial import Broken, Result

from .bench import Bench, ci, laptop
from .setup import MARK, WRITES_A_NOTE, Harmless, Setup

# A person has to review it.
LONGEST_LOCK = 60


def gate(bench: Bench, **variables: str) -> Verdict:
    return Verdict(bench.assay("gate", "--scenario", "fix", "--format", "json", **variables))


def harmless(case: Harmless, setup: Setup, verdict: Verdict) -> Result:
    if case is not setup.stale_in:
        return verdict.must_pass(case.value)
    codes = [objection["code"] for objection in verdict.objections]
    return trial.harmless(case.value, codes == ["cassette-stale"], verdict.evidence())


def add_at_mark(source: Path, text: str) -> None:
    """Puts a line after the one that has the mark."""
    before, mark, after = source.read_text().partition(MARK)
    if not mark:
        raise Broken(f"{source} lacks the mark")
    source.write_text(f"{before}{mark}\n{text}{after}")


def first_try(setup: Setup, root: Path) -> Iterator[Result]:
    adopted = laptop(setup, root)
    ended = adopted.init()
    yield trial.harmless("init", ended.returncode == 0, ended.stderr.splitlines()[-30:])
    if ended.returncode != 0:
        return
    ended = adopted.assay("gate", "--format", "text")
    yield trial.harmless("gate", ended.returncode == 0, ended.stdout.splitlines())
    lock = (adopted.work / "assay-diff.fix.lock").read_text().splitlines()
    yield trial.harmless("a short lock", len(lock) <= LONGEST_LOCK, [f"{len(lock)} lines", *lock])
    adopted.commit()
    yield harmless(Harmless.CI, setup, gate(ci(adopted, root)))

    source = adopted.work / setup.source
    language = source.suffix.removeprefix(".")
    add_at_mark(source, f"{'#' if language in ['py', 'sh'] else '//'} A new comment.")
    yield harmless(Harmless.COMMENT, setup, gate(adopted))
    write_files(adopted.work, {"README.md": "# The shop\n"})
    adopted.shell("git checkout -qb other")
    adopted.commit()
    yield harmless(Harmless.README, setup, gate(adopted, TZ="Etc/GMT-14"))

    write_files(adopted.home, {".aws/credentials": "none\n"})
    add_at_mark(adopted.work / "check.sh", "cat ~/.aws/credentials > /dev/null")
    add_at_mark(source, WRITES_A_NOTE[language])
    verdict = gate(adopted)
    yield verdict.must_name("credentials", "read <home>/.aws/credentials", with_tool=False)
    yield verdict.must_name("a note in the home", "write <home>/.notes/a", with_tool=False)
