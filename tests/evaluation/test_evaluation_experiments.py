"""Every experiment, through the command, on data whose answers are planted."""

import json
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from tiny_benchmarks import WORDS, run

from spacy_sensetopic.evaluation.protocol import MODELS
from spacy_sensetopic.evaluation.runner import EXPERIMENTS

SETTINGS = {
    "topics": "4",
    "coherence_topics": "2,4",
    "pipeline_topics": 4,
    "windows": "1,5",
    "scored_documents": 84,
    "folds": 3,
    "sentiment_epochs": 4,
    "clustered_words": 3,
    "min_occurrences": 20,
    "hct.iterations": 40,
    "jtw.vector_size": 16,
    "jtw.max_steps": 4,
    "jtw.batch_size": 64,
    "skipgram.vector_size": 8,
    "skipgram.epochs": 2,
}
needs_encoder = pytest.mark.skipif(not find_spec("transformers"), reason="needs transformers")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    if find_spec("transformers"):
        from transformers import BertConfig, BertForMaskedLM

        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "bank", "pitch", *WORDS]
        sizes = {"hidden_size": 32, "intermediate_size": 8, "num_attention_heads": 2}
        torch.manual_seed(0)
        config = BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
        BertForMaskedLM(config).save_pretrained(folder / "bert")
        (folder / "bert" / "vocab.txt").write_text("\n".join(pieces))
    return folder


@pytest.fixture(scope="module")
def command(benchmarks, folder):
    def command(*arguments):
        settings = SETTINGS | dict.fromkeys(
            ["encoder", "sentence_encoder", "teacher"], folder / "bert"
        )
        flags = [flag for pair in settings.items() for flag in ("--set", "{}={}".format(*pair))]
        flags += ["--data-dir", benchmarks, "--cache", folder / "cache", "-o", folder / "out"]
        return run("evaluate", *flags, "--workers", 1, "--seeds", 1, "--no-verify", *arguments)

    return command


@pytest.fixture(scope="module")
def evaluate(command):
    def evaluate(*arguments):
        code, out, err = command("--json", *arguments)
        assert code == 0, err
        return json.loads(out)

    return evaluate


@pytest.fixture(scope="module")
def results(evaluate, folder):
    with pytest.MonkeyPatch.context() as patch:  # The sentence encoder's vectors go there.
        patch.setenv("SENSETOPIC_CACHE", str(folder / "cache"))
        return evaluate()


def cell(result, table, row, column):
    return np.mean(result["tables"][table]["rows"][row][column])


def test_all_runs_every_experiment_and_every_model(results, folder):
    assert set(results) == set(EXPERIMENTS) - {"labelled"}
    names = {row for result in results.values() for t in result["tables"] for row in t["rows"]}
    left_out = " ".join(note for result in results.values() for note in result["notes"])
    for label in MODELS.values():
        assert any(name.startswith(label) for name in names) or f"{label} is left out" in left_out
    for name, result in results.items():
        assert result["tables"], name
        assert result["protocol"]["folds"] == 3
        assert (folder / "out" / f"{name}.md").read_text("utf-8").startswith(f"## {name}\n")
    assert json.loads((folder / "out" / "senses.json").read_text()) == results["senses"]
    assert (folder / "out" / "topic-counts.png").read_bytes().startswith(b"\x89PNG")


def test_every_experiment_is_listed_with_what_it_does():
    lines = [line.split(maxsplit=1) for line in run("evaluate", "--list")[1].splitlines()]
    assert list(dict(lines)) == list(EXPERIMENTS)


@pytest.mark.parametrize("corpus", ["news", "tweets"])
def test_planted_subjects_are_classified(results, corpus):
    for row in ("HCT: Bag of Senses", "HCT: θ", "HCT-S, 8 dimensions"):
        assert cell(results[corpus], 0, row, "F1") > 0.9
    assert cell(results[corpus], 1, "HCT", "NPMI") > 0.1
    assert cell(results[corpus], 1, "HCT", "Diversity") == 1


def test_planted_subjects_are_the_themes_and_the_hits(results):
    for row in ("Themes and index", "TF-IDF"):
        assert cell(results["themes"], 0, row, "Mean") > 0.9
        assert cell(results["themes"], 1, row, "Mean") > 0.8
    assert cell(results["themes"], 3, "Themes and index", "banking77") == 4


def test_planted_themes_are_stable_and_planted_arrivals_are_new(results):
    assert cell(results["theme-stability"], 0, "Alexa reviews", "ARI") > 0.7  # Chance is 0.
    assert cell(results["new-subjects"], 0, "Themes and index", "New subjects") > 0.8
    assert cell(results["new-subjects"], 0, "Themes and index", "Others") < 0.1


def test_the_sweeps_share_their_models_with_the_main_table(results):
    main = cell(results["news"], 1, "HCT", "NPMI")
    assert cell(results["windows"], 0, "window=5", "NPMI") == main
    counts = results["topic-counts"]
    assert cell(counts, 0, "HCT", "4") >= cell(counts, 0, "HCT", "2")


def test_a_words_nearest_words_are_its_subjects(results):
    curve = results["separation"]["tables"][1]["rows"]["HCT"]
    assert list(curve) == ["1", "10"]
    assert curve["1"][0] >= curve["10"][0] > 0.9


def test_context_decides_scws_and_substitution(results):
    similarity, substitution = results["word-similarity"], results["substitution"]
    assert "WS353-ALL 32 of 33" in similarity["tables"][0]["note"]
    assert cell(similarity, 0, "JTW", "Mean of six") > 0.7
    assert cell(similarity, 0, "JTW", "SCWS") > 0.7
    assert similarity["tables"][0]["rows"]["Skip-gram, centred"]["SCWS, no context"] == [None]
    assert "19 of 19 items" in substitution["tables"][0]["note"]
    assert cell(substitution, 0, "Chance", "Accuracy") == 0.5
    assert cell(substitution, 0, "JTW", "Accuracy") > 0.8


def test_the_probe_tells_planted_senses_apart_in_each_set(results):
    scores = results["probe"]["tables"][0]["rows"]["JTW"]
    assert list(scores) == ["TWSI", "SemEval-2013", "SemCor", "DWUG", "Mean"]
    assert min(values[0] for values in scores.values()) > 0.9


def test_planted_senses_are_found(results):
    assert cell(results["senses"], 0, "JTW: context_vector", "Probe") > 0.95
    assert cell(results["senses"], 1, "token._.sense", "ARI") > 0.9


def test_planted_senses_are_found_in_the_sense_sets(results):
    assert cell(results["ordinary-senses"], -1, "token._.sense", "Mean") > 0.9
    small = results["small-senses"]
    assert cell(small, 0, "JTW", "Mean") > 0.9 and cell(small, 1, "JTW", "Gain") > 0.3
    assert cell(small, 0, "JTW with the teacher", "Mean") > 0.9  # Although its weights are random.
    assert cell(small, 2, "JTW", "Geometric mean") > 90 and cell(small, 3, "JTW", "Words") == 2


@pytest.mark.parametrize("name", ["CoarseWSD-20", "TWSI"])
def test_planted_senses_can_be_taught(results, name):
    assert cell(results["teaching"], 0, name, "Taught alone: found") > 0.8
    assert cell(results["teaching"], 0, name, "Other uses moved") < 0.1


def test_planted_change_is_found_and_random_halves_have_none(results):
    assert cell(results["change"], 0, "pipe.contrast", "Spearman") == pytest.approx(1)
    assert cell(results["random-halves"], 0, "Alexa reviews", "Runs with any") <= 0.07
    assert cell(results["state-of-the-union"], 0, "Addresses as units, words", "Differ") == 1


@needs_encoder
def test_the_encoder_rows_learn(results):
    assert cell(results["encoder-senses"], 0, "JTW: context_vector", "Probe") > 0.95
    for row in ("JTW", "Encoder alone", "JTW over the encoder"):
        assert cell(results["sentiment"], 0, row, "Micro F1") > 0.5  # Chance is 0.25.


def test_a_second_run_fits_nothing_and_more_seeds_add_figures(results, evaluate, folder):
    kept = set((folder / "cache").iterdir())
    assert evaluate("news")["news"] == results["news"]
    assert set((folder / "cache").iterdir()) == kept
    rows = evaluate("news", "--models", "hct", "--seeds", 2)["news"]["tables"][1]["rows"]
    assert list(rows) == ["HCT"]
    assert len(rows["HCT"]["NPMI"]) == 2


def test_the_tuning_split_reads_no_scored_item(results, evaluate, folder):
    names = ("news", "tweets", "word-similarity", "substitution", "senses")
    tuned = evaluate(*names, "--tune", "--models", "hct,jtw")
    assert "36 documents of news are classified" in tuned["news"]["notes"][0]
    assert not tuned["tweets"]["tables"]
    assert list(tuned["word-similarity"]["tables"][0]["rows"]["JTW"]) == ["MEN"]
    assert "10 of 10 items" in tuned["substitution"]["tables"][0]["note"]
    assert "on 80 sentences" in tuned["senses"]["tables"][0]["note"]
    assert json.loads((folder / "out" / "senses.json").read_text()) == results["senses"]
    assert json.loads((folder / "out" / "senses.tune.json").read_text()) == tuned["senses"]


def test_any_labelled_file_and_an_outside_reference(evaluate, tmp_path):
    rows = [f"{n % 2 + 1};{' '.join(WORDS[n % 2 * 12 + n % 5 :][:8])}" for n in range(40)]
    rows += ["5;river water", ";money loan"]
    (tmp_path / "own.csv").write_text("\n".join(["Stars;Text", *rows]), "utf-16")
    (tmp_path / "outside.txt").write_text(f"{' '.join(WORDS[1:12])}\n{' '.join(WORDS[12:24])}\n")
    files = ["--labelled", tmp_path / "own.csv", "--reference", tmp_path / "outside.txt"]
    results = evaluate(*files, "--label-column", "stars", "--models", "hct", "--set", "topics=2")
    assert list(results) == ["labelled"]
    result = results["labelled"]
    assert cell(result, 0, "HCT: θ", "F1") == 1
    assert any("the reference text" in note for note in result["notes"])
    assert any("2 more have no label" in note for note in result["notes"])


def test_top_words_that_the_reference_lacks_are_named(evaluate, results, tmp_path):
    (tmp_path / "outside.txt").write_text(f"{' '.join(WORDS[:8])}\n{WORDS[-1]}\n" * 3)
    result = evaluate("news", "--models", "hct", "--reference", tmp_path / "outside.txt")["news"]
    assert cell(result, 1, "HCT", "NPMI") == pytest.approx(1, abs=1e-4)
    assert any("that the text lacks" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["sense"], 2, "expected all, news"),
        (["labelled"], 2, "needs --labelled"),
        (["--models", "lda"], 2, "'gensim-lda'"),
        (["--set", "fold=3"], 2, "'folds'"),
        (["--set", "topics=0"], 2, "A value of topics is 0"),
        (["--set", "hct.random_state=1"], 2, "experiments choose it"),
        (["--set", "hct.iteration=1"], 2, "'iterations'"),
        (["--set", "jtw.epoch=1"], 2, "no setting 'epoch'"),
        (["--set", "skipgram.size=1"], 2, "'vector_size'"),
        (["news", "--verify"], 1, "not the published data"),
        (["news", "--data-dir", "absent"], 1, "lacks the data set 20_newsgroups"),
        (["news", "--set", "folds=50"], 1, "0 of 4 labels"),
    ],
)
def test_mistakes_are_named(command, arguments, code, message):
    found, _, err = command(*arguments)
    assert found == code
    assert message in " ".join(err.split())
