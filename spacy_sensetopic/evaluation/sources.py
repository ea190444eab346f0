"""The benchmark data sets: getting them from the addresses in project.yml, and checking them.

`spacy project assets` exits with 0 after a failed download or a wrong checksum, so nothing here
relies on it.
"""

import gzip
import hashlib
import io
import re
import tarfile
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from ..writers import atomic_file

_TIMEOUT_SECONDS = 60
_UNREADABLE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error)

Files = dict[str, bytes]


class DataSource(NamedTuple):
    """One data set. It lies in the data folder under its name, with the suffix `packed` if any.

    Attributes:
        checksum: of the files' names and contents, since GitHub's archives have no stable one.
        pattern: the files that are used. Those that end in .gz are kept compressed.
        folder: where they lie in the downloaded archive, for a set that comes as one.
    """

    checksum: str
    pattern: str
    folder: str = ""
    packed: str = ""


SOURCES = {
    "20_newsgroups": DataSource(
        "783516e7f94e7f30482d1927", r"\w[\w.-]*/\d+", "20_newsgroups", ".tar.gz"
    ),
    "CoarseWSD-20": DataSource(
        "352235f79a294cec0c3ed1ef", r"\w+/(train|test)\.(data|gold)\.txt", "data/CoarseWSD-20"
    ),
    "word-sim": DataSource(
        "f4be60bcb54472ca9601c614", r"EN-(WS-353-(SIM|ALL)|MEN-TR-3k|SIMLEX-999|MTurk-\d+)\.txt"
    ),
    "scws": DataSource("ecc8569a64fee6cc75b1b2d0", r"SCWSratings\.txt"),
    "lexsub": DataSource(
        "bf49e521098deb26656d04cc", r"lst\.gold\.candidates|lst_all\.(gold|preprocessed)"
    ),
    "sanders-tweets": DataSource("980ec2ab9abde3792f7da9b2", r"full-corpus\.csv"),
    "sst": DataSource("5dba8bc5c916f39f648e1be1", r"sst_(train|dev|test)\.txt"),
    "enwiki-AA": DataSource("2826ee1ca0f4e39b0e404ceb", r"wiki_\d+", "text/AA", ".tar.bz2"),
    "twsi": DataSource("589cd45031173050842b8178", r"Dataset-TWSI-dev\.csv\.gz"),
    "semcor-wsi": DataSource("070e34820081615791442827", r"semcorwsi_dataset_all_dev\.csv"),
    "semeval2013-task13": DataSource(
        "5d584e68e4107f278b61167f",
        r"contexts/xml-format/\w+\.\w\.xml|keys/gold/all\.key",
        "SemEval-2013-Task-13-test-data",
        ".tar.gz",
    ),
    "dwug_en": DataSource(
        "90269f30b88bfcbbf3a93941",
        r"(data/\w+/uses|clusters/opt/\w+|stats/opt/stats_groupings)\.csv",
        "dwug_en",
        ".tar.gz",
    ),
    "nor_dia_change": DataSource(
        "7937b1cb5d68692d461b8846",
        r"subset[12]/(data/\w+/uses|clusters/opt/\w+)\.tsv",
        "",
        ".tar.gz",
    ),
    "wordnet-3.0-index": DataSource(
        "8f662995d8b70cb7e75cf173",
        r"index\.(sense|adj|adv|noun|verb)|(adj|adv|noun|verb)\.exc",
        "wordnet",
        ".tar.gz",
    ),
    "state_union": DataSource(
        "97893228f3b34a376bf224d1", r"\d{4}-[\w-]+\.txt", "state_union", ".tar.gz"
    ),
    "banking77": DataSource("9ad542d2afdd3044342438d0", r"(train|test)\.csv"),
    "short-texts": DataSource(
        "a5819da273d1e143eac2c55c", r"T|agnewsdataraw-8000|stackoverflow_true_text"
    ),
    "alexa-reviews": DataSource("d6968a94398c8cf45e80d10e", r"amazon_alexa\.tsv"),
    "anes": DataSource("bd1c823615aebcf8ddc04df2", r"dataset[356]\.csv\.gz"),
    "absa": DataSource(
        "bce395f6155e5c50bed6b1db", r"(ABSA16_)?Restaurants_Train_(SB1_)?v2\.xml\.gz"
    ),
    "clinc150": DataSource("757a2e9df933fcf5b840b132", r"data_full\.json\.gz"),
    "elmo-fixture": DataSource(
        "282f02b708e1164411628e31", r"(options|sentences)\.json|lm_\w+\.hdf5"
    ),
}


def checksum(name: str, data_dir: Path) -> str | None:
    """Return the checksum of the copy of a set in `data_dir`, or None if there is none."""
    source = SOURCES[name]
    path = data_dir / (name + source.packed)
    if path.is_file():
        return _checksum(_unpack(source, path.read_bytes()))
    names = (file.relative_to(path).as_posix() for file in path.rglob("*"))
    files = {one: (path / one).read_bytes() for one in names if re.fullmatch(source.pattern, one)}
    return _checksum(files) if files else None


def require(name: str, data_dir: Path, *, verify: bool = True) -> None:
    """Raise unless the set is in `data_dir` and, with `verify`, is the published one."""
    path, remedy = data_dir / (name + SOURCES[name].packed), "`sensetopic datasets DIR --download`"
    if not path.exists():
        raise FileNotFoundError(
            f"{data_dir} lacks the data set {name}. Get it with {remedy}, or name another folder."
        )
    if verify and checksum(name, data_dir) != SOURCES[name].checksum:
        raise ValueError(f"{path} is not the published data. Move it away, and run {remedy}.")


def fetch(name: str, data_dir: Path) -> None:
    """Add the files that a set lacks. Nothing reaches `data_dir` unless all of them check."""
    source, files = SOURCES[name], Files()
    path = data_dir / (name + source.packed)
    if path.is_file() or checksum(name, data_dir) == source.checksum:
        return
    for place, url in _addresses(name).items():
        local = data_dir / place  # From `spacy project assets`.
        data = local.read_bytes() if local.is_file() else _download(url)
        if place.parent.name == "archives":
            files |= _unpack(source, data)
        elif re.fullmatch(source.pattern, f"{place.name}.gz"):
            files[f"{place.name}.gz"] = gzip.compress(data)
        else:
            files[place.name] = data
    if _checksum(files) != source.checksum:
        raise ValueError(
            f"The download of {name} is not the published data. Remove any part of it from "
            f"{data_dir} and try again, or copy the set there from elsewhere."
        )
    outputs = {path / file: data for file, data in files.items()}
    if source.packed:
        outputs = {path: _pack(files, Path(source.folder or name).name, path.suffix)}
    for output in [output for output in outputs if not output.exists()]:
        with atomic_file(output) as file:
            file.write(outputs[output])


def _addresses(name: str) -> dict[Path, str]:
    """The address of each of a set's downloads, by its place in the data folder."""
    from weasel.util import load_project_config

    if not Path("project.yml").is_file():
        raise FileNotFoundError("project.yml lists the addresses. Run this in its folder.")
    listed = load_project_config(Path()).get("assets", [])
    ours = (f"assets/{name}/", f"assets/archives/{name}.")
    return {
        Path(one["dest"]).relative_to("assets"): one["url"]
        for one in listed
        if one["dest"].startswith(ours)
    }


def _download(url: str) -> bytes:
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return response.read()
    except (OSError, HTTPException) as error:
        raise OSError(f"Could not download {url} ({error}). Try again, or use a copy.") from error


def _checksum(files: Files) -> str:
    try:
        plain = {
            n: gzip.decompress(data) if n.endswith(".gz") else data for n, data in files.items()
        }
    except _UNREADABLE:
        plain = {}
    lines = sorted(f"{name} {hashlib.sha256(data).hexdigest()}\n" for name, data in plain.items())
    return hashlib.sha256("".join(lines).encode()).hexdigest()[:24]


def _unpack(source: DataSource, data: bytes) -> Files:
    """The set's files, or none if it is damaged. No pattern admits a name that leaves a folder."""
    folders = f"[^/]+/{source.folder}/|{Path(source.folder).name}/" if source.folder else "[^/]+/"
    wanted = re.compile(rf"(?:\./)?(?:{folders})({source.pattern})").fullmatch
    try:
        if data.startswith(b"PK"):
            zipped = zipfile.ZipFile(io.BytesIO(data))
            return {m[1]: zipped.read(name) for name in zipped.namelist() if (m := wanted(name))}
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            members = (
                (wanted(each.name), archive.extractfile(each)) for each in archive if each.isfile()
            )
            return {m[1]: file.read() for m, file in members if m and file}
    except _UNREADABLE:
        return {}


def _pack(files: Files, root: str, suffix: str) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2" if suffix == ".bz2" else "w:gz") as archive:
        for name, data in sorted(files.items()):
            member = tarfile.TarInfo(f"{root}/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()
