"""One input file: its bytes, unpacked, and its lines, decoded."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

from .cells import MARK_UNREADABLE
from .limits import FREE_UNPACKED_BYTES, MAX_JSON_LINE_CHARACTERS, MAX_PACKING, MAX_ROW_CHARACTERS
from .records import InputError

# By content, since browsers rename files.
_PACKERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2,
    rb"\xfd7zXZ": lzma,
}
_MARKED = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# What Windows and spreadsheets save. Rarer code pages would often be mistaken for these.
_ENCODINGS = [*_MARKED, "utf-8", *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949))]
_ENCODINGS += ["mac-roman", "koi8-r", "gb18030", "big5", "euc-jp"]
# ASCII says nothing about an encoding, so chardet is shown the text around the first other byte.
_PLAIN = bytes(range(9, 128))
_LEAD_BYTES, _SAMPLE_BYTES = 1_000, 8_000


@dataclass
class InputFile:
    """`within` is the file's path inside a folder that the user named.

    `notes` says how it is read and why, and `warnings` what was guessed or lost, by subject.
    """

    path: Path
    name: str
    within: Path | None = None
    notes: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)
    kind: str = ""
    encoding: str = "utf-8"

    def place(self, line: int) -> str:
        return f"{'line' if self.kind in ('text', 'csv', 'tsv', 'jsonl') else 'row'} {line}"

    def note(self, subject: str, choice: object, flag: str, given: object) -> None:
        self.notes[subject] = f"{choice} ({flag}{' changes this' * (given is None)})"

    def warn(self, subject: str, message: str) -> None:
        self.warnings.setdefault(subject, message)

    def check_unpacked(self, size: int) -> None:
        if size > max(FREE_UNPACKED_BYTES, MAX_PACKING * self.path.stat().st_size):
            raise InputError(
                f"{self.name} unpacks to more than {FREE_UNPACKED_BYTES:,} bytes and {MAX_PACKING} "
                "times its size, which is the limit. If it is sound, save it without compression."
            )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as raw:
            head = raw.peek(10)
            packer = next((p for magic, p in _PACKERS.items() if re.match(magic, head)), None)
            if packer:
                self.notes["compression"] = {bz2: "bzip2", lzma: "xz"}.get(packer, "gzip")
            try:
                with packer.open(raw) if packer else nullcontext(raw) as stream:
                    yield stream
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                if not packer:
                    raise
                raise InputError(
                    f"{self.name} is a damaged or incomplete {self.notes['compression']} file "
                    f"({error}). Copy or compress it again."
                ) from None

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while block := stream.read(1 << 20):
                self.check_unpacked(stream.tell())
                yield block + stream.readline(1 << 20)

    def find_encoding(self, given: str | None) -> None:
        import chardet

        sample = b""
        for block in self.blocks():  # Going to the end checks the unpacked size.
            if not sample and (rest := block.lstrip(_PLAIN)):
                sample = block[-len(rest) - _LEAD_BYTES :]
        found = chardet.detect(
            sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
        )
        self.encoding = found["encoding"] or self.encoding
        if given and self.encoding not in _MARKED:  # The flag may be for a folder's other files.
            self.encoding = re.sub("(?i)^utf.?16$", "utf-16-le", given)
        self.note("encoding", self.encoding, "--encoding", given)
        if not given and not self.encoding.startswith("utf"):
            self.warn(
                "encoding",
                f"not UTF-8, so read as {self.encoding}. If letters look wrong in `sensetopic "
                "inspect`, name the encoding with --encoding.",
            )

    def read(self, size: int = -1) -> str:
        with self.open() as stream:
            return io.TextIOWrapper(stream, self.encoding, MARK_UNREADABLE).read(size)

    def head(self) -> list[str]:
        """The first lines, cut short after a megabyte."""
        return list(islice(io.StringIO(self.read(1 << 20)), 1000))

    def lines(self) -> Iterator[str]:
        limit = MAX_JSON_LINE_CHARACTERS if self.kind == "jsonl" else MAX_ROW_CHARACTERS
        with self.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, MARK_UNREADABLE)
            for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
                if len(line) > limit:
                    raise InputError(
                        f"{self.name}, line {number}: the line has more than {limit:,} characters, "
                        "which is the limit. Split it into shorter documents."
                    )
                yield line
