"""Random tables in random dialects and encodings give their texts back, or a clear error."""

import csv
import io
import json
import random

import pytest

from spacy_sensetopic.readers import InputError

WORDS = {
    "cp1252": "très bon livré à temps la qualité était déjà éprouvée mais coûte cher après",
    "cp1250": "przesyłka dotarła szybko jakość świetna bardzo dziękuję ale może później",
    "cp1251": "доставка быстрая качество отличное спасибо продавцу очень хороший товар",
    "cp932": "これは とても 良い 製品 です 電池 が 長く 持ちます",
    "gb18030": "这个 手机 很好用 电池 也不错 但是 价格 有点 贵",
}
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENGLISH = "the box was late but it works text id date review 12 2024 1,200 don't C:\\temp"
SIGNS = [",", ", ", ";", "\t", "|", '"', "'", "\n", ' "', '" ', ". ", "\\", '","']
HEADERS = [
    ("id", "text"),
    ("text",),
    ("Review", "Stars"),
    ("ID", "Shop", "Comment", "Stars"),
    ("Nr", "What did you think?"),
]


def random_text(rng, words):
    parts = rng.choices(words, k=rng.randint(5, 12))
    gaps = [rng.choice(SIGNS) if rng.random() < 0.15 else " " for _ in parts]
    return "".join(part + gap for part, gap in zip(parts, gaps, strict=True)).strip()


def random_texts(rng):
    encoding = rng.choice([*UNICODE, *WORDS])
    words = WORDS.get(encoding, f"{ENGLISH} café 😀").split()
    return encoding, [random_text(rng, words) for _ in range(rng.randint(3, 12))]


def random_table(rng):
    """The file, its texts, and the flags that describe it."""
    encoding, texts = random_texts(rng)
    header, file = rng.choice(HEADERS), io.StringIO()
    delimiter, quote = rng.choice(",;\t|"), rng.choice('"""\'')
    writer = csv.writer(
        file,
        delimiter=delimiter,
        quotechar=quote,
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    writer.writerow(header)
    for number, text in enumerate(texts):
        cells = {"id": number, "ID": number, "Nr": number, "Stars": number % 5, "Shop": "north"}
        writer.writerow([cells.get(name, text) for name in header])
    flags = {"delimiter": delimiter, "quote": quote, "encoding": encoding}
    return file.getvalue().encode(encoding), texts, flags


def outcome(reader, name, data, **flags):
    try:
        return [record.text for record in reader(name, data, **flags)]
    except InputError as error:
        assert name in str(error) and "--" in str(error)
        return None


@pytest.mark.parametrize("seed", range(2))
def test_a_random_table_is_read_whole_or_refused_with_a_flag(reader, seed):
    rng, standard, whole = random.Random(seed), 0, 0
    for _ in range(60):
        data, texts, flags = random_table(rng)
        assert outcome(reader, "a.csv", data, **flags) == texts, (data, flags)
        found = outcome(reader, "a.csv", data)
        assert found in (texts, None), (data, flags)
        standard += flags["quote"] == '"'
        whole += flags["quote"] == '"' and found == texts
    assert whole >= 0.95 * standard > 30


def test_a_table_with_backslash_escapes_is_never_misread_in_silence(reader, caplog):
    rng = random.Random(0)
    for _ in range(40):
        texts, file, delimiter = random_texts(rng)[1], io.StringIO(), rng.choice(",;\t|")
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL, csv.QUOTE_NONE])
        style = {"delimiter": delimiter, "doublequote": False, "escapechar": "\\"}
        csv.writer(file, quoting=quoting, **style).writerows([("id", "text"), *enumerate(texts)])
        assert outcome(reader, "a.csv", file.getvalue(), escape="backslash") == texts
        caplog.clear()
        found = outcome(reader, "a.csv", file.getvalue())
        assert found in (texts, None) or "--escape" in caplog.text


@pytest.mark.parametrize("seed", range(2))
def test_random_json_is_read_whole(reader, caplog, seed):
    rng, mistaken = random.Random(seed), 0
    for _ in range(60):
        encoding, texts = random_texts(rng)
        records = [{"id": number, "text": text} for number, text in enumerate(texts)]
        name = rng.choice(["a.json", "a.jsonl"])
        layouts = [[records], [texts], records]
        layouts += [[{"data": records}], [{"text": texts}]] if name == "a.json" else []
        style = {"ensure_ascii": rng.random() < 0.3, "indent": rng.choice([None, 2])}
        content = "\n".join(json.dumps(value, **style) for value in rng.choice(layouts))
        data = content.encode(encoding)
        assert outcome(reader, name, data, encoding=encoding) == texts, (name, content, encoding)
        caplog.clear()
        if outcome(reader, name, data) != texts:  # Shuffled words can mislead chardet.
            assert encoding not in UNICODE and "--encoding" in caplog.text
            mistaken += 1
    assert mistaken <= 2


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a"])
def test_a_damaged_file_never_raises_anything_but_an_input_error(reader, name):
    rng, refused = random.Random(name), 0
    for _ in range(50):
        data, texts, _ = random_table(rng)
        data = bytearray(data if name == "a.csv" else json.dumps({"data": texts}).encode())
        for _ in range(3):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(9)] = bytes([rng.choice(b'\0\n\r"[]{},:\\\xe9\xff')])
        try:
            json.dumps([r.text for r in reader(name, bytes(data))], ensure_ascii=False).encode()
        except InputError:
            refused += 1
    assert refused
