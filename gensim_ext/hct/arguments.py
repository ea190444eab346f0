"""`LdaModel`'s arguments as HCT's, and settings that are assigned after a model is made."""

from dataclasses import fields, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from gensim.corpora import Dictionary

from ..corpus.dictionary import make_dictionary, words_of
from ..runtime.checks import check_flag, check_float, check_int, seed_of
from ..runtime.resources import Resources
from .fitted import FittedHCT
from .settings import DEFAULT_ETA, Plan

SWEEPS_A_PASS = 10
"""A pass is what Gensim's callbacks call an epoch, and they run every ten sweeps."""

_SWEEPS = "Gibbs sampling has no step size or batches. Use iterations, the number of sweeps"
# Arguments that mean nothing here: the values that ask for nothing, and what to use.
_NO_MEANING: dict[str, tuple[tuple[Any, ...], str]] = {
    "update_every": ((0, 1), _SWEEPS),
    "batch": ((False, True), _SWEEPS),
    "decay": ((0.5,), _SWEEPS),
    "offset": ((1.0,), _SWEEPS),
    "gamma_threshold": ((0.001,), "Use tolerance to stop training early"),
    "ns_conf": ((None,), "Use distributed=True, which runs on Ray"),
    "dtype": ((np.float32,), "Its arrays are float32. Use their astype method"),
    "chunks_as_numpy": ((False, True), "Leave it out"),
}


def _check_callbacks(name: str, callbacks: Any) -> list[Any]:
    callbacks = list(callbacks or [])
    if not all(hasattr(metric, "get_value") for metric in callbacks):
        raise TypeError(f"{name} must be metrics from gensim.models.callbacks, in a list.")
    return callbacks


def _optional(check: Any) -> Any:
    return lambda name, value: None if value is None else check(name, value)


_PROBABILITY = partial(check_float, low=0, high=1)
# Plain attributes, which take effect whenever they are assigned.
_CHECKS = {
    "minimum_probability": lambda name, value: _PROBABILITY(name, 0.0 if value is None else value),
    "minimum_phi_value": _optional(_PROBABILITY),
    "per_word_topics": check_flag,
    "chunksize": partial(check_int, low=1),
    "eval_every": _optional(partial(check_int, low=0)),
    "callbacks": _check_callbacks,
}
INFERENCE_ARGUMENTS = ("per_word_topics", "minimum_phi_value", "chunksize")
_PLAN = ("iterations", "random_state", "tolerance")
_RESOURCES = tuple(field.name for field in fields(Resources))
_FIXED = ("num_topics", "alpha", "eta", "gamma", "window", "context")


def eta_of(eta: Any, num_topics: int) -> Any:
    """η as one number, from the forms that `LdaModel` takes."""
    if eta is None:
        return DEFAULT_ETA
    if isinstance(eta, Real):
        return eta
    if isinstance(eta, str) and eta == "symmetric":
        return 1 / num_topics
    if np.ndim(eta) and len(values := np.unique(eta)) == 1:
        return values[0]
    raise ValueError(
        f"eta is {eta!r:.40}, but HCT has one fixed prior for all words. Set it to a number, such "
        f"as {DEFAULT_ETA}, and use seed_words to tie words to topics."
    )


def sweeps_of(iterations: Any, passes: Any) -> Any:
    """The sweeps that `iterations` and `passes` ask for: with both, the more."""
    if passes is None:
        return iterations
    sweeps = SWEEPS_A_PASS * check_int("passes", passes, 1)
    return sweeps if iterations is None else max(sweeps, check_int("iterations", iterations, 1))


def check_lda_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of `LdaModel`'s further arguments that are attributes here. Others may be errors."""
    for name, value in arguments.items():
        if name in _NO_MEANING:
            harmless, remedy = _NO_MEANING[name]
            if not any(value == same for same in harmless):
                raise TypeError(f"{name} is {value!r}, but HCTModel has no use for it. {remedy}.")
        elif name not in (*INFERENCE_ARGUMENTS, "eval_every"):
            raise TypeError(f"HCTModel has no argument {name!r}. See help(HCTModel) for its own.")
    return {name: _CHECKS[name](name, arguments[name]) for name in arguments.keys() & _CHECKS}


class AssignableSettings(FittedHCT):
    """Each of the model's arguments as an attribute. An assignment takes effect or raises."""

    minimum_probability: float
    minimum_phi_value: float | None = None
    per_word_topics = False
    chunksize = 256
    eval_every: int | None = None
    _plan: Plan
    _seed_words: Any

    iterations = property(lambda self: self._plan.iterations)
    random_state = property(lambda self: self._plan.random_state)
    tolerance = property(lambda self: self._plan.tolerance)
    passes = property(lambda self: -(-self.iterations // SWEEPS_A_PASS))
    workers = property(lambda self: self._resources.workers)
    device = property(lambda self: self._resources.device)
    distributed = property(lambda self: self._resources.distributed)
    actors = property(lambda self: self._resources.actors)
    checkpoint = property(lambda self: self._resources.checkpoint)
    seed_words = property(lambda self: self._seed_words)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _CHECKS:
            value = _CHECKS[name](name, value)
        elif name in _NO_MEANING:
            check_lda_arguments({name: value})
        elif name == "passes":
            name, value = "_plan", replace(self._plan, iterations=sweeps_of(None, value))
        elif name in _PLAN:
            value = seed_of(value) if name == "random_state" else value
            name, value = "_plan", replace(self._plan, **{name: value})
        elif name in _RESOURCES:
            name, value = "_resources", replace(self._resources, **{name: value})
        elif name == "id2word" and not isinstance(value, Dictionary):
            value = make_dictionary(words_of(value))
        elif name == "seed_words" and self._fitted is None:
            name = "_seed_words"
        elif name == "seed_words" or (name in _FIXED and hasattr(self, name)):
            when = "trained" if name == "seed_words" else "made"
            raise AttributeError(
                f"{name} cannot change once the model is {when}. Train a new model with "
                f"HCTModel(corpus, {name}=...)."
            )
        super().__setattr__(name, value)
