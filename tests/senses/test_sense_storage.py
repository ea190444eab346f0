import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest

from gensim_ext import Bundle, ModelFileError
from spacy_sensetopic.senses import Example, SenseInventory

CENTRES = "findings.table.centres"
WINDOW = ["findings.space.window.codes", "findings.space.window.scales"]


def test_every_answer_survives_saving_and_pickling(planted, tmp_path):
    before = planted.inventory
    before.save(tmp_path)
    for after in (
        SenseInventory.load(tmp_path),
        SenseInventory.from_bundle(Bundle.load(tmp_path, "senses", mmap="r")),
        pickle.loads(pickle.dumps(before)),
    ):
        for word in before.words:
            bare = [replace(one, examples=[], spans=[], sources=[]) for one in before.senses(word)]
            assert after.senses(word) == bare
        assert after.ambiguous_words() == before.ambiguous_words()
        np.testing.assert_array_equal(after.assign(planted.corpus), before.assign(planted.corpus))
        np.testing.assert_array_equal(after.keyed_vectors().vectors, before.keyed_vectors().vectors)
        np.testing.assert_equal(vars(after.portrait("seal")), vars(before.portrait("seal")))


def test_any_text_survives_as_an_example(planted):
    text = "苹果 🍎 \ud83d \0 <b>\n"
    inventory = SenseInventory.induce(
        planted.corpus, planted.hct, planted.jtw, example=lambda _: Example(text, 3, 4)
    )
    public, private = inventory.to_bundle().split()
    private = Bundle.from_bytes(private.to_bytes(), "text")
    sense = SenseInventory.from_bundle(public.joined(private)).senses("bank")[1]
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
        ("table.words", 10**6),
        ("table.words", 5),
        ("counts", -1),
        ("table.collocates", 10**6),
        ("table.substitutes", 10**6),
        ("table.centres", np.nan),
        ("student.senses", 9),
        ("dots.senses", 9),
        ("space.matrix", np.inf),
        ("private.examples.spans", -1),
        ("private.kept.offsets", 3),
    ],
)
def test_a_value_out_of_range_is_refused(planted, name, value):
    bundle = copy.deepcopy(planted.inventory.to_bundle())
    bundle.arrays[f"findings.{name}"].flat[0] = value
    with pytest.raises(ModelFileError, match="damaged"):
        SenseInventory.from_bundle(bundle)


@pytest.mark.parametrize(
    "edit",
    [
        lambda meta, _: meta["words"].pop(),
        lambda meta, _: meta["words"].append(3),
        lambda meta, _: meta.pop("space"),
        lambda meta, _: meta["settings"].update(max_senses="many"),
        lambda meta, _: meta["space"]["meta"].update(width=7),
        lambda _, arrays: arrays.update({CENTRES: arrays[CENTRES][:, 1:]}),
        lambda _, arrays: arrays.update({name: arrays[name][1:] for name in WINDOW}),
    ],
)
def test_parts_that_disagree_are_refused(planted, edit):
    bundle = copy.deepcopy(planted.inventory.to_bundle())
    edit(bundle.meta["findings"]["meta"], bundle.arrays)
    with pytest.raises(ModelFileError, match="damaged"):
        SenseInventory.from_bundle(bundle)
