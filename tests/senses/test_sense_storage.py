import copy
import pickle

import numpy as np
import pytest

from gensim_ext import Bundle, ModelFileError
from spacy_sensetopic.senses import Example, SenseInventory


def test_every_answer_survives_saving_and_pickling(planted, tmp_path):
    before = planted.inventory
    before.save(tmp_path)
    for after in (
        SenseInventory.load(tmp_path),
        SenseInventory.from_bundle(Bundle.load(tmp_path, "senses", mmap="r")),
        pickle.loads(pickle.dumps(before)),
    ):
        assert all(after.senses(word) == before.senses(word) for word in before.words)
        assert after.ambiguous_words() == before.ambiguous_words()
        np.testing.assert_array_equal(after.assign(planted.corpus), before.assign(planted.corpus))
        np.testing.assert_array_equal(after.keyed_vectors().vectors, before.keyed_vectors().vectors)
        np.testing.assert_equal(vars(after.portrait("seal")), vars(before.portrait("seal")))


def test_any_text_survives_as_an_example(planted):
    text = "苹果 🍎 \ud83d \0 <b>\n"
    inventory = SenseInventory.induce(
        planted.corpus, planted.hct, planted.jtw, example=lambda _: Example(text, 3, 4)
    )
    data = inventory.to_bundle().to_bytes()
    sense = SenseInventory.from_bundle(Bundle.from_bytes(data, "senses")).senses("bank")[1]
    assert (sense.examples, sense.spans) == ([text], [(3, 4)])


def test_a_missing_or_reshaped_array_is_refused(planted):
    for name, array in planted.inventory.to_bundle(with_models=False).arrays.items():
        for damaged in (None, array[..., None], array.astype(np.float64)):
            bundle = planted.inventory.to_bundle(with_models=False)
            del bundle.arrays[name]
            if damaged is not None:
                bundle.arrays[name] = damaged
            with pytest.raises(ModelFileError):
                SenseInventory.from_bundle(bundle)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rows.words", 10**6),
        ("rows.words", 5),
        ("rows.counts", -1),
        ("rows.context_words", 10**6),
        ("rows.centres", np.nan),
        ("rows.example_spans", 10**6),
        ("rows.example_text", 255),
        ("sketches.sizes", 1),
        ("sketches.point_senses", 9),
        ("rows.substitutes", 10**6),
        ("rows.clarity", 2),
        ("map.matrix", np.inf),
        ("kept.senses", 9),
        ("kept.offsets", 3),
    ],
)
def test_a_value_out_of_range_is_refused(planted, name, value):
    bundle = copy.deepcopy(planted.inventory.to_bundle())
    bundle.arrays[name].flat[0] = value
    with pytest.raises(ModelFileError, match="damaged"):
        SenseInventory.from_bundle(bundle)


@pytest.mark.parametrize(
    "edit",
    [
        lambda bundle: bundle.meta["words"].pop(),
        lambda bundle: bundle.meta["words"].append(3),
        lambda bundle: bundle.meta.pop("map"),
        lambda bundle: bundle.meta["settings"].update(max_senses="many"),
        lambda bundle: bundle.meta.update(vector_size=7),
        lambda bundle: bundle.arrays.update({"rows.centres": bundle.arrays["rows.centres"][:, 1:]}),
    ],
)
def test_parts_that_disagree_are_refused(planted, edit):
    bundle = planted.inventory.to_bundle()
    edit(bundle)
    with pytest.raises(ModelFileError, match="damaged"):
        SenseInventory.from_bundle(bundle)
