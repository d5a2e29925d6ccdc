"""A checkout of an agent's project, with a home of its own, used by someone who is not root."""

import shutil
from pathlib import Path
from subprocess import CompletedProcess

import providers
from place import BINARY, KEYS, Place, write_files

from coding.bench import AS_USER, USER_ID

from .packages import Packages, Registry
from .setup import MARK, Setup

PROJECTS = Path(__file__).with_name("projects")
STAGE = Path("/var/tmp")
USERS = f"root:x:0:0::/root:/bin/sh\nci:x:{USER_ID}:{USER_ID}::/nonexistent:/bin/bash\n"
COMMON_FILES = {
    ".gitignore": "__pycache__\nnode_modules\ntarget\n",
    "README.md": "# shop\n",
    "stock.txt": "3 apples\n",
    "check.sh": f"cat stock.txt\n# {MARK}\n",
}
GIT = "git -c user.name=ci -c user.email=ci@example.com"


class Bench(Place):
    def __init__(self, setup: Setup, packages: list[Packages], root: Path, name: str) -> None:
        node = Path(shutil.which("node") or "/usr/bin/node").parent
        path = [*(it.programs for it in packages), "/usr/bin", "/bin", node]
        usual = {"USER": root.name, "SHELL": "/bin/bash", "PYTHONDONTWRITEBYTECODE": ""}
        super().__init__(root, name, PATH=":".join(map(str, path)), NODE_PATH="", **usual)
        self.variables |= setup.variables
        self.setup, self.packages, self.checkout = setup, packages, self.work

    def install(self) -> None:
        """Goes into the agent's folder, and puts its Node packages there."""
        self.work = self.checkout / self.setup.folder
        for packages in self.packages:
            if packages.registry is Registry.NPM and self.setup.project:
                (self.work / "node_modules").symlink_to(packages.folder / "node_modules")

    def commit(self) -> None:
        self.shell(f"git add -A :/; {GIT} commit -qm next")

    def assay(self, *arguments: str, **variables: str) -> CompletedProcess[str]:
        return self.call(*AS_USER, BINARY, *arguments, **variables)

    def init(self) -> CompletedProcess[str]:
        flags = ["--scenario", "fix", "--live", "--timeout", "5m"]
        with providers.serving(self.setup.script, self.setup.pages) as trust:
            return self.assay("init", *flags, "--", *self.setup.command, **KEYS, **trust)


def laptop(setup: Setup, root: Path) -> Bench:
    bench = Bench(setup, setup.packages, root / "dev", "home/src/shop")
    bench.variables |= setup.laptop_variables
    folder = bench.checkout / setup.folder
    if setup.project:
        shutil.copytree(PROJECTS / setup.project, folder, dirs_exist_ok=True)
    write_files(folder, COMMON_FILES | setup.files)
    bench.shell("git init -qb main")
    bench.commit()
    bench.install()
    bench.shell(setup.on_the_laptop)
    return bench


def ci(adopted: Bench, root: Path) -> Bench:
    """Gives another checkout of what was committed, with an empty home."""
    setup = adopted.setup
    bench = Bench(setup, setup.ci_packages + setup.packages, root / "runner", "work/Shop_2")
    how = "worktree add -qb topic" if setup.is_in_a_worktree else f"clone -q {adopted.checkout}"
    bench.shell(f"git -C {adopted.checkout} {how} {bench.checkout}")
    bench.install()
    bench.shell(setup.in_ci)
    return bench
