"""Corpora in the forms that people have them in."""

import bz2
import gzip
import lzma
import os
from compression import zstd
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import write_file
from hypothesis import given
from hypothesis import strategies as st

from word2vec_jax.formats import compression
from word2vec_jax.text import line_handling, sources

TEXT = "Le café est là.\nThe cat sat on the mat.\n"
LINES = TEXT.splitlines()
COMPRESSORS = {".gz": gzip, ".BZ2": bz2, ".xz": lzma, ".zst": zstd}


def read_lines(corpus, encoding="utf-8", errors="strict", field=None, paragraphs=False):
    lines = sources.read_lines(
        corpus, paragraphs, encoding=encoding, encoding_errors=errors, field=field
    )
    return [" ".join(line.split()) for line in lines if line.strip()]


@given(st.text("ab é\n\u00a0,", max_size=60), st.integers(1, 9))
def test_pieces_of_any_length_give_the_same_words_and_paragraphs(text, length):
    paragraphs = [[]]
    for line in text.split("\n"):
        paragraphs[-1] += line.split()
        paragraphs += [] if line.split() else [[]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(line_handling, "PIECE_LENGTH", length)
        patch.setattr(compression, "CHUNK_SIZE", length)
        pieces = sources.read_pieces(write_file("text.txt", text), "utf-8", "strict", None)
        assert read_lines("text.txt", paragraphs=True) == [" ".join(p) for p in paragraphs if p]
    assert [word for piece in pieces for word in piece.split()] == text.split()


@pytest.mark.parametrize(
    "content, encoding",
    [
        (TEXT.replace("\n", "\r\n").encode(), "utf-8"),
        (TEXT.replace("\n", "\r").encode(), "utf-8"),
        (TEXT.encode("utf-8-sig"), "utf-8"),
        (TEXT.encode("utf-16"), "utf-16"),
        (TEXT.encode("latin-1"), "latin-1"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(content, encoding):
    assert read_lines(write_file("my téxt.TXT", content), encoding) == LINES


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_is_read_and_a_corrupt_one_is_rejected(suffix, monkeypatch):
    content = COMPRESSORS[suffix].compress(TEXT.encode())
    assert read_lines(write_file("text" + suffix, content * 2)) == LINES * 2
    for corrupt in [TEXT.encode(), *(content[:size] for size in range(1, len(content)))]:
        with pytest.raises(ValueError, match="cannot read text.*corrupt"):
            read_lines(write_file("text" + suffix, corrupt))
    monkeypatch.setattr(compression, "UNCHECKED_SIZE", 100_000)
    with pytest.raises(ValueError, match="expansion exceeds the limit"):
        read_lines(write_file("text" + suffix, COMPRESSORS[suffix].compress(b"a " * 5_000_000)))


@pytest.mark.parametrize("content", [TEXT.encode("utf-16"), b"a\0b\0", gzip.compress(b"a b")])
def test_binary_content_is_rejected(content):
    with pytest.raises(ValueError, match="--encoding.*compressed"):
        read_lines(write_file("text.txt", content))


def test_an_undecodable_byte_is_located_and_can_be_skipped(monkeypatch):
    monkeypatch.setattr(compression, "CHUNK_SIZE", 30)
    write_file("text.txt", TEXT.encode() * 3 + b"th\xc3 end\n")
    with pytest.raises(ValueError, match="text.txt: line 7 .*--encoding .*--encoding-errors"):
        read_lines("text.txt")
    assert read_lines("text.txt", errors="ignore") == LINES * 3 + ["th end"]
    assert read_lines("text.txt", errors="replace")[-1] == "th\ufffd end"


def test_a_directory_is_read_in_sorted_order_without_hidden_files():
    for name in ("d/b/2", "d/b/1", "d/c", "d/a", "d/.git/x", "d/b/.swap"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_file(name, name)
    with suppress(OSError):  # Windows may deny it
        os.symlink("..", "d/b/cycle")
    assert read_lines("d") == read_lines("d", paragraphs=True) == ["d/a", "d/b/1", "d/b/2", "d/c"]


@pytest.mark.parametrize(
    "name, content, field",
    [
        ("a.jsonl", '{"id": 1, "text": "caf\\u00e9, \\"ok\\"\\nyes"}\n\n'
         '{"text": null}\n{"text": "end"}', None),
        ("a.JSON", '\ufeff{"body": "café, \\"ok\\"\\r\\nyes"}\r\n{"body": "end"}\r\n', "body"),
        ("a.csv", 'id,body\r\n1,"café, ""ok""\r\nyes"\r\n,\r\n2,end\r\n', "body"),
        ("a.csv", '\ufeffBody;id\n"café, ""ok""\nyes";1\nend;2', "body"),
        ("a.tsv", 'id\tbody\n1\t"café, ""ok""\nyes"\n2\tend\n', "body"),
        ("a.tsv", 'id\tbody\n"1" x\tcafé, "ok"\n2\tyes\n3\tend\n', "body"),
    ],
)  # fmt: skip
def test_records_give_only_their_field(name, content, field):
    expected = ['café, "ok"', "yes", "end"]
    assert read_lines(write_file(name, content), field=field) == expected
    assert (
        read_lines(write_file(name + ".gz", gzip.compress(content.encode())), field=field)
        == expected
    )


@pytest.mark.parametrize(
    "name, content, field, cause",
    [
        ("a.jsonl", '{"text": "a"}\n{"id": 1, "body": "b"}', None, "line 2.*'id', 'body'"),
        ("a.jsonl", '{"text": 7}', None, "not a string"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', None, "line 2 is not a JSON object"),
        ("a.jsonl", "[" * 100_000, None, "line 1 is not a JSON object"),
        ("a.csv", "id,body\n1,a\n", "text", "'id', 'body'"),
        ("a.csv", "", "text", "no field"),
        ("a.csv", "id,body\n1,a, b\n", "body", "record 1 has 3 fields"),
        ("a.csv", 'id,body\n1,a\n2,"b\n3,c\n', "body", "record 2 is malformed"),
    ],
    ids=range(8),
)
def test_a_faulty_record_is_rejected_with_its_cause(name, content, field, cause):
    with pytest.raises(ValueError, match=cause):
        read_lines(write_file(name, content), field=field)
