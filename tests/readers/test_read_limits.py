"""Past a limit, `inspect` refuses by file and line, in a process with little memory."""

import gzip
import json
import subprocess
import sys
import zipfile
import zlib

import pytest

from spacy_sensetopic.readers import InputError, files, limits

CAP = 400 << 20
SCRIPT = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
from spacy_sensetopic.cli import main
for name in sys.argv[1:]:
    try:
        main(["inspect", name])
    except SystemExit as stop:
        print(stop.code)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_oversized_inputs_are_refused_under_a_memory_cap(tmp_path):
    megabyte = b"word " * 200_000
    packed = gzip.compress(megabyte)  # Gzip members may follow each other.
    cases = {
        "line.txt": (b"short\n" + megabyte * 30, ", line 2: the line has more than 11,000,000"),
        "cell.csv.gz": (
            gzip.compress(b'text\n"') + gzip.compress(megabyte + b"\n") * 40,
            ", line 2: the row passes",
        ),
        "field.jsonl": (b'{"text": "%s"}' % (megabyte * 11), ", line 1: the document has more"),
        "huge.txt.gz": (packed * 2000, " unpacks to more than 250,000,000 bytes"),
        "signs.txt": (b"one\ntwo " + b"?!" * 10_000, ", line 2: 20,000 signs"),
        "run.txt": (b"ab" * 60_000, ", line 1: 120,000 characters"),
        "ends.txt": (b"a" * 20_000 + b"'s" * 200, ", line 1: 20,400 characters"),
        "deep.json": (b"[\n" + b'{"a":' * 5000, ", line 2: not valid JSON (brackets are nested"),
        "deep.jsonl": (b'"a"\n{"text":"b","label":%s}' % (b"[" * 200 + b"]" * 200), ", line 2: "),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", SCRIPT, *cases]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["1"] * len(cases), done.stderr
    for name, (_, message) in cases.items():
        assert f"Error: {name}{message}" in done.stderr


@pytest.mark.parametrize("split", ["file", "paragraph"])
def test_the_limit_holds_for_a_document_of_many_lines(reader, split):
    with pytest.raises(InputError, match=r"a\.txt, line 1: the document has more than"):
        list(reader("a.txt", ("word " * 20_000 + "\n") * 120, split=split))


def test_what_is_just_inside_the_limits_is_read(reader):
    lines = [
        "=" * limits.MAX_RUN_SIGNS,
        "天气很好，" * 30_000,
        "https://example.org/" + "page/" * 9000,
    ]
    assert [record.text for record in reader("a.txt", "\n".join(lines))] == lines
    nested = json.loads("[" * (limits.MAX_NESTING - 1) + "]" * (limits.MAX_NESTING - 1))
    content = json.dumps({"text": "[{" * 200, "label": nested})
    assert [record.text for record in reader("a.jsonl", content)] == ["[{" * 200]


def test_the_limit_on_unpacking_holds_inside_workbooks_and_docbins(reader, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FREE_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "book", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", bytes(1 << 20))
    contents = {
        "a.xlsx": (tmp_path / "book").read_bytes(),
        "a.spacy": zlib.compress(bytes(1 << 20)),
    }
    for name, content in contents.items():
        with pytest.raises(InputError, match=f"{name} unpacks to more than"):
            list(reader(name, content))
