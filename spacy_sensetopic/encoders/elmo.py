"""ELMo as an encoder, from its published `options.json` and HDF5 weights."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import numpy as np
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from gensim_ext import check_int

from .pretrained import Network, PretrainedEncoder, checksum, import_extra

Sentences = Sequence[Sequence[str]]


@dataclass(eq=False)
class ElmoEncoder(PretrainedEncoder):
    """Gives each token the forward and the backward state of one of ELMo's layers.

    Args:
        options_file, weight_file: the published JSON and HDF5 files.
        layer: 0 is the word without context and -1 the top LSTM; "mean" averages all layers.
    """

    options_file: str | Path
    weight_file: str | Path
    _: KW_ONLY
    layer: int | str = -1

    def __call__(self, docs: Sequence[Doc]) -> list[np.ndarray]:
        """Whitespace is not read, and gets a zero row."""
        model, width, _ = self._network()

        def compute(chunk: list[Sentences]) -> Iterator[np.ndarray]:
            for layers in model(chunk):
                yield layers.mean(axis=0) if self.layer == "mean" else layers[self.layer]

        requests = list(map(_sentences, docs))
        found = self._cached("tokens", requests, lambda each: sum(map(len, each)), compute, "<f4")
        outputs = [np.zeros((len(doc), width), np.float32) for doc in docs]
        for doc, rows, output in zip(docs, found, outputs, strict=True):
            output[[token.i for token in doc if token.text.strip()]] = rows.reshape(-1, width)
        return outputs

    def _load(self, device: str) -> Network:
        from .bilm import BiLM

        h5py = import_extra("h5py", "elmo")
        options_file, weight_file = (
            Path(file).expanduser() for file in (self.options_file, self.weight_file)
        )
        for path in (options_file, weight_file):
            if not path.is_file():
                raise FileNotFoundError(f"There is no ELMo file at {path}. Check the path.")
        try:
            options = json.loads(options_file.read_bytes())
            with h5py.File(weight_file) as file:
                names: list[str] = []
                file.visit(names.append)
                names = [name for name in names if isinstance(file[name], h5py.Dataset)]
                weights = {name: np.asarray(file[name], np.float32) for name in names}
            network = BiLM(options, weights, device)
            layers, _, width = network([[["a"]]])[0].shape
        except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
            raise ValueError(
                f"{options_file} and {weight_file} are not the options and the weights of one ELMo "
                f"model ({type(error).__name__}: {error}). Give its published JSON and HDF5 files."
            ) from error
        layer = self.layer
        if layer != "mean":
            layer = check_int('layer, if not "mean",', layer, -layers, layers - 1) % layers
        settings = [options["char_cnn"], options["lstm"], layer]
        return Network(network, width, checksum(weights.values(), settings))


make_elmo_encoder = ElmoEncoder


def _sentences(doc: Doc) -> list[list[str]]:
    """The Doc's own sentences if it has them, or else those that its punctuation marks."""
    if doc.has_annotation("SENT_START"):
        starts = [token.is_sent_start for token in doc]
    else:
        (starts,) = Sentencizer().predict([doc])
    sentences: list[list[str]] = [[]]
    for token, start in zip(doc, starts, strict=True):
        if start:
            sentences.append([])
        if token.text.strip():
            sentences[-1].append(token.text)
    return [sentence for sentence in sentences if sentence]
