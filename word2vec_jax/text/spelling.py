"""Unicode rules that split text into words, and give a word one spelling."""

import functools
import unicodedata
from typing import Any

lazy import regex

# As in dataprocessing.py, which has its own copy so that students can edit it.
WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:[\u200c\u200d]+[\p{L}\p{N}\p{M}]+)*"
# Soft hyphens, word joiners, direction marks and the like. U+200B separates words, and Hindi and
# Persian spell with U+200C and U+200D, so those stay. The dot is the remainder of a lowercased İ.
INVISIBLE = r"(?V1)[\p{Default_Ignorable_Code_Point}--[\u200b-\u200d]]|(?<=[iI])\u0307"
# Ligatures, full-width forms and the like. Symbols stay, or ™ would become part of a word. So do
# the scripts in which NFKC changes standard spelling.
VARIANT = r"(?V1)[[\p{L}\p{Nd}]&&\p{NFKC_QC=N}--[\p{Thai}\p{Lao}\p{Hangul}]]"


@functools.cache
def compile_pattern(pattern: str) -> Any:
    return regex.compile(pattern)


def normalize_forms(text: str) -> str:
    """Remove invisible characters, and replace variant letters such as ﬁ, Ａ and İ."""
    if text.isascii() or not may_have_variants(text):
        return text
    text = compile_pattern(INVISIBLE).sub("", text.replace("İ", "I"))
    return compile_pattern(VARIANT).sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def may_have_variants(word: str) -> bool:
    """A fast test that is true of each word that normalize_forms would change."""
    return not (word.isalnum() and "İ" not in word and unicodedata.is_normalized("NFKC", word))


def compose_accents(text: str) -> str:
    """Write a letter and its accent as one character, where Unicode has one."""
    return unicodedata.normalize("NFC", text)


def normalize_word(word: str) -> str:
    return compose_accents(normalize_forms(word).lower())


def split_words(text: str, tokenized: bool = False) -> list[str]:
    """word2vec.py's words: those of dataprocessing.words_of before any edit."""
    if not tokenized:
        words = compile_pattern(WORD).findall(normalize_forms(text))
        text = compose_accents(" ".join(words).lower())
    return text.split()
