"""Turns what formats 1 and 2 saved into the present format. No other code knows their layouts.

Each function takes an old bundle and returns a new one. An old method is always expressed as a
special case of today's, so that a model answers as it did.
"""

import sys
import zlib
from collections import namedtuple
from itertools import combinations, pairwise
from types import ModuleType
from typing import Any

import numpy as np

from gensim_ext.storage.bundle import FORMAT_VERSION, Bundle

FORMATS_WITH_TEXT = (1, 2)  # They kept it inside the model.
_FIRST_WORD_RULES = {"word_rules": {"lang": "xx", "version": 1}}


def upgrade(bundle: Bundle) -> Bundle:
    """The bundle of a model, a lone JTW model or inventory, or a token store, as of today."""
    if bundle.version == FORMAT_VERSION:
        return bundle
    if bundle.kind == "token-store":
        return Bundle(bundle.kind, _FIRST_WORD_RULES | bundle.meta)
    return {"sense_topics": _model, "jtw": _jtw, "senses": _inventory}[bundle.kind](bundle)


def _model(old: Bundle) -> Bundle:
    # Docs, indexes and edits files know a model by this number.
    counts = old.part("hct").array("counts", np.float32, (None, None))
    meta: dict[str, Any] = {"fitted": True, "encoder": old.meta.get("encoder")}
    if "topic_names" in old.meta:
        meta["topic_names"] = old.meta["topic_names"]
    meta |= {"identity": zlib.crc32(np.ascontiguousarray(counts).data), "ancestors": []}
    new = Bundle(old.kind, meta)
    new.add("hct", old.part("hct"))
    new.add("log", _log(old.part("log") if "log" in old.meta else Bundle("edits")))
    new.add("encoder_identity", _encoder_identity(old))
    parts = {"vocabulary": _vocabulary, "jtw": _jtw, "inventory": _inventory, "summary": _summary}
    for name, convert in (parts | {"themes": _themes}).items():
        if name in old.meta:
            new.add(name, convert(old.part(name)))
    return new


def _vocabulary(old: Bundle) -> Bundle:
    """Format 1 used all of spaCy's stop words, and had none in its phrases."""
    meta = {**_FIRST_WORD_RULES, "partners": [], "stop_words": None, **old.meta}
    return Bundle(old.kind, meta, old.arrays)


def _log(old: Bundle) -> Bundle:
    meta: dict[str, Any] = {"edits": [], "reserved": {}, "earlier_ids": []} | old.meta
    new = Bundle(old.kind, meta | {"sources": [""] * len(meta["edits"])})
    for name in old.meta:
        if name.startswith("lesson-"):
            new.add(name, _lesson(old.part(name)))
    return new


_STATISTICS = ("seen", "means", "sigmas", "topics")


def _jtw(old: Bundle) -> Bundle:
    """Both formats kept all arrays side by side, and read three neighbours on each side.

    Format 1 had no fillers, and the bag was its only recipe.
    """
    settings = {"recipe": "bag", "neighbours": 3} | old.value("settings", dict)
    meta = {key: value for key, value in old.meta.items() if value is not None}
    weights = dict(old.arrays)
    counts = {name: weights.pop(name) for name in ["counts"] if name in weights}
    statistics = {n: weights.pop(f"word_{n}") for n in _STATISTICS if f"word_{n}" in weights}
    new = Bundle(old.kind, {"fillers": []} | meta | {"settings": settings}, counts)
    new.add("statistics", Bundle("WordStatistics", {}, statistics))
    new.add("weights", Bundle("weights", {}, weights))
    return new


def pickled_jtw(state: dict[str, Any]) -> Bundle:
    """What a model would have saved, from the attributes that it was pickled with."""
    weights = state["_weights"]
    meta = {
        "words": [state["id2word"][index] for index in range(len(weights["beta"]))],
        "fillers": list(state.get("fillers", ())),
        "input_width": len(weights["input_mean"]) if "input_mean" in weights else None,
        "settings": vars(state["settings"]),
        "random_state": state["random_state"],
        "history": state["history"],
    }
    statistics = {f"word_{name}": array for name, array in vars(state["_statistics"]).items()}
    return Bundle("jtw", meta, {**weights, **statistics, "counts": state["_counts"]}, version=2)


def _encoder_identity(model: Bundle) -> Bundle:
    """Format 1 recorded no encoder, and had a transformer read a space before every token."""
    if "encoder_identity" not in model.meta:
        return Bundle("EncoderIdentity", {"words": [], "spaced": True})
    old = model.part("encoder_identity")
    if old.meta.get("declared") is not None:
        return Bundle("EncoderIdentity", old.meta | {"spaced": False})
    return Bundle("EncoderIdentity", {"words": old.meta.get("words"), "spaced": False}, old.arrays)


# A nearest-centre rule becomes a student whose rows are the centres. Format 1's points are a
# window, with over an encoder a map of JTW's means, and format 2's are a map alone.
_SENSE_SETTINGS = ["method", "granularity", "min_count", "share", "max_senses", "max_samples"]
_SENSE_SETTINGS += ["num_examples", "kept_tokens", "random_state"]
_NAMING_WORDS = 1_000_000  # From which substitutes named the senses.


class Pickled:
    """Holds the state of any part of a pickled inventory."""

    def __new__(cls, *_: Any) -> "Pickled":
        return super().__new__(cls)


_PickledUses = namedtuple("_PickledUses", "points weights topics context_topics vectors")
_PICKLED_CLASSES = ["WindowSpace", "Bridge", "LandmarkMap", "ModelSpace", "TopicSpace", "Sketch"]
_PICKLED_CLASSES += ["SenseTable", "SenseRows", "KeptText", "Settings", "Rule", "Grounding"]
_PICKLED_CLASSES += ["TaughtSenses", "TaughtWord", "TeachingRule", "Overlay", "Edit", "Lesson"]
_GONE_FROM_SENSES = ["space", "bridge", "window", "landmarks", "features", "table", "portraits"]
_GONE = [f"senses.{name}" for name in (*_GONE_FROM_SENSES, "evidence", "uses")]
_GONE += [f"summary.{name}" for name in ("edit_taught", "edit_teaching", "edit_overlay", "edits")]


def admit_pickled_inventories(*present: ModuleType) -> None:
    """Let an old pickle find its classes, in these modules and in stand-ins for those now gone."""
    names = [f"{__package__}.{name}" for name in _GONE]
    for module in (*present, *(sys.modules.setdefault(name, ModuleType(name)) for name in names)):
        vars(module).update(dict.fromkeys(_PICKLED_CLASSES, Pickled), Uses=_PickledUses)


def _record(**values: Any) -> Bundle:
    """A `Record`'s saved form, from its fields."""
    bundle = Bundle("record")
    for name, value in values.items():
        if isinstance(value, Bundle):
            bundle.add(name, value)
        elif value is not None:
            (bundle.arrays if isinstance(value, np.ndarray) else bundle.meta)[name] = value
    return bundle


def _inventory(old: Bundle) -> Bundle:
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


def _lesson(old: Bundle) -> Bundle:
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
    bundle.kind, bundle.version = "senses", 2
    return bundle


def unpickle_edits(overlay: Any) -> tuple[Bundle, list[Any]]:
    """One word's edits in a pickled inventory, and the sentences of each of its lessons."""
    position, lessons = overlay.numbers.index, {}
    for number, old in enumerate(edit.lesson for edit in overlay.taught):
        values = vars(old) | old.uses._asdict() | {"spans": np.array(old.spans, np.int64)}
        lessons[f"lessons-{number}"] = _lesson(_record(**values))
    edits = _record(
        word=overlay.word,
        numbers=overlay.numbers,
        groups=[list(map(position, group)) for _, group in sorted(overlay._members.items())],
        names={position(number): name for number, name in overlay.names.items()},
        taught=[position(edit.numbers[0]) for edit in overlay.taught],
        lessons=len(lessons),
        **lessons,
    )
    return edits, [edit.sentences for edit in overlay.taught]


def _themes(old: Bundle) -> Bundle:
    """Each word had one vector, negated or not, and every token without one counted as unknown."""
    space, contents = old.part("space"), old.part("contents")
    words = space.array("words", np.float16, (None, None))
    # Today's first two vectors stand for non-answers and for rarely negated words.
    rows = np.arange(2, len(words) + 2, dtype=np.int32).repeat(2).reshape(-1, 2)
    arrays = {"vectors": np.pad(words, ((2, 0), (0, 0))), "rows": rows}
    meta: dict[str, Any] = {"negations": [], "stop_words": [], "missed": [0.25] * 4}
    new_space = Bundle("DocumentSpace", meta, arrays)
    if config := space.optional("encoder", dict):
        meta = {"config": config | {"pooling": "mean"}, "identity": space.value("identity", str)}
        mean = space.array("mean", np.float32, (None,))
        new_space.add("encoder", Bundle("SentenceEncoder", meta, {"mean": mean}))

    examples = contents.value("examples", list)
    shape = [len(examples), len(contents.part("terms").value("texts", list))]
    renamed = {"rows": "counts_rows", "columns": "counts_columns"}
    arrays = {renamed.get(name, name): array for name, array in contents.arrays.items()}
    meta = {name: contents.value(name, object) for name in ("total", "terms")} | {"counts": shape}

    own = {name: array for name, array in old.arrays.items() if "." not in name}
    own["stability"] = np.zeros(0, np.float32)
    new = Bundle("ThemeModel", {name: old.value(name, object) for name in ("floor", "names")}, own)
    new.add("space", new_space)
    new.add("contents", Bundle("SubthemeContents", meta, arrays))
    if any(examples):
        new.add("private", Bundle("ThemeExamples", {"examples": examples}))
    return new


def _summary(old: Bundle) -> Bundle:
    meta = {"documents": old.value("documents", int), "words": int(0.7 * old.value("tokens", int))}
    meta["label_name"] = old.optional("label_name", str, "")
    new = Bundle("Summary", meta)
    new.add("pairs", old.part("pairs"))
    excerpts = [
        {"text": "".join(row[7:8]) or row[0], "topic": topic, "share": row[1], "score": row[2]}
        | {"source": dict(zip(("number", "id", "label", "date"), row[3:7], strict=True))}
        | {"subtheme": max([-1, *row[8:9]])}
        for topic, own in enumerate(old.value("excerpts", list))
        for row in own
    ]
    if excerpts:
        new.add("private", Bundle("SummaryText", {"excerpts": excerpts}))
    rows = old.part("sample") if "sample" in old.meta else _rows_of_means(old)
    new.add("sample", _upgrade_sample(rows, exact=bool(excerpts)))
    return new


def _rows_of_means(old: Bundle) -> Bundle:
    """Format 1 kept the sum of θ for each label and period. Each becomes a row, as in format 2."""
    labels, dates = old.part("labels"), old.part("periods")
    sums = np.vstack([one.array("sums", np.float64, (None, None), 0) for one in (labels, dates)])
    weights, rows, count = sums.sum(axis=1), np.arange(len(sums)), len(labels.value("names", list))
    arrays = {"weights": weights, "pooled": rows >= 0, "subthemes": np.full_like(rows, -2)}
    arrays |= {"labels": np.where(rows < count, rows, -1), "dates": (rows - count).clip(-1)}
    arrays |= {"topics": sums / weights[:, None].clip(1e-12), "uses": np.empty((0, 5), np.int32)}
    arrays |= {"labels_sizes": labels.arrays["documents"], "dates_sizes": dates.arrays["documents"]}
    return Bundle("", {"labels": labels.meta["names"], "dates": dates.meta["names"]}, arrays)


def _upgrade_sample(old: Bundle, exact: bool) -> Bundle:
    """With examples, a document's θ was `exact`. That goes with the text, and halves stay."""
    theta, pooled = old.arrays["topics"].astype(np.float32), old.arrays["pooled"]
    weights, none = old.arrays["weights"].copy(), np.full(len(theta), -1, np.int32)
    new = Bundle("DocumentSample", {"averaged": bool(pooled.any())})
    for name in ("dates", "labels"):
        codes, names = old.arrays[name].astype(np.int32), old.value(name, list)
        numbers = name == "dates" or all(one.replace(".", "").isdecimal() for one in names)
        new.add(name, Bundle("Groups", {"names": names, "ordered": numbers}, {"codes": codes}))
        own, sizes = codes[codes >= 0], old.arrays[f"{name}_sizes"]  # The weights give sizes now.
        weights[codes >= 0] *= sizes[own] / np.bincount(own, weights[codes >= 0]).clip(1e-12)[own]
    public = theta.copy()
    if exact:
        order = np.lexsort((old.arrays["dates"], old.arrays["labels"]))
        order = order[~pooled[order]]
        steps = np.round(2 * np.cumsum(theta[order], axis=0, dtype=np.float64))
        public[order] = np.diff(steps, axis=0, prepend=0) / 2
        unknown: dict[str, Any] = dict.fromkeys(("texts", "units"), [None] * len(theta))
        new.add("private", Bundle("", unknown, {"topics": theta, "uses": old.arrays["uses"]}))
    new.arrays |= {"weights": weights, "units": none, "copies": none, "topics": public}
    new.arrays |= {"sizes": (2 * (weights > 0)).astype(np.int8)}
    new.arrays |= {"main_topics": theta.argmax(axis=1).astype(np.int32)}
    new.arrays |= {"subthemes": old.arrays["subthemes"].astype(np.int32)}
    new.arrays |= {"codes": np.empty((len(theta), 0), np.int8)}
    return new
