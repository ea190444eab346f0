import spacy
from cli_support import QUICK, run

from spacy_sensetopic.report.comparisons import GroupComparison


def test_train_keeps_units_as_numbers_and_the_report_uses_them(corpus_file, model_dir, tmp_path):
    """The dates recur, and each is in one label, so as units they leave four for each label."""
    folder = tmp_path / "model"
    assert not run("train", corpus_file, "-o", folder, "--topics", 3, "--unit", "date", *QUICK).code
    named, plain = (spacy.load(one).get_pipe("sense_topics").model for one in (folder, model_dir))
    assert named.summary.sample.units.tolist() == list(range(12)) * 20
    with_units, without = (
        GroupComparison(model, "label").items["topics"].p_values for model in (named, plain)
    )
    assert (with_units > 1e6 * without).all()
    wrong = run("train", corpus_file, "-o", tmp_path / "other", "--unit", "speech")
    assert wrong.code and "speech" in wrong.err
