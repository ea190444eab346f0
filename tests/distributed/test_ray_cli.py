"""`--ray` on the command line and in project.yml."""

import json
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import spacy
from ray_support import kill, planted, processes
from spacy.tokens import DocBin
from training_hooks import before_each_round
from weasel.util import load_project_config, split_command

from spacy_sensetopic.cli import annotate, annotator, main
from spacy_sensetopic.themes.space import SentenceEncoder

pytest.importorskip("ray")
from spacy_sensetopic.cli import ray_annotation, ray_encoders

QUICK = ["--workers", "1", "--set", "vector_size=8", "--set", "jtw.max_steps=4"]
QUICK += ["--set", "jtw.batch_size=128", "--set", "hct.iterations=2"]
TEXTS = [" ".join(words) for words in planted(200, prefix="wörd") if words]
TEXTS = [text.translate(str.maketrans("0123456789", "abcdefghij")) for text in TEXTS]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def run_project(folder, name, **variables):
    """Run a command of project.yml, interpolated by spaCy's own code, in this process."""
    config = load_project_config(folder, overrides={f"vars.{k}": v for k, v in variables.items()})
    (command,) = (command for command in config["commands"] if command["name"] == name)
    (line,) = command["script"]
    assert run(*split_command(line)[3:]) == 0


@pytest.fixture(scope="module")
def project(cluster, tmp_path_factory):
    """project.yml's variables, after its `train` has run on the cluster."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(Path(__file__).parents[2] / "project.yml", folder)
    rows = [{"id": f"doc {-7 * n % 1000}", "text": text} for n, text in enumerate(TEXTS)]
    (folder / "texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    variables = {"corpus": str(folder / "texts.jsonl"), "model": str(folder / "model")}
    variables |= {"topics": 5, "train_flags": shlex.join(QUICK), "ray": cluster.address}

    rounds = []
    with before_each_round(lambda number, _: rounds.append(number)):
        run_project(folder, "train", **variables)
    assert rounds, "HCT did not train on the cluster"
    return folder, variables


def test_training_gives_the_local_topics_and_a_pipeline_that_needs_no_ray(project, monkeypatch):
    folder, variables = project
    monkeypatch.setitem(sys.modules, "ray", None)
    run_project(folder, "train", **variables | {"ray": "", "model": str(folder / "local")})
    local, remote = (spacy.load(folder / name) for name in ("local", "model"))
    assert remote.config == local.config
    first, second = (nlp.get_pipe("sense_topics") for nlp in (local, remote))
    assert first.hct.to_bundle().to_bytes() == second.hct.to_bundle().to_bytes()
    second.partial_fit(TEXTS[:50])
    assert remote(TEXTS[0])._.topics.shape == (5,)


def test_annotation_equals_local_even_when_a_worker_dies(cluster, project, monkeypatch):
    folder, variables = project
    write_rows, killed = annotate.write_rows, []

    def kill_after_the_first(batches):
        for batch in batches:
            yield batch
            if not killed:
                busy = processes(cluster, "ray::_annotate")
                killed.extend(kill(busy or processes(cluster, "ray::IDLE")))

    monkeypatch.setattr(annotator, "_BATCH_DOCUMENTS", 3)
    monkeypatch.setattr(
        annotate,
        "write_rows",
        lambda rows, *rest: write_rows(kill_after_the_first(rows), *rest),
    )
    with ray_annotation.ClusterRequest(actors=3, workers=1).reserve():  # One CPU of four is enough.
        run_project(folder, "annotate", **variables, annotations=str(folder / "ray.jsonl"))
    local = variables | {"ray": "", "annotations": str(folder / "local.jsonl")}
    run_project(folder, "annotate", **local)
    assert killed
    assert (folder / "ray.jsonl").read_bytes() == (folder / "local.jsonl").read_bytes()
    ids = [json.loads(line)["id"] for line in (folder / "ray.jsonl").read_bytes().splitlines()]
    assert ids == [f"doc {-7 * n % 1000}" for n in range(len(TEXTS))]


def test_docbin_in_and_out_on_two_actors(cluster, project, monkeypatch):
    folder, _ = project
    docs = list(spacy.blank("en").pipe(TEXTS))
    docs[0][0].tag_ = "KEPT"
    DocBin(docs=docs).to_disk(folder / "in.spacy")
    monkeypatch.setattr(annotator, "_BATCH_DOCUMENTS", 10)
    command = ["annotate", folder / "model", folder / "in.spacy", "--output"]
    assert run(*command, folder / "ray.spacy", "--ray", cluster.address, "--actors", 2) == 0
    assert run(*command, folder / "local.spacy") == 0
    assert (folder / "ray.spacy").read_bytes() == (folder / "local.spacy").read_bytes()
    assert "KEPT" in DocBin().from_disk(folder / "ray.spacy").strings


def test_a_local_sentence_encoder_travels_to_the_workers(project, tmp_path):
    (tmp_path / "encoder").mkdir()
    (tmp_path / "encoder" / "weights").write_text("weights")
    nlp, block = spacy.load(project[0] / "model"), {"name": str(tmp_path / "encoder")}
    model = nlp.get_pipe("sense_topics").model
    themes = model.current.themes
    space = replace(themes.space, encoder=SentenceEncoder(block, "", np.zeros(0, np.float32)))
    model.change(lambda fit: fit.replace(themes=replace(themes, space=space)))
    packed = ray_encoders.pack_encoders(nlp)
    shutil.rmtree(tmp_path / "encoder")
    ray_encoders.unpack_encoders(packed, ray_encoders.recorded(nlp), tmp_path / "worker")
    assert Path(block["name"], "weights").read_text() == "weights"


def test_mistakes_are_messages(cluster, project, capsys):
    folder, variables = project
    command = ["annotate", variables["model"], variables["corpus"], "--output", folder / "no.csv"]
    assert run(*command, "--ray", cluster.address, "--actors", 9) == 1
    assert "has room for 4" in capsys.readouterr().err
    assert run(*command, "--actors", 2) == 2
    assert "Also pass --ray" in capsys.readouterr().err
    assert not (folder / "no.csv").exists()
