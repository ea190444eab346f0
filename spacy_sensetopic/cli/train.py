"""`sensetopic train`."""

import hashlib
import json
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..readers import ReadOptions
from .cluster import Actors, RayAddress, build_for_cluster, join_cluster
from .contrast import Unit
from .destination import Destination
from .options import AsJson, Inputs, ModelOptions, SentenceEncoderName
from .output import count, note, print_json, say
from .pipelines import build
from .reading import Documents, MetadataRows, Texts


def train(
    inputs: Inputs,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the pipeline.")
    ],
    topics: Annotated[
        int, typer.Option("--topics", "-k", metavar="N", min=1, help="How many topics to find.")
    ] = 50,
    themes: Annotated[
        str, typer.Option(metavar="N|auto", help="How many groups of documents to find.")
    ] = "auto",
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
    ray: RayAddress = None,
    actors: Actors = None,
    as_json: AsJson = False,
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
    on_ray = join_cluster(ray, actors)
    metadata = MetadataRows(unit)
    documents = Documents(inputs, reading, metadata.add, keep=[unit] if unit else [])
    documents.require_text()
    metadata.column_names = documents.reader.column_names
    destination.protect([*documents.reader.paths, *filter(None, [model.stop_words])])
    if model.store and model.store.resolve().is_relative_to(destination.output):
        raise ValueError(f"--store {model.store} is inside the output. Put it beside it.")
    make = partial(build_for_cluster, actors=actors) if on_ray else build
    nlp, pipe = make(
        model,
        num_topics=topics,
        examples=examples,
        num_themes=int(themes) if themes.isdecimal() else themes,
        sentence_encoder=sentence_encoder,
    )
    with destination.claim(_digest(documents, nlp.config, pipe.name)) as folder:
        if checkpoint and any(path.is_file() for path in folder.rglob("*")):
            note(f"Resuming from the checkpoint in {destination.checkpoints}")
        note(f"Training on {count(len(documents), 'document')}")
        try:
            with documents.naming_the_place():
                pipe.fit(
                    Texts(documents),
                    checkpoint=folder if checkpoint else None,
                    store=model.store,
                    metadata=metadata if metadata.has_values else None,
                )
        except KeyboardInterrupt:
            if checkpoint:
                note("Run the same command again to resume.")
            raise
        if codebook := destination.codebook():
            pipe.define_codes(codebook)
            note(f"Kept the {count(len(pipe.codes), 'code')} of the earlier model.")
        destination.save(nlp)
    result = {
        "output": str(output),
        "documents": len(documents),
        "skipped": documents.skipped,
        "topics": pipe.hct.num_topics,
        "vocabulary": len(pipe.hct.id2word),
        "themes": len(pipe.themes),
    }
    if as_json:
        print_json(result)
    else:
        say(
            f"Wrote {output}: {count(pipe.hct.num_topics, 'topic')} over "
            f"{count(len(pipe.hct.id2word), 'word')}, and {count(len(pipe.themes), 'theme')}. "
            f"To see them: sensetopic topics {shlex.quote(str(output))}, "
            f"and sensetopic themes {shlex.quote(str(output))}"
        )


def _digest(documents: Documents, config: Any, name: str) -> str:
    """What a run's result depends on. The number of workers is not part of it."""
    components = dict(config["components"])
    components[name] = {**components[name], "workers": None}
    settings = json.dumps([config["nlp"], components], sort_keys=True, default=str)
    return hashlib.sha256((documents.digest + settings).encode()).hexdigest()
