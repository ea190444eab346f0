"""`sensetopic train`: its settings, its output folder, and runs that are stopped."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest
import spacy
from cli_support import QUICK, rows, run
from filelock import FileLock
from spacy.language import Language

from spacy_sensetopic.cli.destination import Destination

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("lang", "encoding", "joiner", "stop_word", "subjects"),
    [
        ("de", "cp1252", " ", "und", ["Käse Brötchen Müsli Soße Öl", "Fußball Tor Stürmer Bälle"]),
        ("ru", "cp1251", " ", "или", ["Сыр Хлеб Масло Каша Ёрш", "Футбол Гол Мяч Вратарь"]),
        ("zh", "gb18030", "", "的", ["茶 饭 鱼 汤 菜", "球 赛 队 跑"]),
    ],
)
def test_languages(tmp_path, lang, encoding, joiner, stop_word, subjects):
    rng = random.Random(0)
    lines = [
        joiner.join([*rng.choices(subjects[number % 2].split(), k=10), stop_word])
        for number in range(60)
    ]
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding)
    result = run("train", tmp_path / "a.txt", "-o", tmp_path / "m", "-k", 2, "--lang", lang, *QUICK)
    assert result.code == 0, result.err
    topics = run("topics", tmp_path / "m", "--json").json["topics"]
    assert stop_word not in topics[0]["words"]
    for words in map(str.split, map(str.lower, subjects)):
        assert any(set(topic["words"][: len(words)]) == set(words) for topic in topics)
    assert run("senses", tmp_path / "m", subjects[0].split()[0]).code == 0


def test_phrases_stop_words_and_no_examples(tmp_path):
    texts = [row[3].replace("bank", "Left Bank") for row in rows()]
    (tmp_path / "a.txt").write_text("\n".join(texts))
    (tmp_path / "stop.txt").write_text("# too common\nGuitar\n", "utf-16")
    model = tmp_path / "m"
    flags = ["--phrases", "--no-examples", "--stop-words", tmp_path / "stop.txt", *QUICK]
    assert run("train", tmp_path / "a.txt", "-o", model, "-k", 3, *flags).code == 0
    senses = run("senses", model, "left bank", "--json").json["senses"]
    assert [(sense["count"], sense["examples"]) for sense in senses] == [(160, [])] * 2
    assert run("senses", model, "guitar").code == 1
    saved = b"".join(contents(model).values())
    assert not any(text[:25].encode() in saved for text in texts)
    first = json.loads(run("annotate", model, tmp_path / "a.txt", "-o", "-").out.splitlines()[0])
    assert [texts[0][item["start"] : item["end"]] for item in first["senses"]] == ["Left Bank"] * 2


@Language.component("cli_test_lemmas")
def first_four_letters(doc):
    for token in doc:
        token.lemma_ = token.lower_[:4]
    return doc


def test_base_pipeline_with_lemmas(corpus_file, tmp_path):
    base = spacy.blank("en")
    base.add_pipe("cli_test_lemmas")
    base.to_disk(tmp_path / "base")
    flags = ["-o", tmp_path / "m", "-k", 3, "--base", tmp_path / "base", "--lemmas", *QUICK]
    assert "--base sets the language" in run("train", corpus_file, *flags, "--lang", "de").err
    assert run("train", corpus_file, *flags).code == 0
    assert spacy.load(tmp_path / "m")("guitars")[0]._.sense == "guit#0"
    topics = run("coherence", tmp_path / "m", corpus_file, "--json").json["topics"]
    assert not any(topic["missing"] for topic in topics)


def test_a_store_is_reused_and_an_earlier_model_replaced(corpus_file, model_dir, tmp_path):
    flags = [corpus_file, "-o", tmp_path / "m", "--store", tmp_path / "store", *QUICK]
    assert run("train", *flags, "-k", 2).code == 0
    shards = {path: path.stat().st_mtime_ns for path in (tmp_path / "store").glob("shard*/*")}
    assert run("train", *flags, "-k", 3).code == 0
    assert shards and shards == {path: path.stat().st_mtime_ns for path in shards}
    assert contents(tmp_path / "m/sense_topics") == contents(model_dir / "sense_topics")
    assert sorted(os.listdir(tmp_path)) == ["m", "m.text", "store"]


@pytest.mark.parametrize("holds", ["notes", "a model and notes", "another pipeline"])
def test_a_folder_with_something_else_is_not_replaced_unasked(
    corpus_file, model_dir, tmp_path, holds
):
    folder = tmp_path / "m"
    if holds == "another pipeline":
        spacy.blank("xx").to_disk(folder)
    else:
        shutil.copytree(model_dir, folder) if "model" in holds else folder.mkdir()
        (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    result = run("train", corpus_file, "-o", folder, *QUICK)
    assert result.code == 1 and "--overwrite" in result.err and "Training" not in result.err
    assert contents(folder) == before


def test_overwrite_replaces_the_folder_but_never_the_input(corpus_file, tmp_path):
    (tmp_path / "m").mkdir()
    inside = shutil.copy(corpus_file, tmp_path / "m")
    flags = ["-o", tmp_path / "m", "--overwrite", "-k", 3, *QUICK]
    assert "is inside the output" in run("train", inside, *flags).err
    assert run("train", corpus_file, *flags).code == 0
    assert not os.path.exists(inside)


def test_files_that_appear_during_training_are_kept(tmp_path):
    destination = Destination(tmp_path / "m", overwrite=False)
    (tmp_path / "m").mkdir()
    (tmp_path / "m/notes.txt").touch()
    with pytest.raises(FileExistsError, match=r"notes\.txt"):
        destination.save(spacy.blank("xx"))
    assert os.listdir(tmp_path / "m") == ["notes.txt"]


def test_two_runs_do_not_share_an_output(corpus_file, tmp_path):
    with FileLock(tmp_path / "m.checkpoint/lock"):
        result = run("train", corpus_file, "-o", tmp_path / "m", *QUICK)
    assert result.code == 1 and "Another `sensetopic train`" in result.err


@posix_only
def test_the_same_command_resumes_after_ctrl_c_and_a_kill(corpus_file, model_dir, tmp_path, caplog):
    flags = [corpus_file, "-k", 3, *QUICK, "--set", "hct.iterations=600"]
    output = shutil.copytree(model_dir, tmp_path / "m")
    command = [sys.executable, "-m", "spacy_sensetopic", "train", *map(str, flags), "-o", output]

    def saved():
        paths = tmp_path.glob("m.checkpoint/*/hct/model.json")
        return [path.read_bytes() for path in paths]

    for stop, code in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        before = saved()
        with subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            # A shell starts its background jobs deaf to Ctrl-C, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            while saved() == before and process.poll() is None:
                time.sleep(0.005)
            process.send_signal(stop)
            messages = process.communicate()[1]
        assert process.returncode == code and "Traceback" not in messages, messages
        assert ("again to resume" if stop == signal.SIGINT else "Resuming") in messages
        assert contents(output) == contents(model_dir)
    with caplog.at_level("INFO", "gensim_ext"):
        resumed = run("train", *flags, "-o", output)
    assert resumed.code == 0 and "Resuming" in resumed.err
    assert any("resum" in message.lower() for message in caplog.messages)
    assert run("train", *flags, "-o", tmp_path / "unbroken", "--no-checkpoint").code == 0
    assert contents(output / "sense_topics") == contents(tmp_path / "unbroken/sense_topics")
    assert sorted(os.listdir(tmp_path)) == ["m", "m.text", "unbroken", "unbroken.text"]


@posix_only
def test_a_kill_during_the_save_leaves_the_earlier_model(model_dir, tmp_path):
    output = shutil.copytree(model_dir, tmp_path / "m")
    script = (
        "import os, pathlib, sys; from spacy_sensetopic.cli.destination import Destination\n"
        "class Dying:\n"
        "    components = []\n"
        "    def to_disk(self, folder):\n"
        "        (folder / 'config.cfg').write_text('half'); os.kill(os.getpid(), 9)\n"
        "Destination(pathlib.Path(sys.argv[1]), False).save(Dying())"
    )
    assert subprocess.run([sys.executable, "-c", script, output]).returncode == -9
    assert contents(output) == contents(model_dir)
    Destination(output, overwrite=False).save(spacy.load(model_dir))
    assert os.listdir(tmp_path) == ["m"]
