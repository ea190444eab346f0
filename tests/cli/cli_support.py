"""A way to run a command in this process, and texts in which one word has two senses."""

import io
import json
import random
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from spacy_sensetopic.cli import main

SUBJECTS = {
    "river": "river water fish boat shore stream mud reed flood otter willow current",
    "money": "money loan credit cash interest account deposit debt teller mortgage savings cheque",
    "music": "guitar drum song melody chord piano singer concert rhythm violin album choir",
}
QUICK = ["--workers", "1", "--set", "vector_size=8", "--set", "jtw.max_steps=4"]
QUICK += ["--set", "jtw.batch_size=128", "--set", "hct.iterations=30"]


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def run(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def rows(count=240):
    """(id, label, date, text). "bank" stands in the river and money texts."""
    rng = random.Random(0)
    for number in range(count):
        label = list(SUBJECTS)[number % 3]
        sentences = []
        for _ in range(2):
            words = rng.choices(SUBJECTS[label].split(), k=9)
            if label != "music":
                words[4] = "bank"
            sentences.append(f"The {' '.join(words[:3])} of the {' '.join(words[3:])}.")
        yield f"r{number}", label, f"2024-{number % 12 + 1:02d}-15", " ".join(sentences)


def write_csv(path):
    lines = [",".join(row) for row in [("id", "label", "date", "text"), *rows()]]
    path.write_text("\n".join(lines), "utf-8")
    return path
