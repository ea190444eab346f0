"""project.yml, interpolated by spaCy's own code and run in this process."""

import shlex
import shutil
from itertools import islice
from pathlib import Path

from cli_support import QUICK, run
from weasel.util import load_project_config, split_command

from spacy_sensetopic.evaluation.demo_text import wikipedia_sample

PROJECT = Path(__file__).parents[2] / "project.yml"


def test_the_workflow_runs_on_a_users_own_file(corpus_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PROJECT, tmp_path)
    shutil.copy(corpus_file, "Zoë's reviews (1).csv")
    variables = {
        "text": "Zoë's reviews (1).csv",
        "model": "my model",
        "topics": 3,
        "read_flags": "--label-column none",
        "train_flags": shlex.join(QUICK),
    }
    config = load_project_config(tmp_path, overrides={f"vars.{k}": v for k, v in variables.items()})
    commands = {command["name"]: command for command in config["commands"]}
    printed = {}
    for name in config["workflows"]["all"]:
        assert all(Path(path).exists() for path in commands[name].get("deps", []))
        for line in map(split_command, commands[name]["script"]):
            assert line[:3] == ["python", "-m", "spacy_sensetopic"]
            result = run(*line[3:])
            assert result.code == 0, result.err
            printed[name] = result.out
        assert all(Path(path).exists() for path in commands[name].get("outputs", []))
    assert "guitar" in printed["coherence"]
    assert "bank" in printed["senses"]  # since this text has no "apollo"


def test_the_wikipedia_sample_is_prose():
    records = list(islice(wikipedia_sample(), 60))
    assert records[0].text.startswith("Anarchism is a political philosophy")
    text = " ".join(record.text for record in records)
    assert len(text.split()) > 20_000
    assert not any(mark in text for mark in ("[[", "{{", "'''", "&nbsp;", "<ref"))
