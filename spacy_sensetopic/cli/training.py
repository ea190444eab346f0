"""`sensetopic train` and `update`."""

import hashlib
import json
import shlex
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from ..readers import ReadOptions
from .building import ModelOptions
from .cluster import Cluster
from .destination import Destination
from .options import Inputs, SentenceEncoderName, Unit, option, output_option
from .output import count, note, print_json, say
from .pipelines import SavedModel
from .reading import Corpus
from .themes import show_themes

_SHOWN_WORDS = 20


def train(
    inputs: Inputs,
    *,
    output: Annotated[Path, output_option("DIR", "The folder for the pipeline.")],
    topics: Annotated[int, option("N", "How many topics to find.", "--topics", "-k", min=1)] = 50,
    themes: Annotated[str, option("N|auto", "How many groups of documents to find.")] = "auto",
    sentence_encoder: SentenceEncoderName = None,
    unit: Unit = None,
    examples: Annotated[
        bool, typer.Option(help="Keep passages of the input in DIR.text, as examples.")
    ] = True,
    checkpoint: Annotated[
        bool, typer.Option(help="Save progress in DIR.checkpoint, for the same command to resume.")
    ] = True,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace DIR even if it has edits or other files.")
    ] = False,
    cluster: Cluster,
    model: ModelOptions,
    reading: ReadOptions,
) -> None:
    """Learn topics, themes and senses, and write a spaCy pipeline.

    After Ctrl-C or a crash, the same command goes on from where it stopped. An earlier model in
    DIR stays whole until the new one is complete.

    Examples:
      sensetopic train reviews.xlsx --output model
      sensetopic train 'mail/*.csv' --text-column Body --lang de --topics 20 --output model
      sensetopic train articles/ --base en_core_web_sm --lemmas --phrases --output model
      sensetopic train notes.txt --teacher auto --output model
      zcat dump.jsonl.gz | sensetopic train - --no-examples --output model
    """
    destination = Destination(output, overwrite, keeps_codes=True)
    cluster.connect()
    corpus = Corpus(inputs, reading, keep=[unit] if unit else [])
    destination.protect([*corpus.reader.paths, *filter(None, [model.stop_words])])
    if model.store and model.store.resolve().is_relative_to(destination.output):
        raise ValueError(f"--store {model.store} is inside the output. Put it beside it.")
    nlp, pipe = cluster.build(
        model,
        num_topics=topics,
        examples=examples,
        num_themes=int(themes) if themes.isdecimal() else themes,
        sentence_encoder=sentence_encoder,
    )
    with destination.claim(_digest(corpus, nlp.config, pipe.name)) as folder:
        if checkpoint and any(path.is_file() for path in folder.rglob("*")):
            note(f"Resuming from the checkpoint in {destination.checkpoints}")
        note(f"Training on {count(len(corpus), 'document')}")
        try:
            with corpus.naming_the_place():
                pipe.fit(
                    corpus,
                    checkpoint=folder if checkpoint else None,
                    store=model.store,
                    metadata=corpus.metadata(unit),
                )
        except KeyboardInterrupt:
            if checkpoint:
                note("Run the same command again to resume.")
            raise
        if codebook := destination.codebook():
            pipe.define_codes(codebook)
            note(f"Kept the {count(len(pipe.codes), 'code')} of the earlier model.")
        destination.save(nlp)
    words, found, name = len(pipe.hct.id2word), len(pipe.themes), shlex.quote(str(output))
    read = {"output": str(output), "documents": len(corpus), "skipped": corpus.skipped}
    print_json(read | {"topics": pipe.hct.num_topics, "vocabulary": words, "themes": found})
    say(
        f"Wrote {output}: {count(pipe.hct.num_topics, 'topic')} over {count(words, 'word')}, and "
        f"{count(found, 'theme')}. To see them: sensetopic topics {name}, and sensetopic themes "
        f"{name}"
    )


def _digest(corpus: Corpus, config: Any, name: str) -> str:
    """What a run's result depends on. The number of workers is not part of it."""
    components = dict(config["components"])
    components[name] = {**components[name], "workers": None}
    settings = json.dumps([config["nlp"], components], sort_keys=True, default=str)
    return hashlib.sha256((corpus.digest + settings).encode()).hexdigest()


def update(saved: SavedModel, inputs: Inputs, *, reading: ReadOptions) -> None:
    """Teach a model more text, such as next month's, and print what is new in it.

    Topics, themes and senses keep their numbers and edits, and a new subject gets a theme of its
    own. Give only text that the model has not seen, since every document adds to the shares.

    Examples:
      sensetopic update model reviews-august.xlsx
    """
    corpus = Corpus(inputs, reading)
    with saved.changing() as model, corpus.naming_the_place(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The new text has")  # They are listed below.
        before = model.current
        model.partial_fit(corpus, metadata=corpus.metadata())
    words = model.vocabulary.words[len(before.vocabulary) :]
    themes = [one for one in model.themes if one.id >= before.num_themes] if before.themes else []
    print_json({"documents": len(corpus), "new_words": words, "new_themes": themes})
    found = f"{count(len(themes), 'new theme')} and {count(len(words), 'new word')}"
    say(f"Added {count(len(corpus), 'document')} to {saved.folder}: {found}.")
    if words:
        say(f"The commonest new words: {', '.join(words[:_SHOWN_WORDS])}")
    if themes:
        show_themes(themes, words=8, examples=2)
