import pytest
from cli_support import QUICK, run, write_csv


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("cli") / "my texts.csv")


@pytest.fixture(scope="session")
def model_dir(corpus_file):
    folder = corpus_file.parent / "my model"
    result = run("train", corpus_file, "--output", folder, "--topics", 3, *QUICK, "--json")
    assert result.json["documents"] == 240
    return folder
