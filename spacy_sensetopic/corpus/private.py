"""A pipeline that reads texts without keeping their words.

spaCy's vocabulary keeps every string that it meets, and saves them all with the pipeline.
`memory_zone` would forget them, but it also frees what other threads add meanwhile.
"""

from copy import copy
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

# Copying a tokenizer's rules takes longer than a query, so a copy lasts for this many new strings.
_MAX_STRINGS = 200_000
_RULES = ("rules", "prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")

_copies: WeakKeyDictionary[Language, tuple[list[Any], Vocab, Any]] = WeakKeyDictionary()


def private_copy(nlp: Language) -> Language:
    """`nlp` with the same components, but with a vocabulary and a tokenizer of its own."""
    rules = [getattr(nlp.tokenizer, name, None) for name in _RULES]
    state = [nlp.tokenizer, *map(copy, rules[:1]), *rules[1:], nlp.component_names]
    known, vocab, tokenizer = _copies.get(nlp, (None, None, None))
    if (
        vocab is None
        or known != state
        or len(vocab.strings) > len(nlp.vocab.strings) + _MAX_STRINGS
    ):
        vocab = _empty_like(nlp.vocab)
        tokenizer = with_vocab(nlp.tokenizer, vocab)
        _copies[nlp] = state, vocab, tokenizer
    twin = copy(nlp)
    twin.vocab, twin.tokenizer = vocab, tokenizer
    return twin


def with_vocab(tokenizer: Any, vocab: Vocab, **options: Any) -> Any:
    """A copy of the tokenizer whose Docs belong to `vocab`, or itself if it cannot be given one."""
    if isinstance(tokenizer, Tokenizer):
        twin: Any = Tokenizer.__new__(type(tokenizer))
        rules = [getattr(tokenizer, name) for name in (*_RULES, "faster_heuristics")]
        Tokenizer.__init__(twin, vocab, *rules, **options)
        getattr(twin, "__dict__", {}).update(getattr(tokenizer, "__dict__", {}))
    elif "vocab" in getattr(tokenizer, "__dict__", ()):
        twin = object.__new__(type(tokenizer))
        vars(twin).update(vars(tokenizer), vocab=vocab)
    else:
        twin = tokenizer
    return twin


def _empty_like(source: Any) -> Vocab:
    vocab: Any = Vocab(dict(source.lex_attr_getters), lookups=source.lookups)
    for string in list(source.strings):  # The components' labels are among them.
        vocab.strings.add(string)
    vocab.cfg = source.cfg
    vocab.writing_system, vocab.get_noun_chunks = source.writing_system, source.get_noun_chunks
    vocab.vectors, source.vectors.strings = source.vectors, source.strings
    return vocab
