"""The one storage format: JSON with a format version, plus plain arrays. Nothing is pickled.

A saved bundle is a folder that holds `model.json` and one `.npy` file for each array, named after
its checksum. A save adds its arrays, then replaces `model.json` in one atomic step, and only then
removes the earlier arrays, so the folder holds a whole model at every moment.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from .atomic import replacing, sync
from .locks import taking_turns

FORMAT_VERSION = 3
MANIFEST = "model.json"
PRIVATE = "private"
"""A part of this name, at any depth, quotes the corpus. Saving a bundle leaves it out."""
TEXT = "text"
"""The kind of bundle that holds another's private parts."""
StrPath: TypeAlias = str | os.PathLike[str]

_FORMAT = "spacy-sensetopic"
# Arrays, and what a killed save leaves of a file.
_OWN_FILE = re.compile(
    r"[\w.-]+-[0-9a-f]{16}\.npy|\.[\w.-]+\.[0-9a-f]{8}\.part|\.saving-[0-9a-f]{32}"
)
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_LOCK = ".lock"
_REMEDY = "Restore it from a copy, or train the model again."


class ModelFileError(ValueError):
    """A saved model is damaged, edited, of another kind, or from a newer release."""


@dataclass
class Bundle:
    """What a model saves: its kind, JSON settings, and named numeric arrays."""

    kind: str
    meta: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    version: int = FORMAT_VERSION  # Of the file that it was read from.

    def damaged(self, problem: str) -> ModelFileError:
        """Return the error for a `problem` with this bundle's content."""
        return ModelFileError(f"The saved {self.kind} model is damaged: {problem}. {_REMEDY}")

    def value(self, name: str, kind: type | tuple[type, ...]) -> Any:
        """Return `meta[name]`, which must be of the type `kind`."""
        value = self.meta.get(name)
        if name not in self.meta or not (
            isinstance(value, kind) or (kind is float and type(value) is int)
        ):
            raise self.damaged(f"the value {name!r} is missing or of the wrong type")
        return value

    def optional(self, name: str, kind: type | tuple[type, ...], default: Any = None) -> Any:
        """Return `meta[name]`, or `default` if the release that saved this had no such value."""
        return self.value(name, kind) if name in self.meta else default

    def array(
        self,
        name: str,
        dtype: Any,
        shape: Sequence[int | None],
        low: float | None = None,
        high: float | None = None,
    ) -> np.ndarray:
        """Return a finite array of this type and shape (None: any size), within [low, high]."""
        if name not in self.arrays:
            raise self.damaged(f"the array {name!r} is missing")
        array = self.arrays[name]
        if (
            array.dtype != dtype
            or array.ndim != len(shape)
            or any(
                size not in (None, found) for size, found in zip(shape, array.shape, strict=True)
            )
        ):
            raise self.damaged(
                f"the array {name!r} is {array.dtype} {array.shape}, "
                f"not {np.dtype(dtype)} {tuple(shape)}"
            )
        if array.size:
            least, most = array.min(), array.max()
            if (
                not (np.isfinite(least) and np.isfinite(most))
                or (low is not None and least < low)
                or (high is not None and most > high)
            ):
                raise self.damaged(f"the array {name!r} runs out of range, from {least} to {most}")
        return array

    def add(self, name: str, other: "Bundle") -> None:
        """Nest another bundle, so that both are saved in one atomic step."""
        self.meta[name] = {"kind": other.kind, "meta": other.meta}
        self.arrays.update({f"{name}.{key}": array for key, array in other.arrays.items()})

    def part(self, name: str, kind: str | None = None) -> "Bundle":
        """Return the bundle that `add` nested under `name`."""
        entry, prefix = self.value(name, dict), f"{name}."
        if kind not in (None, entry.get("kind")) or not isinstance(entry.get("meta"), dict):
            raise self.damaged(f"the part {name!r} is of another kind")
        arrays = {k.removeprefix(prefix): a for k, a in self.arrays.items() if k.startswith(prefix)}
        return Bundle(str(entry.get("kind")), entry["meta"], arrays, self.version)

    def split(self) -> tuple["Bundle", "Bundle"]:
        """Return this bundle without its private parts, and a bundle of those parts alone."""
        parts: dict[str, Any] = {}

        def public(meta: dict[str, Any], path: str) -> dict[str, Any]:
            kept = dict(meta)
            for name, entry in meta.items():
                if isinstance(entry, dict) and entry.keys() == {"kind", "meta"}:
                    if name == PRIVATE:
                        parts[path] = kept.pop(name)
                    else:
                        kept[name] = entry | {"meta": public(entry["meta"], f"{path}{name}.")}
            return kept

        meta = public(self.meta, "")
        prefixes = tuple(f"{path}{PRIVATE}." for path in parts)
        hidden = {name: array for name, array in self.arrays.items() if name.startswith(prefixes)}
        arrays = {name: array for name, array in self.arrays.items() if name not in hidden}
        return Bundle(self.kind, meta, arrays, self.version), Bundle(TEXT, {"parts": parts}, hidden)

    def joined(self, text: "Bundle") -> "Bundle":
        """Return this bundle with the private parts that `split` took from it."""
        whole = Bundle(self.kind, deepcopy(self.meta), self.arrays | text.arrays, self.version)
        for path, entry in text.value("parts", dict).items():
            meta = whole.meta
            for name in path.split(".")[:-1]:
                if not isinstance(meta.get(name), dict):
                    raise text.damaged(f"it quotes for a part {name!r} that the model lacks")
                meta = meta[name]["meta"]
            meta[PRIVATE] = entry
        return whole

    def save(self, folder: StrPath, mode: int | None = None) -> None:
        """Write to `folder`, which must be new, empty, or hold an earlier model of this kind.

        Saves to one folder take turns. `mode` gives the files' permissions, such as 0o600.
        """
        folder = Path(folder)
        check_target(folder, self.kind)
        arrays, manifest = self._contents()
        files = {_file_name(name, manifest["arrays"][name]): arrays[name] for name in arrays}
        folder.mkdir(0o777 if mode is None else mode | 0o100, parents=True, exist_ok=True)
        with taking_turns(folder / _LOCK):
            before = set(os.listdir(folder)) - {_LOCK}
            try:
                for name, array in files.items():
                    with replacing(folder / name, mode=mode) as file:
                        # Given a real file, NumPy reports a full disk only as a short write.
                        np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
                with replacing(folder / MANIFEST, mode=mode) as file:
                    file.write(_dump(manifest))
            except OSError:
                _remove(folder, set(files) - before)
                raise
            sync(folder)
            _remove(folder, {name for name in before - set(files) if _OWN_FILE.fullmatch(name)})

    @classmethod
    def load(cls, folder: StrPath, kind: str, mmap: str | None = None) -> "Bundle":
        """Read and verify a saved bundle. With `mmap="r"` its arrays stay on disk."""
        if mmap not in (None, "r", "c"):
            raise ValueError(f"mmap is {mmap!r}. Set it to 'r', 'c' or None.")
        folder = Path(folder)
        if not folder.exists():
            raise FileNotFoundError(f"There is no saved model at {folder}. Check the path.")
        if not (folder / MANIFEST).is_file():
            raise ModelFileError(
                f"{folder} is not a saved {kind} model: it is not a folder with a {MANIFEST}. "
                "Pass the folder that the model was saved to."
            )

        def read(name: str, checksum: str) -> np.ndarray:
            path = folder / _file_name(name, checksum)
            try:
                # Mapping first keeps a damaged header from allocating what the file lacks.
                mapped = np.lib.format.open_memmap(path, mode="c" if mmap == "c" else "r")
            except PermissionError:
                raise
            except Exception as error:  # NumPy's header parser raises many kinds.
                raise ModelFileError(f"{path} is missing or damaged. {_REMEDY}") from error
            return mapped if mmap else np.array(mapped)

        while True:
            text = (folder / MANIFEST).read_bytes()
            try:
                return cls._verified(text, kind, read, str(folder))
            except ModelFileError:
                if text == (folder / MANIFEST).read_bytes():  # Or a save has just replaced it.
                    raise

    def to_bytes(self) -> bytes:
        """Return the same content as one safetensors file, with the JSON as an array of bytes."""
        import safetensors.numpy  # Only bytes need it: the GPU checks run without.

        arrays, manifest = self._contents()
        arrays[MANIFEST] = np.frombuffer(_dump(manifest), np.uint8)
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, data: bytes, kind: str) -> "Bundle":
        """Read and verify the output of `to_bytes`."""
        import safetensors.numpy

        try:
            arrays = safetensors.numpy.load(bytes(data))
            return cls._verified(
                arrays[MANIFEST].tobytes(), kind, lambda name, _: arrays[name], "the given bytes"
            )
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise cls(kind).damaged("its bytes are cut short or altered") from error

    def _contents(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        public = self.split()[0]
        arrays = {name: np.asarray(array, order="C") for name, array in public.arrays.items()}
        for name, array in arrays.items():
            if array.dtype.kind not in "biuf":
                raise TypeError(f"The array {name!r} is {array.dtype}; only numbers can be saved.")
        manifest = {
            "format": _FORMAT,
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "arrays": {name: _array_checksum(array) for name, array in arrays.items()},
            # The round trip gives the keys and lists the form that a reader will see.
            "meta": json.loads(json.dumps(public.meta, allow_nan=False)),
        }
        return arrays, {**manifest, "sha256": _manifest_checksum(manifest)}

    @classmethod
    def _verified(
        cls, text: bytes, kind: str, read: Callable[[str, str], np.ndarray], source: str
    ) -> "Bundle":
        def refuse(problem: str) -> ModelFileError:
            return ModelFileError(f"The model in {source} is damaged: {problem}. {_REMEDY}")

        manifest = _parse(text)
        if manifest.get("format") != _FORMAT:
            raise refuse(f"{MANIFEST} is cut short, or is not a spacy-sensetopic file")
        version = manifest.get("format_version")
        if type(version) is int and version > FORMAT_VERSION:
            raise ModelFileError(
                f"The model in {source} has format version {version}, and this release reads up "
                f"to version {FORMAT_VERSION}. Upgrade spacy-sensetopic to open the newer model."
            )
        if (
            manifest.pop("sha256", None) != _manifest_checksum(manifest)
            or version not in range(1, FORMAT_VERSION + 1)
            or not all(isinstance(manifest.get(key), dict) for key in ("arrays", "meta"))
        ):
            raise refuse(f"{MANIFEST} was edited and does not match its checksum")
        if manifest.get("kind") != kind:
            raise ModelFileError(
                f"The model in {source} is of the kind {manifest.get('kind')!r}, not {kind!r}. "
                "Load it with the class that saved it."
            )
        arrays = {}
        for name, checksum in manifest["arrays"].items():
            array = arrays[name] = read(name, str(checksum))
            plain = array.dtype.kind in "biuf" and array.flags.c_contiguous
            if not plain or _array_checksum(array) != checksum:
                raise refuse(f"the array {name!r} does not match its checksum")
        return cls(kind, manifest["meta"], arrays, manifest["format_version"])


def check_target(folder: StrPath, kind: str) -> None:
    """Raise FileExistsError unless a model of this kind can be saved there with nothing lost."""
    folder = Path(folder)
    if not folder.exists():
        return
    if folder.is_dir():
        if (folder / MANIFEST).is_file():
            if saved_kind(folder) == kind:
                return
        elif all(
            _OWN_FILE.fullmatch(name) or name in (*LITTER, _LOCK) for name in os.listdir(folder)
        ):
            return
    raise FileExistsError(
        f"{folder} exists and holds something other than a saved {kind} model. "
        "Choose a new or empty folder, or remove this one first."
    )


def read_manifest(folder: Path) -> dict[str, Any]:
    """The unchecked JSON of the bundle in `folder`, or nothing if there is none."""
    manifest = _parse((folder / MANIFEST).read_bytes()) if (folder / MANIFEST).is_file() else {}
    return manifest if manifest.get("format") == _FORMAT else {}


def saved_kind(folder: Path) -> str | None:
    return read_manifest(folder).get("kind")


def _parse(text: bytes) -> dict[str, Any]:
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _dump(manifest: dict[str, Any]) -> bytes:
    return json.dumps(manifest, separators=(",", ":")).encode()


def _manifest_checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def _array_checksum(array: np.ndarray) -> str:
    digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _file_name(name: str, checksum: str) -> str:
    return re.sub(r"[^\w.-]", "_", f"{name}-{checksum[:16]}.npy", flags=re.ASCII)


def _remove(folder: Path, names: set[str]) -> None:
    for name in names:
        with suppress(OSError):  # Windows keeps a file that a loaded model still maps.
            (folder / name).unlink()
