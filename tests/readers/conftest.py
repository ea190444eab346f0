import pytest

from spacy_sensetopic.readers import Reader, ReadOptions


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """Writes a file in the working folder, and opens it with the given options."""
    monkeypatch.chdir(tmp_path)

    def make(name, content, keep=False, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Reader(name, ReadOptions(**options), keep=keep)

    return make
