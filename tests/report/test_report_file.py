import json

import pytest
from report_texts import corpus, make_nlp, page_content

from spacy_sensetopic.cli import main
from spacy_sensetopic.report import content as content_module
from spacy_sensetopic.report import plot_shares_by_label, write_report


def written(pipe, folder, **options):
    write_report(pipe, folder / "report.html", **options)
    return page_content((folder / "report.html").read_text("utf-8"))


def test_the_clearest_words_lead_and_all_can_be_found(pipe, report_file):
    words = [row[0] for row in page_content(report_file.read_text("utf-8"))["words"]]
    ambiguous = [word for word, _ in pipe.inventory.ambiguous_words()]
    assert "bank" in ambiguous
    assert words[: len(ambiguous)] == ambiguous
    assert sorted(words) == sorted(pipe.inventory.words)


def test_words_beyond_the_size_limit_lose_only_their_details(pipe, tmp_path, monkeypatch):
    monkeypatch.setattr(content_module, "_PACK", 4)
    size = len(content_module.to_json(content_module.build_content(pipe, True)).encode())
    monkeypatch.setattr(content_module, "_BUDGET", size - 2_000)
    assert (
        len(content_module.to_json(content_module.build_content(pipe, True)).encode())
        < size - 1_900
    )
    content = written(pipe, tmp_path)
    assert 0 < len(content["wordPacks"]) < len(content["words"]) == len(pipe.inventory.words)


@pytest.mark.parametrize("topics", [1, 2])
def test_a_two_sentence_corpus_has_a_report(tmp_path, topics):
    _, pipe = make_nlp(num_topics=topics, min_count=1, max_doc_share=1.0, jtw={"epochs": 0})
    pipe.fit(["cats chase mice", "dogs chase cats"])
    content = written(pipe, tmp_path)
    assert (len(content["topics"]), len(content["words"]), content["ambiguous"]) == (topics, 4, 0)
    assert [content["overview"][name] for name in ("labels", "time", "loss")] == [None] * 3
    with pytest.raises(ValueError, match="--label-column"):
        plot_shares_by_label(pipe)


def test_an_unfitted_component_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match="not fitted"):
        write_report(make_nlp()[1], tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["report", *map(str, arguments)])
    return stop.value.code


def test_the_command_can_leave_the_text_out(nlp, report_file, tmp_path, capsys):
    nlp.to_disk(tmp_path / "model")
    output = tmp_path / "new folder" / "public.html"
    assert run(tmp_path / "model", "--output", output, "--no-examples", "--json") == 0
    assert json.loads(capsys.readouterr().out)["bytes"] == output.stat().st_size
    public, full = (json.dumps(page_content(p.read_text("utf-8"))) for p in (output, report_file))
    for private in ("onerror", "<u>", " of the "):
        assert private in full
        assert private not in public


def test_the_command_does_not_replace_a_users_data(tmp_path, capsys):
    data = tmp_path / "reviews.csv"
    data.write_text(corpus(1)[0][0], "utf-8")
    assert run(tmp_path / "model", "--output", data) == 1
    assert "not an HTML file" in capsys.readouterr().err
    assert data.read_text("utf-8") == corpus(1)[0][0]
