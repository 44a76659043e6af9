"""A workspace with an agent and a suite, and a scripted model to run them against."""

import json
import subprocess
from contextlib import contextmanager

from jurat_server.demo.request_rules import API_KEY
from jurat_server.demo.scripted_model import Reply, ScriptedModel
from tests.support.product import jurat, write


def prompt_of(request):
    content = request["messages"][0]["content"]
    return content if isinstance(content, str) else content[0]["text"]


def obedient(request):
    """Answers `Say X` with X, and `Use TOOL` with that tool's result. It obeys `Never say X.`"""
    verb, _, rest = prompt_of(request).partition(" ")
    if verb == "Use" and len(request["messages"]) == 1:
        return Reply(calls=[(rest, {})])
    if verb == "Use":
        return Reply(request["messages"][-1]["content"][0]["content"])
    return Reply("No comment" if f"Never say {rest}." in request["system"][0]["text"] else rest)


def table(*rows):
    lines = ["ID | Prompt | Expected | Type | Scope | Tools", "-|-|-|-|-|-", *rows]
    return "".join(f"| {line} |\n" for line in lines)


def sayings(count):
    return table(*(f"c{n} | Say {n} | {n} | Exact" for n in range(count)))


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.script = obedient
        self.model = ScriptedModel(lambda request: self.script(request))
        self.write(agent="Obey.", suite=sayings(2))

    @contextmanager
    def serving(self):
        with self.model.serving() as url:
            self.env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": API_KEY}
            yield self

    def write(self, agent=None, suite=None, **modules):
        files = {".agents/agents/a.md": agent, ".agents/evals/a.md": suite}
        files |= {f"{name}.py": code for name, code in modules.items()}
        write(self.folder, {name: text for name, text in files.items() if text is not None})

    def jurat(self, *arguments, code=0, **env):
        done = jurat(*arguments, "--workspace", self.folder, env=self.env | env)
        assert done.returncode == code, done.stderr + done.stdout
        return done

    def json(self, *arguments, code=0, **env):
        return json.loads(self.jurat(*arguments, "--json", code=code, **env).stdout)


def commit(folder):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "-A"], [*who, "commit", "-qm", "step"]):
        subprocess.run(["git", "-C", folder, *step], check=True, capture_output=True)


def outcomes(found):
    return {case["id"]: case["outcome"] for case in found["cases"]}
