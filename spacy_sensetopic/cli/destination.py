"""Where `train` writes: the output folder, and the checkpoints beside it."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..writers import atomic_folder, check_writable
from .pipelines import FACTORY

if TYPE_CHECKING:
    from spacy.language import Language

_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_LOCK = "lock"
_RUN = re.compile(r"run-[0-9a-f]{16}")


class Destination:
    def __init__(self, output: Path, overwrite: bool) -> None:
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
        """Refuse to replace anything but an earlier model."""
        if not self.output.exists():
            return
        if not self.output.is_dir():
            raise FileExistsError(f"The output {self.shown} is a file; expected a folder's name.")
        others = sorted(set(os.listdir(self.output)) - self._model_files() - _LITTER)
        if others and not self.overwrite:
            raise FileExistsError(
                f"The output {self.shown} holds files that are not part of a {FACTORY} pipeline: "
                f"{', '.join(others[:5])}{', ...' * (len(others) > 5)}. Choose another folder, "
                "move them, or pass --overwrite to delete them."
            )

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

        self.checkpoints.mkdir(parents=True, exist_ok=True)
        if not all(
            n in {_LOCK, *_LITTER} or _RUN.fullmatch(n) for n in os.listdir(self.checkpoints)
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
        with atomic_folder(self.output) as folder:
            nlp.to_disk(folder)
            self.check()  # Hours may have passed since the first check.

    def _model_files(self) -> set[str]:
        try:
            config = (self.output / "config.cfg").read_text("utf-8")
            components = json.loads((self.output / "meta.json").read_bytes())["components"]
            if re.search(rf'(?m)^factory = "{FACTORY}"', config):
                return _PIPELINE_FILES | set(components)
        except (OSError, ValueError, KeyError, TypeError):
            pass
        return set()
