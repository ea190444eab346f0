"""Where the models run. As for spaCy's own components, a GPU is used when spaCy is told to."""

import logging
import sys
from typing import Any

from gensim_ext.runtime.devices import gpu_optional

logger = logging.getLogger(__name__)


class Devices:
    """Turns the component's `device` setting into the one that the models are given."""

    def __init__(self, setting: str) -> None:
        self._setting = setting
        # thinc's choice belongs to a thread, and a server often loads in one and works in others.
        self._made_on = _spacy_gpu()

    def for_training(self) -> str:
        device = self._device()
        if device == "cpu" != self._setting:
            logger.info("Training on the CPU. For a GPU, call spacy.prefer_gpu() first.")
        return device

    def for_annotation(self) -> str:
        """Never "cuda", since the setting is saved and the model must load on any machine."""
        return gpu_optional(self._device())

    def place(self, encoder: Any) -> Any:
        """Return the front end, after offering it our device.

        It needs only torch, so where nobody has chosen a device it still finds a GPU by itself.
        """
        if encoder is not None:
            undecided = self._setting == "auto" and self._device() == "cpu"
            encoder.use_device("auto" if undecided else self.for_annotation())
        return encoder

    def _device(self) -> str:
        if self._setting not in ("auto", "cuda"):
            return self._setting
        number = _spacy_gpu() if self._made_on is None else self._made_on
        if number is None:
            return "cpu" if self._setting == "auto" else "cuda"
        return f"{self._setting}:{number}"


def _spacy_gpu() -> int | None:
    """The GPU that `prefer_gpu()`, `require_gpu()` or `--gpu-id` chose in this thread, if any."""
    if "thinc.api" not in sys.modules:  # Then nobody has chosen one.
        return None
    ops = sys.modules["thinc.api"].get_current_ops()
    if ops.name != "cupy":  # Apple's GPUs also count as spaCy's, but our kernels are CUDA's.
        return None
    try:
        return int(ops.xp.cuda.runtime.getDevice())
    except RuntimeError:  # A forked child keeps thinc's choice, and cannot use CUDA.
        return None
