"""The README's examples, run against the package as users install it, outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = ["gensim_ext", "spacy_sensetopic", "setup.cfg", "pyproject.toml", "README.md", "LICENSE"]
README = (ROOT / "README.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.DOTALL | re.MULTILINE)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a repository with the present state of the sources."""
    folder = tmp_path_factory.mktemp("installed")
    source = folder / "source"
    source.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__py*__"))
        else:
            shutil.copy(ROOT / name, source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *command, cwd=source)
    return folder


def install(requirement, site):
    """Install the package alone, and check that it has every file of the sources."""
    flags = ["--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    run(sys.executable, "-m", "pip", "install", *flags, requirement)
    for package in ("gensim_ext", "spacy_sensetopic"):
        files = (path for path in (ROOT / package).rglob("*.*") if "__pycache__" not in path.parts)
        assert [path for path in files if not (site / path.relative_to(ROOT)).is_file()] == []
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    return {"cwd": site.parent, "env": env | {"PYTHONPATH": str(site)}}


def test_it_installs_from_a_repositorys_address(folder, tmp_path):
    site = tmp_path / "site"
    here = install(f"git+{(folder / 'source').as_uri()}", site)
    run(site / "bin" / "sensetopic", "prepare", "sample:wikipedia", "-o", "texts.jsonl", **here)
    assert "Apollo" in (tmp_path / "texts.jsonl").read_text("utf-8")


def test_the_readmes_examples_run_from_a_wheel(folder, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "-o", folder, folder / "source")
    (wheel,), site = folder.glob("*.whl"), tmp_path / "site"
    here = install(wheel, site)

    lines = [line for block in blocks("sh") for line in block.splitlines()]
    # The teacher would read for minutes. tests/senses runs it.
    lines = [line for line in lines if line.startswith("sensetopic") and "--teacher" not in line]
    commands = [shlex.split(line, comments=True) for line in lines]
    printed = {words[1]: run(site / "bin" / words[0], *words[1:], **here) for words in commands}
    # The god and the space programme are different senses.
    senses = re.split(r"^apollo#\d", printed["senses"], flags=re.MULTILINE)[1:]
    gods = {n for n, text in enumerate(senses) if re.search("zeus|artemis|greek", text)}
    moons = {n for n, text in enumerate(senses) if re.search("lunar|nasa|mission", text)}
    assert gods and moons and gods.isdisjoint(moons)
    assert "apollo" in (tmp_path / "report.html").read_text("utf-8")

    origins = "import gensim_ext as a, spacy_sensetopic as b; print(a.__file__); print(b.__file__)"
    output = run(sys.executable, "-c", "\n".join([*blocks("python"), origins]), **here).splitlines()
    assert all(Path(line).is_relative_to(site) for line in output[-2:])
    moon, god = re.findall(r"^apollo#\d", "\n".join(output), re.MULTILINE)[:2]
    assert moon != god
