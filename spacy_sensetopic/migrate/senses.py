"""The sense inventory and its lessons.

A nearest-centre rule becomes a student whose rows are the centres. Format 1's points are a window,
with over an encoder a map of JTW's means, and format 2's are a map alone.
"""

from itertools import combinations, pairwise
from typing import Any

import numpy as np

from gensim_ext.storage.bundle import Bundle

_SENSE_SETTINGS = ("method", "granularity", "min_count", "share", "max_senses", "max_samples")
_SENSE_SETTINGS += ("num_examples", "kept_tokens", "random_state")
_NAMING_WORDS = 1_000_000  # From which substitutes named the senses.


class Pickled:
    """Holds the state of any part of a pickled inventory."""

    def __new__(cls, *_: Any) -> "Pickled":
        return super().__new__(cls)


PICKLED_SENSE_CLASSES = ("WindowSpace", "Bridge", "LandmarkMap", "ModelSpace", "TopicSpace")
PICKLED_SENSE_CLASSES += ("SenseTable", "SenseRows", "Sketch", "KeptText")
WindowSpace = Bridge = LandmarkMap = ModelSpace = TopicSpace = Pickled
SenseTable = SenseRows = Sketch = KeptText = Pickled


def _record(**values: Any) -> Bundle:
    """A `Record`'s saved form, from its fields."""
    bundle = Bundle("record")
    for name, value in values.items():
        if isinstance(value, Bundle):
            bundle.add(name, value)
        elif value is not None:
            (bundle.arrays if isinstance(value, np.ndarray) else bundle.meta)[name] = value
    return bundle


def migrate_inventory(old: Bundle) -> Bundle:
    try:
        return _record(findings=_findings(old), edits=0)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise old.damaged(f"its parts do not fit together ({error})") from error


def _findings(old: Bundle) -> Bundle:
    rows, settings = old.part("rows").arrays, old.value("settings", dict)
    settings = {
        k: v for k, v in (settings.get("rule", {}) | settings).items() if k in _SENSE_SETTINGS
    }
    known = old.part("grounding").meta if "grounding" in old.meta else {"words": 0, "masked": False}
    words, listed, centres = (
        rows["words"],
        rows["context_words"],
        rows["centres"].astype(np.float32),
    )
    sizes, starts = np.bincount(words), np.searchsorted(words, words)
    numbers, split = (np.arange(len(words)) - starts).astype(np.int16), sizes[words] > 1
    lengths = np.linalg.norm(centres, axis=1, keepdims=True)
    by_distance = settings["method"] == "silhouette"
    directions = centres / (lengths + np.float32(1e-20))
    clarity = np.zeros(len(sizes), np.float32)
    for word in np.flatnonzero(sizes > 1):
        own = slice(*np.searchsorted(words, [word, word + 1]))
        parts = (
            (directions if by_distance else centres)[own],
            rows["support"][own],
            rows["counts"][own],
        )
        clarity[word] = rows["clarity"][own].max() if "map" in old.meta else _ambiguity(*parts)
    return _record(
        words=old.value("words", list),
        settings=settings,
        first_words=known["words"],
        space=_sense_space(old, centres.shape[1]),
        student=_record(
            words=words[split],
            senses=numbers[split],
            rounds=0 * numbers[split],
            weights=(centres if by_distance else directions)[split],
            biases=-(lengths[split, 0] ** 2) / 2 * by_distance,
        ),
        table=_record(
            **{name: rows[name] for name in ("words", "centres", "support")},
            substitutes=rows.get("substitutes", np.full_like(listed, -1)),
            named_by_substitutes=np.full(
                len(words), known["masked"] or known["words"] >= _NAMING_WORDS
            ),
            collocates=listed,
            meetings=0 * listed,
            scores=np.zeros(listed.shape, np.float32),
        ),
        counts=rows["counts"],
        clarity=clarity,
        **_portraits(old.part("sketches").arrays, words[split], old.value("vector_size", int)),
        private=_sense_text(old, words, numbers),
    )


def _sense_space(old: Bundle, width: int) -> Bundle:
    if "map" in old.meta:
        mapped = old.part("map")
        return _record(field=mapped.meta["field"], width=width, length=1.0, **mapped.arrays)
    if "space" not in old.meta:
        return _record(field="sense_vectors", width=width, length=1.0)
    space = old.part("space")
    window = _record(**space.arrays, attention=space.meta["attention"], adjacent=0)
    bridge = space.part("bridge") if space.meta.get("bridge") else _record(weight=1.0)
    length = bridge.meta["weight"]
    return _record(field="mean", width=width, length=length, window=window, **bridge.arrays)


def _portraits(old: dict[str, np.ndarray], words: np.ndarray, size: int) -> dict[str, Bundle]:
    def column(name: str, *shape: int, dtype: Any = np.float16) -> np.ndarray:
        return old[name] if len(words) else np.zeros((0, *shape), dtype)

    distinct, places = np.unique(words, return_inverse=True)
    weights = column("point_weights")
    profiles = _record(
        words=words,
        topics=column("topics", 0),
        context_topics=column("context_topics", 0),
        vectors=column("vectors", size, dtype=np.float32)[places] + column("offsets", size),
    )
    dots = _record(
        words=distinct.repeat(old["sizes"]),
        points=column("points", 2),
        senses=column("point_senses", dtype=np.int16),
        weights=weights,
        confidences=old.get("point_confidences", np.full_like(weights, -1)),
    )
    return {"profiles": profiles, "dots": dots}


def _sense_text(old: Bundle, words: np.ndarray, numbers: np.ndarray) -> Bundle | None:
    rows, kept = old.part("rows").arrays, None
    counts, spans = rows["example_counts"], rows["example_spans"]
    text = rows["example_text"].tobytes().decode("utf-8", "surrogatepass")
    texts = [text[start:end] for start, end in pairwise([0, *spans[:, 0].cumsum().tolist()])]
    owners = {"words": words.repeat(counts), "senses": numbers.repeat(counts)}
    examples = _record(**owners, spans=spans[:, 1:], texts=texts, sources=[None] * len(texts))
    if "kept" in old.meta:
        arrays = old.part("kept").arrays
        added = {"copies": np.ones_like(arrays["origins"]), "written": np.zeros(0, np.int32)}
        kept = _record(**arrays, **added, forms=[], num_words=len(old.meta["words"]))
    return _record(examples=examples, kept=kept) if texts or kept else None


def _ambiguity(centres: np.ndarray, support: np.ndarray, counts: np.ndarray) -> float:
    """How unlike two senses are, how sure, and how evenly they are used."""
    squares = np.square(centres).sum(axis=1) * support**2
    coherences = np.maximum((squares - support) / (support * (support - 1)).clip(1), 1e-3)
    best, shares = 0.0, counts / max(counts.sum(), 1)
    for pair in map(list, combinations(np.flatnonzero(support).tolist(), 2)):
        unlike = np.clip(1 - np.dot(*centres[pair]) / np.sqrt(coherences[pair].prod()), 0, 1)
        fewest = support[pair].min()
        sure = np.sqrt(min(coherences[pair].min() / 0.3, 1)) * fewest / (fewest + 40)
        best = max(best, unlike * sure * np.sqrt(4 * shares[pair].prod()))
    return best


def migrate_lesson(old: Bundle) -> Bundle:
    spans = old.array("spans", np.int64, (None, 2), 0).tolist()
    return _record(
        uses=_record(**old.arrays),
        size=len(spans),
        variance=1.0,
        substitutes=old.value("substitutes", list),
        taken=[],
        by_angle=True,
        private=_record(spans=spans, context_words=old.value("context_words", list)),
    )


def unpickle_inventory(state: dict[str, Any]) -> Bundle:
    """The bundle that a pickled inventory would have saved."""

    def saved(part: Any, **changed: Any) -> Bundle | None:
        return part and _record(**vars(part) | changed)

    rows, space, kept = state["_table"].rows, state["_space"], state.get("_kept")
    flat = [example for found in rows.examples for example in found]
    text = "".join(example[0] for example in flat).encode("utf-8", "surrogatepass")
    sketches = [vars(sketch) for _, sketch in sorted(state["_sketches"].items())]
    names = [
        name for name in (sketches or [()])[0] if all(one[name] is not None for one in sketches)
    ]
    bundle = _record(
        words=state["words"],
        settings={
            name: value for name, value in vars(state["_settings"]).items() if name != "rule"
        },
        vector_size=state["_vector_size"],
        grounding=saved(state.get("_grounding")),
        rows=saved(
            rows,
            example_text=np.frombuffer(text, np.uint8),
            example_spans=np.array([(len(t), *span) for t, *span in flat], np.int32).reshape(-1, 3),
            example_counts=np.array(list(map(len, rows.examples))),
        ),
        sketches=_record(
            **{name: np.concatenate([one[name] for one in sketches]) for name in names},
            sizes=np.array([len(one["points"]) for one in sketches], int),
            vectors=np.array([one["vector"] for one in sketches]),
        ),
        map=saved(space) if hasattr(space, "field") else None,
        space=saved(space, bridge=saved(space.bridge)) if hasattr(space, "codes") else None,
        kept=kept and saved(kept, **vars(kept.text), num_words=None),
    )
    bundle.version = 2
    return bundle
