"""Finds each token's own rows, whatever has happened to its Doc since it was annotated.

A row belongs to a token only if the text at the row's character offset still has the row's hash.
A token that no block explains, or that two do, has no rows, and reading it is an error.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

from gensim_ext.runtime.lazy import cached

from ..model.blocks import COLUMNS, FORMAT, Block
from .blocks import Key, find_blocks, stored

UNEXPLAINED, AMBIGUOUS = -1, -2


class TokenRows(NamedTuple):
    """Token i comes from rows `first[i]:end[i]` of block number `owner[i]`."""

    owner: np.ndarray
    first: np.ndarray
    end: np.ndarray


class Alignment:
    """`placement` is None when the Doc is as it was annotated: token i has row i of block 0."""

    def __init__(self, doc: Doc, prefix: str, tokens: np.ndarray) -> None:
        self.found = find_blocks(doc, prefix)
        self.blocks = list(self.found.values())
        self.tokens = tokens
        _check_blocks(self.blocks, prefix)
        self.placement: TokenRows | None = None
        # Whether the Doc is one annotated document, whole, though perhaps retokenised.
        self.whole = len(self.blocks) == 1 and next(iter(self.found))[2] == 0
        if not (self.whole and self.blocks[0]["tokens"].tobytes() == tokens.tobytes()):
            self.placement, complete = _place(doc.text, tokens.astype(np.int64), self.found)
            self.whole = self.whole and complete[0] and bool((self.placement.owner == 0).all())

    @cached
    def words(self) -> list[list[str]]:
        """For each block, its rows' vocabulary words."""
        return [block["words"].tobytes().decode().split("\n") for block in self.blocks]

    @cached
    def known(self) -> list[np.ndarray]:
        """For each block, which of its rows are words of the vocabulary."""
        pairs = zip(self.words, self.blocks, strict=True)
        return [np.array(words, object)[: len(block["tokens"])] != "" for words, block in pairs]

    def stored(self, number: int, field: str) -> np.ndarray:
        """One field of a block."""
        return self.known[number] if field == "known" else stored(self.blocks[number], field)

    def source(self, token: Token) -> tuple[int, int, int]:
        """(block number, first row, end row) of one token."""
        index = token.i
        if self.placement is None:
            return 0, index, index + 1
        owner, first, end = (int(column[index]) for column in self.placement)
        if owner < 0:
            reason = (
                "it lines up with more than one of the pieces that this Doc was joined from"
                if owner == AMBIGUOUS
                else "this Doc was joined from, or cut into, text that was not annotated as it is"
            )
            raise ValueError(
                f"Token {index} ({token.text!r}) has no sense_topics values of its own: {reason}. "
                'Annotate this Doc again, with nlp.get_pipe("sense_topics")(doc).'
            )
        return owner, first, end

    def is_current(self, doc: Doc) -> bool:
        user_data: dict = doc.user_data
        for key, block in self.found.items():
            if user_data.get(key) is not block:
                return False
        return len(doc) == len(self.tokens)


_alignments: WeakKeyDictionary[Doc, dict[str, Alignment]] = WeakKeyDictionary()


def untouched_block(doc: Doc, prefix: str) -> Block | None:
    """The Doc's block, if the Doc is as it was annotated. This is the common case, made cheap."""
    found = find_blocks(doc, prefix)
    if len(found) == 1:
        ((key, block),) = found.items()
        if key[2] == 0 and block.get("format") == FORMAT:
            same = block["tokens"][:, 2].tobytes() == doc.to_array(COLUMNS[2]).tobytes()
            return block if same else None
    return None


def align_doc(doc: Doc, prefix: str) -> Alignment:
    """An alignment that holds for every token of `doc`."""
    tokens = doc.to_array([*COLUMNS])
    known = _alignments.get(doc, {}).get(prefix)
    if known and known.is_current(doc) and known.tokens.tobytes() == tokens.tobytes():
        return known
    alignment = Alignment(doc, prefix, tokens)
    _alignments.setdefault(doc, {})[prefix] = alignment
    return alignment


def align_tokens(doc: Doc, prefix: str, start: int, end: int) -> Alignment:
    """An alignment that holds for `doc[start:end]`, at a cost that ignores the rest of the Doc."""
    known = _alignments.get(doc, {}).get(prefix)
    if known and known.is_current(doc) and 8 * (end - start - 1) < len(doc):
        # A Doc's text never changes, so a token with the same characters has the same rows.
        for index, (offset, _, orth) in enumerate(known.tokens[start:end].tolist(), start):
            token = doc[index]
            if token.idx != offset or token.orth != orth:
                break
        else:
            return known
    return align_doc(doc, prefix)


def _check_blocks(blocks: list[Block], prefix: str) -> None:
    if not blocks:
        raise ValueError(
            f"This Doc has no sense_topics values (prefix={prefix!r}). Run it through a pipeline "
            "that has the fitted component, and check the pipeline's order: sense_topics must come "
            "before any component that reads its values. To carry the values over, use "
            "span.as_doc(copy_user_data=True) and DocBin(store_user_data=True); in training, "
            "list the component in training.annotating_components."
        )
    for block in blocks:
        if block.get("format") != FORMAT:
            raise ValueError(
                f"This Doc's sense_topics values have format {block.get('format')}, and this "
                f"release reads format {FORMAT}. Upgrade spacy-sensetopic, or annotate it again."
            )


def _place(text: str, tokens: np.ndarray, blocks: dict[Key, Block]) -> tuple[TokenRows, list[bool]]:
    """Match tokens to rows, and say of each block whether all its text is still there."""
    placement = TokenRows(np.full(len(tokens), UNEXPLAINED), *np.zeros((2, len(tokens)), np.int64))
    starts, ends = tokens[:, 0].copy(), tokens[:, 0] + tokens[:, 1]
    # A running count of the characters other than spaces, which rows must account for.
    characters = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    filled = np.concatenate([[0], np.cumsum(characters != ord(" "))])
    complete = []
    for number, (key, block) in enumerate(blocks.items()):
        row_starts = block["tokens"][:, 0].astype(np.int64) + key[2]
        row_ends = row_starts + block["tokens"][:, 1].astype(np.int64)
        intact = _intact_rows(text, row_starts, row_ends, block["tokens"][:, 2])
        complete.append(bool(intact.all()))
        if not intact.any():
            continue
        near = np.arange(*np.searchsorted(starts, [row_starts[0], row_ends[-1]]))
        first = np.searchsorted(row_ends, starts[near], side="right")
        end = np.searchsorted(row_starts, ends[near])
        # A row's text must be intact, and so must the gap (one space or none) before it.
        gaps = filled.take(row_starts[1:], mode="clip") - filled.take(row_ends[:-1], mode="clip")
        broken_rows = np.concatenate([[0], np.cumsum(~intact)])
        broken_gaps = np.concatenate([[0, 0], np.cumsum(gaps)])
        fits = (
            (first < end)
            & (row_starts[first] <= starts[near])
            & (row_ends[end - 1] >= ends[near])
            & (broken_rows[end] == broken_rows[first])
            & (broken_gaps[end] == broken_gaps[first + 1])
        )
        mine = near[fits]
        placement.owner[mine] = np.where(placement.owner[mine] == UNEXPLAINED, number, AMBIGUOUS)
        placement.first[mine], placement.end[mine] = first[fits], end[fits]
    if (placement.owner == UNEXPLAINED).any():
        # Some of the text is foreign, so a slice's leftover rows might match it by chance.
        placement.owner[np.isin(placement.owner, np.flatnonzero(~np.array(complete)))] = UNEXPLAINED
    return placement, complete


def _intact_rows(text: str, starts: np.ndarray, ends: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    inside = np.flatnonzero((starts >= 0) & (ends <= len(text)))
    spans = zip(starts[inside].tolist(), ends[inside].tolist(), strict=True)
    intact = np.zeros(len(starts), bool)
    found = np.array([get_string_id(text[start:end]) for start, end in spans], np.uint64)
    intact[inside] = found == hashes[inside]
    return intact
