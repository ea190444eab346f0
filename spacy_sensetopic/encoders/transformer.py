"""Loading a Hugging Face encoder, and running it over pieces of any length."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .pieces import PieceReader, cut_windows
from .pretrained import import_extra

_USUAL_POSITIONS = 512
# Pieces in one call of the model. On a CPU they are few enough that Ctrl-C is heard.
_CPU_CALL_PIECES = 1024
_GPU_CALL_PIECES = 16384


class Transformer(NamedTuple):
    """`masked` is the `body` with its masked-word head, or None. It reads `limit` pieces."""

    body: Any
    masked: Any
    tokenizer: Any
    reader: PieceReader
    limit: int

    def states(self, documents: Sequence[list[int]], layer: int, window: int) -> list[np.ndarray]:
        """The hidden state of each piece, between those of the special pieces at either end."""
        import torch

        prefix, suffix, device = self.reader.prefix, self.reader.suffix, self.body.device
        room, width = window - len(prefix) - len(suffix), self.body.config.hidden_size
        # Only windows of one length share a call: no padding is computed, or can touch a result.
        by_length: dict[int, list[tuple[list[int], slice, np.ndarray]]] = {}
        outputs = [np.zeros((len(ids) + window - room, width), np.float32) for ids in documents]
        for ids, output in zip(documents, outputs, strict=True):
            for start, first, end in cut_windows(len(ids), room):
                pieces = [*prefix, *ids[start : start + room], *suffix]
                low = first + len(prefix) if first else 0
                high = end + len(prefix) if end < len(ids) else len(output)
                entry = pieces, slice(low - start, high - start), output[low:high]
                by_length.setdefault(len(pieces), []).append(entry)

        budget = _CPU_CALL_PIECES if device.type == "cpu" else _GPU_CALL_PIECES
        for length, entries in by_length.items():
            step = max(1, budget // length)
            for start in range(0, len(entries), step):
                windows, kept, targets = zip(*entries[start : start + step], strict=True)
                batch = torch.tensor(windows, device=device)
                mask = torch.ones_like(batch)
                with torch.inference_mode():
                    found = self.body(batch, attention_mask=mask, output_hidden_states=True)
                states = found.hidden_states[layer].float().cpu().numpy()
                for rows, part, target in zip(states, kept, targets, strict=True):
                    target[:] = rows[part]
        return outputs


def load_transformer(name: str, revision: str | None = None, spaced: bool = False) -> Transformer:
    """Load a model from the Hub or a folder, in float32 on the CPU. Its own code is never run."""
    transformers = import_extra("transformers", "transformers")
    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(name, **options)
    # Byte-pair tokenizers need add_prefix_space to read a list of words; others ignore it.
    spacing = {"add_prefix_space": True} if spaced else {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **spacing, **options)
    if not tokenizer.is_fast:
        raise ValueError(f"{name} has no fast tokenizer, which aligning pieces needs.")
    names = config.architectures or ()
    masked = any(each.endswith(("ForMaskedLM", "ForPreTraining", "LMHeadModel")) for each in names)
    masked &= type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    auto = transformers.AutoModelForMaskedLM if masked else transformers.AutoModel
    model, report = auto.from_pretrained(
        name, use_safetensors=True, output_loading_info=True, **options
    )
    model = model.float().eval().requires_grad_(False)
    body = model.get_encoder() if config.is_encoder_decoder else model.base_model

    # Missing weights are drawn at random. Only the pooler's are never used.
    used = {id(tensor) for tensor in body.parameters()}
    missing = [key for key in report["missing_keys"] if "pooler" not in key]
    lacking = [key for key, each in model.named_parameters() if key in missing and id(each) in used]
    if lacking:
        raise ValueError(
            f"{name} lacks {len(lacking)} of its weights, such as {lacking[0]}, so its vectors "
            "would be random. Save or download the whole model again."
        )
    # RoBERTa's positions start after its padding id.
    table = getattr(getattr(body, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions = getattr(config, "max_position_embeddings", _USUAL_POSITIONS)
    limit = min(tokenizer.model_max_length, positions - (0 if padding is None else padding + 1))
    head = model if masked and not (missing or config.is_encoder_decoder) else None
    return Transformer(body, head, tokenizer, PieceReader(tokenizer, spaced), int(limit))
