import pytest
import report_texts

from spacy_sensetopic.report import write_report


@pytest.fixture(scope="session")
def nlp():
    return report_texts.fitted()[0]


@pytest.fixture(scope="session")
def pipe():
    return report_texts.fitted()[1]


@pytest.fixture(scope="session")
def report_file(pipe, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(pipe, path, title=f"$title </title>{report_texts.MARKUP}")
    return path
