"""Summaries of formats 1 and 2."""

from typing import Any

import numpy as np

from gensim_ext.storage.bundle import Bundle


def upgrade_summary(old: Bundle) -> Bundle:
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
