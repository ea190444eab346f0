"""Where commands write, and what they may replace there."""

from __future__ import annotations

import bz2
import gzip
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gensim_ext.storage.bundle import LITTER, ModelFileError, saved_kind

from ..model.settings import FACTORY
from ..writers import atomic_folder, check_output_file, check_writable

if TYPE_CHECKING:
    from spacy.language import Language

    from ..codes import Codebook

_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}
_OPENING_BYTES = 1 << 20
_LOCK = "lock"
_RUN = re.compile(r"run-[0-9a-f]{16}")


def check_output(path: Path, own: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that cannot be written, or that would replace anything but an earlier output.

    `own` is a regular expression that the start of this command's outputs matches, such as the name
    of a column that users' own tables lack.
    """
    check_output_file(path, inputs)
    if path.is_file() and path.stat().st_size and not re.search(own, _opening(path)):
        raise FileExistsError(
            f"The output {path} exists, and this command did not write it. Choose another name, or "
            "delete the file first."
        )


def _opening(path: Path) -> str:
    """A table's column names, or the start of any other file; nothing if it cannot be read."""
    with suppress(Exception):  # Each format's library has errors of its own.
        if path.suffix.lower() == ".xlsx":
            from openpyxl import load_workbook

            with closing(load_workbook(path, read_only=True)) as book:
                return ",".join(map(str, next(book.worksheets[0].values)))
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import read_schema

            return ",".join(read_schema(path).names)
        if path.suffix.lower() == ".spacy":
            return zlib.decompress(path.read_bytes()).decode("latin-1")
        opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix.lower(), open)
        with opener(path, "rb") as file:
            return file.read(_OPENING_BYTES).decode(errors="replace")
    return ""


class Destination:
    """A pipeline's folder, with its text and its checkpoints beside it."""

    def __init__(self, output: Path, overwrite: bool, keeps_codes: bool = False) -> None:
        self._keeps_codes = keeps_codes
        self.shown, self.overwrite = output, overwrite
        self.output = output.expanduser().resolve()
        if Path.cwd().is_relative_to(self.output) or os.path.ismount(self.output):
            raise ValueError(
                f"The output {output} is a mount point or holds the working folder, so it cannot "
                f"be replaced. Name a folder inside it, such as {output / 'model'}."
            )
        self.checkpoints = self.output.with_name(f"{self.output.name}.checkpoint")
        self.check()
        check_writable(self.output)

    def check(self) -> None:
        """Refuse to replace anything but an earlier model that nobody has edited."""
        from ..model import SenseTopicModel
        from ..model.saving import check_text_folder, text_beside

        check_text_folder(text_beside(self.output))
        if not self.output.exists():
            return
        if not self.output.is_dir():
            raise FileExistsError(f"The output {self.shown} is a file; expected a folder's name.")
        others = sorted(set(os.listdir(self.output)) - self._model_files() - LITTER)
        if others and not self.overwrite:
            raise FileExistsError(
                f"The output {self.shown} holds files that are not part of a {FACTORY} pipeline: "
                f"{', '.join(others[:5])}{', ...' * (len(others) > 5)}. Choose another folder, "
                "move them, or pass --overwrite to delete them."
            )
        for folder in () if self.overwrite else self.output.iterdir():
            with suppress(ModelFileError):  # Training is the remedy for a damaged model.
                model: Any = saved_kind(folder) == FACTORY and SenseTopicModel.load(folder)
                fitted = model and model.is_fitted
                if fitted and (model.edits or (model.codes and not self._keeps_codes)):
                    raise FileExistsError(
                        f"The model in {self.shown} has edits or codes that would be lost. Choose "
                        "another output, or pass --overwrite to replace it. `sensetopic update` "
                        "adds texts to it and keeps them."
                    )

    def codebook(self) -> Codebook | None:
        """The codes of the model that is there now, which outlive a new fit."""
        from .pipelines import open_model

        for text in (True, False):  # They also outlive a text that cannot be read.
            with suppress(FileNotFoundError, ValueError):
                return open_model(self.output, None, text=text).codebook
        return None

    def protect(self, paths: Iterable[Path]) -> None:
        """Refuse, even with --overwrite, to delete what this run reads."""
        for path in paths if self.output.exists() else ():
            if path.resolve().is_relative_to(self.output):
                raise FileExistsError(
                    f"{path} is inside the output {self.shown}, which would be replaced. "
                    "Choose another output."
                )

    @contextmanager
    def claim(self, run: str) -> Iterator[Path]:
        """Keep other runs away, and give this run's checkpoint folder.

        `run` is a digest of the texts and settings, so only the same command resumes. All
        checkpoints are removed when the block succeeds.
        """
        from filelock import FileLock, Timeout

        self.checkpoints.mkdir(0o700, parents=True, exist_ok=True)
        if not all(
            n in {_LOCK, *LITTER} or _RUN.fullmatch(n) for n in os.listdir(self.checkpoints)
        ):
            raise FileExistsError(
                f"{self.checkpoints} is needed for checkpoints, but holds something else. Move it, "
                "or choose another output."
            )
        lock = FileLock(self.checkpoints / _LOCK)
        try:
            lock.acquire(timeout=2)  # The workers of a killed run take a moment to leave.
        except Timeout:
            raise FileExistsError(
                f"Another `sensetopic train` is writing {self.shown}. Wait for it, or choose "
                "another output."
            ) from None
        own = self.checkpoints / f"run-{run[:16]}"
        try:
            yield own
            for folder in self.checkpoints.glob("run-*"):
                shutil.rmtree(folder, ignore_errors=True)
        except ValueError:
            # Refused before training began: the same command would only be refused again.
            if [path.name for path in own.glob("*")] == ["tokens"]:
                shutil.rmtree(own, ignore_errors=True)
            raise
        finally:
            lock.release()
            if not any(path.is_file() for path in self.checkpoints.glob("run-*/**/*")):
                with suppress(OSError):
                    shutil.rmtree(self.checkpoints)

    def save(self, nlp: Language) -> None:
        """Replace the pipeline and its text. A kill leaves a model and a text that match."""
        from ..model.saving import remove_other_texts, text_beside, turn_at, write_text

        texts = {
            text_beside(self.output, name): pipe.current  # type: ignore[attr-defined]
            for name, pipe in nlp.components
            if nlp.get_pipe_meta(name).factory == FACTORY
        }
        self.output.parent.mkdir(parents=True, exist_ok=True)
        with turn_at(self.output):
            with atomic_folder(self.output) as folder:
                nlp.to_disk(folder)
                self.check()  # Hours may have passed since the first check.
                for path, fit in texts.items():
                    write_text(fit, path)
            for path, fit in texts.items():
                remove_other_texts(fit, path)

    def _model_files(self) -> set[str]:
        try:
            config = (self.output / "config.cfg").read_text("utf-8")
            components = json.loads((self.output / "meta.json").read_bytes())["components"]
            if re.search(rf'(?m)^factory = "{FACTORY}"', config):
                return _PIPELINE_FILES | set(components)
        except (OSError, ValueError, KeyError, TypeError):
            pass
        return set()
