"""The folder that a pipeline is written to, and what may be replaced there."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gensim_ext.storage.atomic import atomic_folder
from gensim_ext.storage.bundle import LITTER, ModelFileError, saved_kind

from ..model import SenseTopicModel, saving
from ..model.settings import FACTORY
from ..writers import check_writable
from .pipelines import SavedModel

if TYPE_CHECKING:
    from spacy.language import Language

    from ..codes import Codebook

_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}
_LOCK = "lock"
_RUN = re.compile(r"run-[0-9a-f]{16}")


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
        saving.check_text_folder(saving.text_beside(self.output))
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
        for text in (True, False):  # They also outlive a text that cannot be read.
            with suppress(FileNotFoundError, ValueError):
                return SavedModel(self.output).open(text=text).codebook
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
        texts = {
            saving.text_beside(self.output, name): pipe.current  # type: ignore[attr-defined]
            for name, pipe in nlp.components
            if nlp.get_pipe_meta(name).factory == FACTORY
        }
        self.output.parent.mkdir(parents=True, exist_ok=True)
        with saving.turn_at(self.output):
            with atomic_folder(self.output) as folder:
                nlp.to_disk(folder)
                self.check()  # Hours may have passed since the first check.
                for path, fit in texts.items():
                    saving.write_text(fit, path)
            for path, fit in texts.items():
                saving.remove_other_texts(fit, path)

    def _model_files(self) -> set[str]:
        with suppress(OSError, ValueError):
            if f'\nfactory = "{FACTORY}"' in (self.output / "config.cfg").read_text("utf-8"):
                return _PIPELINE_FILES | set(saving.components_of(self.output))
        return set()
