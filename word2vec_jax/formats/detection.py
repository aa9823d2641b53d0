"""Decide what a file is from its first bytes, so that no reader takes it for something else."""

import re

from word2vec_jax.errors import FileFormatError

SIGNATURES = {  # the start of each kind of file that no reader takes, with any specific remedy
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": "a picture, which is binary",
    rb"%PDF-\d": "a PDF, which is binary; export its text",
    rb"PAR1\x15": "a Parquet file; export it as JSON Lines",
    rb"\xd0\xcf\x11\xe0": "an Office document; save it as .txt or .csv",
    rb".{257}ustar(\x0000|  \0)|Rar!\x1a|7z\xbc\xaf": "a tar, RAR or 7z archive; extract it first",
    rb"\x1f\x8b\x08": "gzip data; end its name in .gz or, if it is an archive, extract it",
    rb"BZh\d1AY": "bzip2 data; end its name in .bz2",
    rb"\xfd7zXZ": "xz data; end its name in .xz",
    rb"\x28\xb5\x2f\xfd": "Zstandard data; end its name in .zst",
    rb"\xba\x16\x4f\x2f": "a fastText model; use the .vec file that comes with it",
    rb"\x80[\x02-\x05]": "a pickle, as from gensim's model.save, which is unsafe to open; "
    "export its vectors in gensim with model.wv.save_word2vec_format",
}
ZIP_SIGNATURE = b"PK\3\4"
CONTROL_RUN = re.compile(r"[\0-\x08\x0e-\x19]+")
JSON_START = re.compile(r'\s*(\[\s*)?(\{\}\s*)*\{\s*"[^"\n]*"\s*:')
TABLE_SUFFIXES = (".csv", ".tsv")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
RECORD_SUFFIXES = TABLE_SUFFIXES + JSON_SUFFIXES


def reject_unsupported_format(head: bytes, remedy: str) -> None:
    for signature, name in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise FileFormatError(f"it is {name}" if ";" in name else f"it is {name}; {remedy}")


def detect_text_format(head: bytes, suffix: str, encoding: str) -> str:
    """Return "json", "table" or "plain". A file that is not text is an error."""
    remedy = "pass only text files, as in books/*.txt"
    reject_unsupported_format(head, remedy)
    if head.startswith(ZIP_SIGNATURE):
        raise FileFormatError("it is an Office document or an archive; save its text as .txt")
    text = head[:4096].decode(encoding, "replace").replace("\ufeff", "")
    if "\0" in text and len(CONTROL_RUN.findall(text)) > max(len(text) / 50, 4):  # not stray
        raise FileFormatError(
            f"it is binary, or not {encoding}; {remedy}, or try --encoding utf-16"
        )
    if suffix in JSON_SUFFIXES or JSON_START.match(text):
        return "json"
    return "table" if suffix in TABLE_SUFFIXES else "plain"
