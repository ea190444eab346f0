"""Find a text file's encoding: by its mark, by valid UTF-8, and only then by chardet."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

from .sources import InputFile

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_LATIN = ["cp1252", "cp1250", "cp1254", "cp1257", "mac-roman", "cp850"]
_OTHER = ["cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"]
_OTHER += ["gb18030", "big5", "cp932", "euc-jp", "cp949"]
_ESCAPED = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile(rb"[\x01-\x07\x0e-\x19]")
_EVIDENCE = 100_000


def detect_encoding(source: InputFile, given: str | None) -> str | None:
    """The codec for `source`, with the reason in its notes; None if it is not text."""
    with source.open() as stream:
        head = stream.read(4096)
    for mark, name in _MARKS:  # A mark is certain, and --encoding may be meant for other files.
        if head.startswith(mark):
            source.notes["encoding"] = f"{name.removesuffix('-sig')} (byte-order mark)"
            return name
    if given is not None:
        source.notes["encoding"] = f"{given} (--encoding)"
        unmarked = codecs.lookup(given).name == "utf-16"
        return (_wide_encoding(head) or "utf-16-le") if unmarked else given
    if b"\0" in head and (wide := _wide_encoding(head)):
        source.notes["encoding"] = f"{wide} (its zero bytes alternate)"
        return wide
    # A stray control character is common in real text; a twelfth of random bytes are such.
    controls = len(_CONTROL.findall(head)) + (0 if _decoded(head, "utf-8") else head.count(0))
    if controls > max(2, len(head) // 50) and (b"\0" in head or not head.isascii()):
        return None
    invalid, valid = _survey(source)
    if not invalid:
        source.notes["encoding"] = "utf-8 (the whole file is valid)"
        return "utf-8"
    # A legacy encoding forms a valid multi-byte line only by rare chance, so this is UTF-8 with
    # damage. Decoding all of it another way would garble the good lines.
    if valid * 4 >= len(invalid):
        source.notes["encoding"] = "utf-8 (some lines are not valid)"
        return "utf-8"
    name = _legacy_encoding(b"\n".join(invalid))
    source.notes["encoding"] = f"{name} (not UTF-8; detected from the content)"
    source.warnings.append(
        f"not UTF-8, so read as {name}. If letters look wrong in `sensetopic inspect`, name the "
        "encoding with --encoding."
    )
    return name


def damage(text: str, source: InputFile) -> str | None:
    """Why `text`, read through `Source.open_text`, is not sound; None when it is."""
    if not text.isascii() and (match := _ESCAPED.search(text)):
        name = str(source.encoding).removesuffix("-sig")
        return (
            f"byte 0x{ord(match.group()) - 0xDC00:02X} is not valid {name}. Save the "
            "whole file as UTF-8, or name its encoding with --encoding"
        )
    return None


def _wide_encoding(head: bytes) -> str | None:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if b"\0\0\0" in head or max(even, odd) <= 4 * min(even, odd):
        return None
    # UTF-8 with a stray zero would decode too, as Chinese.
    if even + odd < len(head) // 8 and _decoded(head, "utf-8") and not _CONTROL.search(head):
        return None
    name = "utf-16-le" if odd > even else "utf-16-be"
    text = _decoded(head, name)
    return name if re.search(r"[ \n,]", text) and not re.search("[\0-\x08]", text) else None


def _decoded(head: bytes, name: str) -> str:
    """Empty if `head`, which may end inside a character, is not valid."""
    try:
        return codecs.getincrementaldecoder(name)().decode(head)
    except UnicodeError:
        return ""


def _survey(source: InputFile) -> tuple[list[bytes], int]:
    """Lines that are not UTF-8 (a bounded sample), and how many non-ASCII lines are."""
    invalid: list[bytes] = []
    valid = size = 0
    for block in _blocks(source):
        if block.isascii():
            continue
        for line in block.splitlines():
            if line.isascii():
                continue
            try:
                line.decode("utf-8")
                valid += 1
            except UnicodeDecodeError as error:
                invalid.append(line if len(line) < 2000 else line[error.start :][:2000])
                size += len(invalid[-1])
                if size > _EVIDENCE:
                    return invalid, valid
    return invalid, valid


def _blocks(source: InputFile) -> Iterator[bytes]:
    """About a megabyte at a time, never cut inside a character."""
    with source.open() as stream:
        while block := stream.read(1 << 20):
            tail = bytearray()
            while (byte := stream.read(1)) >= b"\x80":
                tail += byte
            yield block + tail + byte


def _legacy_encoding(sample: bytes) -> str:
    import chardet

    # Other scripts are written in runs of high bytes; Latin accents stand alone or in pairs.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    latin = in_runs * 3 < len(re.findall(rb"[\x80-\xff]", sample))
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_LATIN if latin else _LATIN + _OTHER
    )
    scores = {
        codecs.lookup(guess["encoding"]).name: guess["confidence"]
        for guess in guesses
        if guess["encoding"]
    }
    best = max(scores, key=scores.__getitem__, default="cp1252")
    # A few accents fit many code pages about equally, and Windows-1252 is far the most common.
    clear = scores.get(best, 0.0) > max(0.055, 1.2 * scores.get("cp1252", 0.0))
    return best if clear or re.search(rb"[\x81\x8d\x8f\x90\x9d]", sample) else "cp1252"
