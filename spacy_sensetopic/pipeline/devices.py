"""Where the models run. As for spaCy's own components, a GPU is used when spaCy is told to."""

import logging

from thinc.api import get_current_ops

logger = logging.getLogger(__name__)


class Devices:
    """Turns the `device` setting into the one that the models are given."""

    def __init__(self, setting: str) -> None:
        self._setting = setting
        # thinc's choice belongs to a thread, and a server often loads in one and works in others.
        self._made_on_gpu = _gpu_is_active()

    def for_training(self) -> str:
        if self._setting == "auto" and not self._gpu_wanted:
            logger.info("Training on the CPU. For a GPU, call spacy.prefer_gpu() first.")
            return "cpu"
        return self._setting

    def for_annotation(self) -> str:
        """Never "cuda", since the setting is saved and the model must load on any machine."""
        return "auto" if self._setting == "cuda" or self._gpu_wanted else "cpu"

    @property
    def _gpu_wanted(self) -> bool:
        return self._setting != "cpu" and (self._made_on_gpu or _gpu_is_active())


def _gpu_is_active() -> bool:
    """Whether `prefer_gpu()`, `require_gpu()` or `--gpu-id` has taken effect in this thread."""
    return get_current_ops().device_type == "gpu"
