"""Spellings that a reader could not tell apart, made equal.

`tidy` gives a spelling to show, and `fold` the one to compare by. `fold` is Unicode's
NFKC_Casefold, with the language's own letters, and without its mapping of symbols to letters,
which would make the word "tm" of "™".
"""

import unicodedata
from collections import Counter
from functools import cache

import regex

_COMPATIBLE = regex.compile(r"(?:[^\p{S}\p{No}]|[\uff00-\uffef])+")
# The two joiners shape Persian and Indic words, so they stay in the spelling that is shown.
_INVISIBLE = regex.compile(r"(?![\u200c\u200d])\p{Default_Ignorable_Code_Point}|\u0640")
_APOSTROPHES = regex.compile(r"[’‘ʼ]|(?<=\p{L})[`´](?=\p{L})")
# Unicode's confusables (UTS 39): for each script, other scripts' letters and then its own for them.
# Small Greek letters but "ο" are left out: in "TNFα" and "μm" they are seen, and they are meant.
_LOOKALIKES = {
    "Latin": (
        "ͰͿΑΒΕΖΗΘΙΚΛΜΝΟΡΣΤΥΧοϜϷϺϽϿЄЅІЈАБВЕЗКЛМНОРСТУХЬавгезикмнорст"
        "уфхьяєѕіјљћѡѣѲѳѴѵҍғҚҞҢҪҫҮүҰұһҽӀӏӔӕӘәӠӡӨөԁԊԌԍԐԑԛԜԝꙄꙅꙇꙌꙍꚕꚘꚙ𝈰",
        "ⱵJABEZHƟIKɅMNOPƩTYXoFÞMƆꜾꞒSIJAƂBEƷKɅMHOPCTYXƄaʙreɜᴎĸʍʜopcᴛ"
        "yɸxƅᴙɛsijꭠħwƀƟɵVvƀɍⱩꝀⱧÇçYyɎɏheIiÆæƏǝƷȝƟɵdǶGɢƐɛqWwƧƨiꞶꞷɦꝎꝏꟻ",
    ),
    "Cyrillic": (
        "ABCEGHIJKMOPSTVWXYacdehijopqrsvwxyÆÇæçħıĸƀƂƄƅƏƐƖƟƧƨƷƽǝǶȜȝɅɍɎɏɑəɛɜɢɣɦɩɪ"
        "ɯɵɸʍʏʒʙʜͶͿΑΒΓΕΗΘΙΚΛΜΟΠΡΤΥΦΧΨοϺᴄᴈᴋᴍᴎᴏᴑᴙᴛᴠᴡᴤᶌỿⱧⱩꜱꝀꝊꝋꝎꝏꝚꝪꝫꞒꞓꞫꞲꞳꞴꞶꞷꬲꬽꭇꭈꭚꭠ",
        "АВСЕԌНІЈКМОРЅТѴԜХУасԁеһіјорԛгѕѵѡхуӔҪӕҫћікѣБЬьӘԐІѲꙄꙅЗѕәԊЗӡЛғҰұаәєзԍуꚕіі"
        "ѡѳфмуӡвнИЈАВГЕНѲІКЛМОПРТУФХѰоМсзкмиооятѵѡꙅууҢҚѕҞѲѳꚘꚙꙄЗӡЄєЗЈХВꙌꙍеоггуљ",
    ),
    "Greek": (
        "ABCEFHIJKMNOPTXYZacijopruvyÞßþıĸƆƖƞƟƩƿɅɑɔɛɣɩɪɸʋʌʏІЈАВГЕИКЛМНОПРСТУ"
        "ФХагикопрстуфєіјѰѱѲѵҮүӀӏӨԑᴄᴋᴎᴏᴐᴑᴘᴛᴜᴠᶌẟỿↃↄⱵꙇꙍꜾꜿꝊꞌꞓꞘꞟꞲꞳꞴꞵꞷꟻꬽꭇꭈꭎꭒꭓꭕꭚ",
        "ΑΒϹΕϜΗΙͿΚΜΝΟΡΤΧΥΖαϲͺϳορᴦυνγϷβϸͺκϽΙηΘΣϸΛαͻεγͺͺφυᴧγΙͿΑΒΓΕͶΚΛΜΗΟΠΡϹΤΥ"
        "ΦΧαᴦͷκοπρϲτγφεͺϳΨψΘνΥγΙͺΘεϲκͷοͻοᴩτυνγδγϽͻͰͺωϿͽΘ΄εϜυͿΧΒβω𝈰οᴦᴦυυχχγ",
    ),
}
_SCRIPTS = {name: regex.compile(rf"\p{{Script={name}}}") for name in _LOOKALIKES}
_DOTTED_I = {"tr": {"I": "ı", "İ": "i"}, "az": {"I": "ı", "İ": "i"}}
# Letters that keyboards of different ages and regions give for one letter of the language.
_PERSIAN = {"ي": "ی", "ى": "ی", "ك": "ک"}
_VARIANTS = {
    "fa": _PERSIAN,
    "ur": _PERSIAN,
    "ro": {"ş": "ș", "ţ": "ț"},
    "tr": {"ș": "ş"},
    # Greek in capitals is written without accents.
    "el": dict(zip("άέήίόύώΐΰ", "αεηιουωϊϋ", strict=True)),
}
_ELSEWHERE = {"ی": "ي", "ک": "ك"}
_FINAL_SIGMA = regex.compile(r"(?<=\p{L})σ(?!\p{L})")


def tidy(text: str, lang: str) -> str:
    """`text` in lower case, without invisible characters, ligatures or another script's letters."""
    if text.isascii() and "`" not in text and lang not in _DOTTED_I:
        return text.lower()
    text = _APOSTROPHES.sub("'", _INVISIBLE.sub("", text))
    text = _COMPATIBLE.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
    text = _in_one_script(text).replace("\u2010", "-")
    for capital, small in _DOTTED_I.get(lang, {"İ": "i"}).items():
        text = text.replace(capital, small)
    return unicodedata.normalize("NFC", text.lower().replace("i\u0307", "i"))


def fold(text: str, lang: str) -> str:
    """The one spelling of all that differ from `text` only in letter case or in encoding."""
    text = tidy(text, lang)
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text.casefold().translate(_letters(lang)))
    return _FINAL_SIGMA.sub("ς", unicodedata.normalize("NFC", text))


@cache
def _letters(lang: str) -> dict[int, str | None]:
    letters: dict[str, str | None] = {"\u200c": None, "\u200d": None}
    return str.maketrans(letters | _VARIANTS.get(lang, _ELSEWHERE))


def _in_one_script(text: str) -> str:
    """A word such as "pаypal", with a Cyrillic "а", in the script of most of its letters."""
    scripts = Counter(filter(None, map(_script, text)))
    if len(scripts) < 2:
        return text
    ((main, _),) = scripts.most_common(1)
    mended = text.translate(str.maketrans(*_LOOKALIKES[main]))
    return mended if set(map(_script, mended)) <= {main, ""} else text


@cache
def _script(char: str) -> str:
    return next((name for name, letters in _SCRIPTS.items() if letters.match(char)), "")
