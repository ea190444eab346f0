"""A teacher finds and names senses during the fit, and the saved model does without it."""

import random
import shutil
import subprocess
import sys

import numpy as np
import pytest
import spacy
from sklearn.metrics import adjusted_rand_score

from spacy_sensetopic.encoders.teacher import ENGLISH, Passage, Teacher, load_teacher

transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")

SUBJECTS = [[f"{letter}{ending}" for ending in ("al", "or", "um", "it", "en")] for letter in "bcd"]
WORDS = ["bank", "seal", "the", ".", *(word for subject in SUBJECTS for word in subject)]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "word", *WORDS]
CONFIG = {"num_topics": 3, "vector_size": 8, "workers": 1, "hct": {"iterations": 20}}
CONFIG |= {"jtw": {"max_steps": 2}, "phrases": False}
SIZES = {"hidden_size": 32, "intermediate_size": 8, "num_attention_heads": 2}


def write(word, subjects, count, seed=0):
    rng = random.Random(seed)
    chosen = [subjects[number % len(subjects)] for number in range(count)]
    sides = [[" ".join(rng.choices(SUBJECTS[one], k=4)) for _ in "lr"] for one in chosen]
    return [f"the {left} {word} {right} ." for left, right in sides], chosen


def save(model, folder):
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES), "utf-8")
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A BERT whose state is its sentence's mean embedding, which points to the subject."""
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(PIECES), num_hidden_layers=1, **SIZES)
    model = transformers.BertForMaskedLM(config).requires_grad_(False)
    table, attention = model.bert.embeddings.word_embeddings, model.bert.encoder.layer[0].attention
    for axis, subject in enumerate(SUBJECTS):
        table.weight[[PIECES.index(word) for word in subject], axis] = 1
    for layer in (
        attention.self.value,
        attention.output.dense,
        model.cls.predictions.transform.dense,
    ):
        layer.weight[:] = 2 * torch.eye(32)
    return save(model, tmp_path_factory.mktemp("teacher"))


def fit(texts, teacher, checkpoint=None, **senses):
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("sense_topics", config=CONFIG | {"teacher": teacher, "senses": senses})
    return nlp, pipe.fit(texts, checkpoint=checkpoint)


def senses_of(nlp, texts):
    return [doc[5]._.sense for doc in nlp.pipe(texts)]


TEXTS = write("bank", [0, 1], 24)[0] + write("seal", [2], 24)[0]


@pytest.fixture
def passages(monkeypatch):
    """Records what any teacher is given to read, after the probe that loading makes."""
    seen, read = [], Teacher.read

    def recording(self, given, workers=None):
        seen.extend(one for one in given if list(one.words) != ["a", "word"])
        return read(self, given, workers)

    monkeypatch.setattr(Teacher, "read", recording)
    return seen


def test_the_teacher_splits_and_names_and_the_saved_model_needs_neither_it_nor_its_library(
    folder, tmp_path
):
    own = shutil.copytree(folder, tmp_path / "teacher")
    nlp, pipe = fit(TEXTS, str(own))
    assert [word for word, _ in pipe.inventory.ambiguous_words()] == ["bank"]
    assert {frozenset(sense.substitutes[:5]) for sense in pipe.senses("bank")} == set(
        map(frozenset, SUBJECTS[:2])
    )
    assert all(s.name == "bank ({}, {})".format(*s.substitutes) for s in pipe.senses("bank"))
    unseen, subjects = write("bank", [0, 1], 20, seed=1)
    assert adjusted_rand_score(subjects, senses_of(nlp, unseen)) == 1
    nlp.to_disk(tmp_path / "model")
    shutil.rmtree(own)
    code = (
        "import sys; sys.modules['transformers'] = None; import spacy; "
        "print(spacy.load(sys.argv[1])(sys.argv[2])[5]._.sense)"
    )
    command = [sys.executable, "-c", code, tmp_path / "model", unseen[1]]
    found = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert found.split() == senses_of(nlp, unseen[1:2])
    before, names = senses_of(nlp, unseen), [sense.name for sense in pipe.senses("bank")]
    with pytest.warns(UserWarning, match=r"cannot be used.*without it"):
        pipe.partial_fit(write("bank", [0, 1], 30, seed=2)[0])
    assert senses_of(nlp, unseen) == before
    assert [sense.name for sense in pipe.senses("bank")] == names


def test_an_update_keeps_the_labels_and_has_the_teacher_read_old_and_new_text(folder, passages):
    nlp, pipe = fit([text.capitalize() for text in TEXTS], folder)
    before = senses_of(nlp, TEXTS)
    passages.clear()
    later = write("bank", [2], 10, seed=3)[0]
    pipe.partial_fit(later)
    assert senses_of(nlp, TEXTS) == before and set(senses_of(nlp, later)) == {"bank#2"}
    assert set(pipe.senses("bank")[2].substitutes[:5]) == set(SUBJECTS[2])
    assert {passage.words[0] for passage in passages} == {"The", "the"}


def test_the_sample_is_bounded_and_covers_a_rare_word(folder, passages):
    texts = write("seal", [2], 600)[0] + write("bank", [0, 1], 24)[0]
    _, pipe = fit(texts, folder, teacher_tokens=4400)
    assert sum(len(passage.words) for passage in passages) <= 4400
    assert len(pipe.senses("bank")) == 2


def test_a_second_run_takes_the_readings_from_the_checkpoint(folder, passages, tmp_path):
    first = fit(TEXTS, folder, tmp_path)[1].to_bytes()
    assert passages
    passages.clear()
    assert fit(TEXTS, folder, tmp_path)[1].to_bytes() == first and not passages


def test_an_unusable_teacher_is_refused_before_any_text_is_read(folder, tmp_path):
    def texts():
        raise AssertionError("The text was read.")
        yield

    config = transformers.BertConfig(vocab_size=len(PIECES), num_hidden_layers=1, **SIZES)
    headless = save(transformers.BertModel(config), tmp_path / "headless")
    with pytest.raises(ValueError, match="no head that predicts masked words"):
        fit(texts(), headless)
    with pytest.raises(ValueError, match=r"cannot be used.*'auto'"):
        fit(texts(), str(tmp_path))
    both = CONFIG | {"teacher": folder, "encoder": {"@misc": "sensetopic.SpacyEncoder.v1"}}
    with pytest.raises(ValueError, match="both set"):
        spacy.blank("en").add_pipe("sense_topics", config=both).fit(texts())


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Longformer", {"attention_window": 4}),
        ("MobileBert", {"embedding_size": 8, "intra_bottleneck_size": 16}),
        ("DebertaV2", {}),
        ("Albert", {"embedding_size": 8}),
        ("Electra", {"embedding_size": 8}),
    ],
)
def test_other_architectures_give_about_their_own_states(kind, options, tmp_path):
    torch.manual_seed(0)
    sizes = SIZES | options | {"vocab_size": len(PIECES), "num_hidden_layers": 2, "pad_token_id": 0}
    config = getattr(transformers, f"{kind}Config")(**sizes)
    model = getattr(transformers, f"{kind}ForMaskedLM")(config).eval()
    teacher = load_teacher(save(model, tmp_path), "en", "cpu")
    states = teacher.read([Passage(["the", "bank", "."], [True] * 3, np.array([1]))])
    ids = [[PIECES.index(piece) for piece in ("[CLS]", "the", "bank", ".", "[SEP]")]]
    layers = model(torch.tensor(ids), output_hidden_states=True).hidden_states
    expected = layers[-1][0, 2].detach().numpy()
    assert np.corrcoef(states[0], expected)[0, 1] > 0.99
    assert teacher.word_predictor(WORDS).scores(states).shape == (1, len(WORDS))


def test_distilbert_tells_a_river_s_bank_from_a_lender():
    if (teacher := load_teacher("auto", "en", "cpu", required=False)) is None:
        pytest.skip("DistilBERT cannot be downloaded")
    texts = ["We sat on the bank of the river .", "He asked the bank for a large loan ."]
    passages = [
        Passage(w, [True] * len(w), np.array([w.index("bank")])) for w in map(str.split, texts)
    ]
    scores = teacher.word_predictor(["shore", "company"]).scores(teacher.read(passages))
    assert teacher.name == ENGLISH and scores.argmax(axis=1).tolist() == [0, 1]
