"""Write src/textodds/text/unicode.npz from the running Python's Unicode data.

The table is part of the model format: a saved model means the same tokens only while it stays as it is. The shipped
one holds Unicode 15.1 (Python 3.13). Needs only NumPy.
"""

import runpy
import sys
import unicodedata
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[1] / "src" / "textodds" / "text"
Kind = runpy.run_path(str(FOLDER / "characters.py"))["Kind"]

APOSTROPHES = "'’‘‛ʼ´＇"
PLAIN_FORMS = dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑", "-")
VARIATION_SELECTORS = [(0x180B, 0x180F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF)]
# Scripts written without spaces: Thai and Lao, Myanmar, Khmer, kana, Bopomofo, Han, Yi.
UNSPACED = [
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3021, 0x303C), (0x3040, 0x312F),
    (0x31A0, 0x31FF), (0x3400, 0x9FFF), (0xA000, 0xA4CF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F), (0x1AFF0, 0x1B16F),
    (0x20000, 0x3FFFF),
]  # fmt: skip


def within(character, ranges):
    return any(low <= ord(character) <= high for low, high in ranges)


def is_space(character):
    return character.isspace() or character == "\u200b" or unicodedata.category(character) == "Cc"


def fold(character):
    """Unicode's compatibility caseless form, with typographic quotes made plain and invisible characters gone."""
    if is_space(character):
        return " "
    if unicodedata.category(character) == "Cf" or within(character, VARIATION_SELECTORS) or character == "\u0640":
        return ""
    folded = unicodedata.normalize("NFD", PLAIN_FORMS.get(character, character))
    for _ in range(2):
        folded = unicodedata.normalize("NFKD", folded.casefold())
    return "".join(PLAIN_FORMS.get(part, part) for part in folded)


def kind(character, folded):
    category = unicodedata.category(character)
    if is_space(character):
        return Kind.SPACE
    if folded == "'":
        return Kind.APOSTROPHE
    # The vowel and final of a decomposed Korean syllable stay with its first letter, as marks do.
    if category[0] == "M" or within(character, [(0x1160, 0x11FF)]) or all(map(unicodedata.combining, folded)):
        return Kind.MARK
    if category == "Nd":
        return Kind.DIGIT
    if category[0] == "L" or category == "Nl":
        return Kind.UNSPACED if within(character, UNSPACED) else Kind.LETTER
    return Kind.SYMBOL


kinds, changed, lengths, parts, marks = [], [], [], [], []
for code in range(sys.maxunicode + 1):
    folded = fold(chr(code))
    kinds.append(kind(chr(code), folded))
    if unicodedata.combining(chr(code)):
        marks.append(code)
    if folded != chr(code):
        changed.append(code)
        lengths.append(len(folded))
        parts.extend(map(ord, folded))

np.savez_compressed(
    FOLDER / "unicode.npz",
    kinds=np.array(kinds, np.uint8),
    marks=np.array(marks, np.int32),
    changed=np.array(changed, np.int32),
    lengths=np.array(lengths, np.int32),
    parts=np.array(parts, np.int32),
)
