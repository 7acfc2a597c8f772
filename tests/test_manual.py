"""The examples run, and the manual names only what exists."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import artic
from artic.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_runs(script, tmp_path):
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    if "NoGraphicsError" in done.stderr:
        pytest.skip("needs a graphics driver")
    assert done.returncode == 0, done.stderr
    assert done.stdout or any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_a_page_names_real_files_commands_options_and_calls(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for name in re.findall(r"(?<![\w/.-])artic\.(\w+)\(", text):
        assert hasattr(artic, name), name
    for line in re.findall(r"^\s*(?:\$ |scripts/run )?artic ([a-z][a-z-]* +[^\n|]*)$", text, re.M):
        command, words = (
            typer.main.get_command(app),
            shlex.split(line.replace("'s", ""), comments=True),
        )
        if not any(word.startswith("--") for word in words):
            continue
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known | {
            "--help"
        }, line


def test_the_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == reference, (
        "Run python docs/make_reference.py"
    )
