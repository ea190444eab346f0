"""JTW models and encoders' identities of formats 1 and 2, as today's."""

from gensim_ext.storage.bundle import Bundle


def upgrade_encoder_identity(model: Bundle) -> Bundle:
    """Format 1 recorded no encoder, and had a transformer read a space before every token."""
    if "encoder_identity" not in model.meta:
        return Bundle("EncoderIdentity", {"words": [], "spaced": True})
    old = model.part("encoder_identity")
    if old.meta.get("declared") is not None:
        return Bundle("EncoderIdentity", old.meta | {"spaced": False})
    return Bundle("EncoderIdentity", {"words": old.meta.get("words"), "spaced": False}, old.arrays)
