"""The manual: its sessions give what they show, its recipes agree, and what it points to exists."""

import doctest
import inspect
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import midspan
from command_support import COMMAND, output, run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / name for name in ("README.md", "examples/README.md", "cann/ops/README.md")]
PAGES += sorted(ROOT.glob("docs/*.md"))
FOLDERS = "bench|cann|cli|cmake|docs|examples|include|python|src|tests"

# The blocks that tests/installed/manual.sh runs, and the one that needs an NPU.
RUN_ELSEWHERE = {
    "README.md": {"c"},
    "docs/c-api.md": {"c", "cmake", "sh"},
    "docs/cann.md": {"sh"},
    "docs/ascend.md": {"sh"},
}


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page, language=r"\w*"):
    return re.findall(rf"^```({language})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def each(language=None):
    pages = [page for page in PAGES if not language or blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=name_of)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Like the repository's root, but free to write in."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


def run_python_session(page):
    """Returns its variables."""
    text = page.read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, page.name, 0)
    outcome = doctest.DocTestRunner().run(examples, clear_globs=False)
    assert outcome.attempted > 0
    assert outcome.failed == 0
    return examples.globs


@each("pycon")
def test_the_python_sessions(page):
    run_python_session(page)


@each("console")
def test_the_shell_sessions(page, monkeypatch):
    monkeypatch.setenv("PATH", str(COMMAND.parent), prepend=os.pathsep)
    session = "".join(text for _, text in blocks(page, "console"))
    before, *steps = re.split(r"^\$ ", session, flags=re.MULTILINE)
    assert not before
    for step in steps:
        command, shown = step.split("\n", 1)
        done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr + done.stdout) == (0, shown), command


@each()
def test_every_block_is_run(page):
    """The suites themselves run make and pip."""
    for language, text in blocks(page):
        if language not in {"pycon", "console", "text", *RUN_ELSEWHERE.get(name_of(page), ())}:
            assert language == "sh"
            assert all(re.match(r"make\b|pip install ", line) for line in text.splitlines())


def test_the_recipes():
    page = ROOT / "docs/recipes.md"
    variables = run_python_session(page)
    recipes = re.findall(r"^\| `(.*)` \| `(.*)` \|$", prose(page), re.MULTILINE)
    assert len(recipes) == prose(page).count("\n| `") > 0
    for recipe in recipes:
        theirs, ours = (np.asarray(eval(call, variables), float) for call in recipe)
        np.testing.assert_allclose(ours, theirs, 1e-12, err_msg=recipe[1], strict=True)


def test_the_signatures():
    ((_, text),) = blocks(ROOT / "docs/python-api.md", "text")
    names = [name for name in midspan.__all__ if not name.startswith("nan")]
    actual = [f"{name}{inspect.signature(getattr(midspan, name))}" for name in names]
    assert sorted(re.sub(r"\n +", " ", text).splitlines()) == sorted(actual)


def test_the_commands_options_exist():
    options = set(re.findall(r"--[a-z][a-z-]+", (ROOT / "docs/command.md").read_text()))
    assert set() < options <= set(re.findall(r"--[a-z-]+", output("--help")))


def test_the_table_of_separators():
    rows = re.findall(r"^\| `(.* / .*)` \| (.*) \|$", prose(ROOT / "docs/command.md"), re.MULTILINE)
    assert rows
    for file, result in rows:
        done = run("median", "-", "--dim", 0, data=file.replace(" / ", "\n").encode())
        refused = result.startswith("Refused")
        assert ("ambiguous" in done.stderr) == refused, file
        assert len(done.stdout.split()) == (0 if refused else 2), file


@each()
def test_the_links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each()
def test_the_paths_and_make_targets(page):
    """Capitals stand for a name of the reader's choice."""
    for path in re.findall(rf"`((?:{FOLDERS})/[a-z0-9_./*]+)`", prose(page)):
        assert list(ROOT.glob(path)), path
    for target in re.findall(r"(?:`|^)make ([a-z0-9-]+)", page.read_text(), re.MULTILINE):
        assert re.search(rf"^([\w-]+ )*{target}( [\w-]+)*:", (ROOT / "Makefile").read_text(), re.M)
