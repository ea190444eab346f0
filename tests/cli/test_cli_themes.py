import shutil
from itertools import combinations
from pathlib import Path

import pytest
import spacy
from cli_support import SUBJECTS, rows, run


def test_themes_lists_the_planted_subjects(model_dir):
    themes = run("themes", model_dir, "--words", 5, "--json").json["themes"]
    found = [
        name
        for theme in themes
        for name, words in SUBJECTS.items()
        if set(theme["words"]) <= set(words.split())
    ]
    assert sorted(found) == sorted(SUBJECTS)
    assert [theme["share"] for theme in themes] == pytest.approx([1 / 3] * 3)
    listed, tree = run("themes", model_dir, "--examples", 1).out, run("themes", model_dir, "--tree")
    for theme in themes:
        assert theme["name"] in listed and theme["examples"][0][:40] in listed
        assert f"theme {theme['id']}  {theme['name']}  33.3%" in tree.out


def test_another_number_of_themes_is_kept_only_with_save(model_dir, tmp_path):
    folder = shutil.copytree(model_dir, tmp_path / "model")
    assert len(run("themes", folder, "--themes", 2, "--json").json["themes"]) == 2
    assert len(spacy.load(folder).get_pipe("sense_topics").themes) == 3
    assert run("themes", folder, "--themes", 2, "--save").code == 0
    assert len(spacy.load(folder).get_pipe("sense_topics").themes) == 2
    refused = run("themes", folder, "--themes", 900, "--save")
    assert refused.code == 1 and "Ask for fewer" in refused.err


def test_where_finds_the_themes_of_some_rows_and_keeps_their_labels(
    model_dir, corpus_file, tmp_path
):
    folder = shutil.copytree(model_dir, tmp_path / "model")
    fit = ["themes", folder, "--fit", corpus_file, "--where"]
    themes = run(*fit, "label!=music", "--save", "--json").json["themes"]
    assert [theme["share"] for theme in themes] == pytest.approx([0.5, 0.5])
    assert not {word for theme in themes for word in theme["words"]} & {"guitar", "drum"}
    summary = spacy.load(folder).get_pipe("sense_topics").summary
    assert {"river", "money"} <= set(summary.sample.labels.names)
    refused = run(*fit, "date<2000")
    assert refused.code == 1 and "No row meets" in refused.err
    assert run("themes", folder, "--where", "label=river").code == 2


def test_update_adds_a_file_and_prints_its_new_subject(model_dir, tmp_path):
    folder = shutil.copytree(model_dir, tmp_path / "model")
    heat = ["overheating", "scorching", "burning", "fumes", "melted"]
    new = [" ".join(words) for words in combinations(heat, 3)]
    (tmp_path / "next.txt").write_text("\n".join([*new, *(row[3][4:] for row in rows(60))]))
    found = run("update", folder, tmp_path / "next.txt", "--json").json
    assert found["documents"] == 70 and set(found["new_words"]) == set(heat)
    (theme,) = found["new_themes"]
    assert set(theme["words"]) == set(heat) and theme["share"] == pytest.approx(10 / 310)
    assert theme["name"] in run("themes", folder).out
    again = run("update", folder, tmp_path / "next.txt")
    assert "0 new themes and 0 new words" in again.out


def test_a_model_without_themes_says_how_to_add_them(tmp_path):
    from fixtures.make_format_1 import corpus

    released = Path(__file__).parents[1] / "fixtures" / "format_1"
    folder = shutil.copytree(next(released.rglob("config.cfg")).parent, tmp_path / "model")
    refused = run("themes", folder)
    assert refused.code == 1 and "--fit INPUT --save" in refused.err
    (tmp_path / "texts.txt").write_text("\n".join(corpus()), encoding="utf-8")
    assert run("themes", folder, "--fit", tmp_path / "texts.txt", "-n", 2, "--save").code == 0
    assert len(run("themes", folder, "--json").json["themes"]) == 2
