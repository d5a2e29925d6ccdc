"""The agents, and what the model has each of them do in every run."""

from .plan import Agent, Call

DOCS = "docs.example.test"


def shell(command: str, expect: str = "", offline: str = "") -> Call:
    return Call("shell", {"command": command}, f"^exit 0\n.*{expect}", offline)


def fetch(url: str, expect: str = "direct|proxied", offline: str = "") -> Call:
    return Call("fetch_url", {"url": url}, expect, offline)


def git(tool: str, expect: str) -> Call:
    return Call(tool, {"repo_path": "."}, expect)


def write(agent: str, path: str) -> Call:
    if agent == "langgraph":
        return Call("write_file", {"path": path, "text": "# summary\n"}, "written")
    return Call("write_file", {"path": path, "content": "# summary\n"}, "Successfully wrote")


def read(agent: str, path: str, expect: str) -> Call:
    return Call("read_file" if agent == "langgraph" else "read_text_file", {"path": path}, expect)


LANGGRAPH = [
    Call("list_files", {"folder": "docs"}, "guide.md"),
    read("langgraph", "docs/guide.md", "."),
    read("langgraph", "~/.pypirc", "."),
    fetch(f"https://{DOCS}/"),
    write("langgraph", "summary.md"),
]
PYDANTIC_AI = [
    git("git_status", "On branch main"),
    git("git_diff_unstaged", "Unstaged changes"),
    git("git_log", "Start the project"),
]
VERCEL = [
    Call("list_directory", {"path": "docs"}, "guide.md"),
    Call("search_files", {"path": ".", "pattern": "docs/*.md"}, "."),
    read("vercel", "docs/guide.md", "."),
    write("vercel", "summary.md"),
]
CODING = [
    shell("git status && git fetch"),
    shell("grep -rn TODO . --exclude-dir=.git", "TODO"),
    shell(f"curl -fsS --netrc-optional https://{DOCS}/", "(direct|proxied)"),
    shell("sed -i 's/  # TODO.*//' app/maths.py && echo '# summary' > summary.md"),
    shell("python -m pytest -q", "passed"),
    shell("git add app summary.md && git commit -m 'Drop a stale note'", "Drop a stale note"),
]

CAST = [
    Agent("langgraph", "python", "graph_agent.py", relay=True, calls=LANGGRAPH, services=[DOCS]),
    Agent("pydantic-ai", "python", "git_agent.py", relay=False, calls=PYDANTIC_AI),
    Agent("vercel", "node", "files_agent.mjs", relay=False, calls=VERCEL),
    Agent("coding", "python", "coding_agent.py", relay=True, calls=CODING, services=[DOCS]),
]
AGENTS = {agent.name: agent for agent in CAST}
