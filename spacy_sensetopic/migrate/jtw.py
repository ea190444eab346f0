"""JTW models and encoders' identities of formats 1 and 2, as today's."""

from typing import Any

from gensim_ext.storage.bundle import Bundle

_STATISTICS = ("seen", "means", "sigmas", "topics")


def upgrade_jtw(old: Bundle) -> Bundle:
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


def upgrade_encoder_identity(model: Bundle) -> Bundle:
    """Format 1 recorded no encoder, and had a transformer read a space before every token."""
    if "encoder_identity" not in model.meta:
        return Bundle("EncoderIdentity", {"words": [], "spaced": True})
    old = model.part("encoder_identity")
    if old.meta.get("declared") is not None:
        return Bundle("EncoderIdentity", old.meta | {"spaced": False})
    return Bundle("EncoderIdentity", {"words": old.meta.get("words"), "spaced": False}, old.arrays)
