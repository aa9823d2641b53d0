"""Corpora in the forms that people have them in."""

import bz2
import csv
import gzip
import io
import itertools
import json
import lzma
import os
import random
import re
import tarfile
import textwrap
from compression import zstd
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLE, compress_zip, write_file
from hypothesis import given
from hypothesis import strategies as st

from word2vec_jax.errors import InputError
from word2vec_jax.formats import compression
from word2vec_jax.text import line_handling, sources

TEXT = "Le café est là.\nThe cat sat on the mat.\n"
LINES = TEXT.splitlines()
COMPRESSORS = {".gz": gzip, ".BZ2": bz2, ".xz": lzma, ".zst": zstd}


def read_lines(corpus, encoding="utf-8", errors="strict", field=None, paragraphs="auto"):
    paths = corpus if isinstance(corpus, list) else [corpus]
    lines = sources.read_lines(
        paths, paragraphs, encoding=encoding, encoding_errors=errors, field=field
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
        pieces = sources.read_pieces([write_file("text.txt", text)], "utf-8", "strict", None)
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


def compress_tar(name):
    with io.BytesIO() as file:
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            archive.add(write_file(name, TEXT))
        return file.getvalue()


@pytest.mark.parametrize("errors", ["strict", "ignore"])
@pytest.mark.parametrize(
    "name, create_content, cause",
    [
        ("a.txt", lambda: TEXT.encode("utf-16"), "--encoding utf-16"),
        ("a.txt", lambda: TEXT.encode("utf-16-le"), "--encoding utf-16"),
        ("a.txt", lambda: gzip.compress(b"a b"), "gzip data; end its name in .gz"),
        ("a.tar.gz", lambda: compress_tar("b.txt"), "tar.*extract"),
        ("a.docx", lambda: compress_zip("<xml/>", "word/document.xml"), "Office document"),
        ("a.zip", lambda: compress_zip(TEXT, "a.txt", "b.csv"), "2 files .a.txt, b.csv.; extract"),
        ("a.jpg", lambda: b"\xff\xd8\xff\xe0", "a.jpg: it is a picture.*binary.*only text files"),
        ("a.dat", lambda: random.Random(0).randbytes(999), "binary.*only text files"),
    ],
)
def test_a_file_that_is_not_text_is_named_and_never_read(name, create_content, cause, errors):
    os.mkdir("books")
    write_file("books/0.txt", TEXT)
    write_file(f"books/{name}", create_content())
    with pytest.raises(InputError, match=cause):
        read_lines("books", errors=errors)


def test_a_stray_nul_is_located_and_can_be_skipped():
    write_file("text.txt", TEXT + "th\0e end" + "\0" * 500)
    with pytest.raises(InputError, match="line 3 has a NUL.*--encoding-errors ignore"):
        read_lines("text.txt")
    assert read_lines("text.txt", errors="ignore") == [*LINES, "the end"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@given(st.integers(0, 10**6), st.sampled_from([7, 64, 1 << 17]))
def test_a_flipped_bit_in_a_later_stream_never_shortens_the_text(suffix, position, chunk_size):
    options = {"options": {zstd.CompressionParameter.checksum_flag: 1}} if suffix == ".zst" else {}
    stream = COMPRESSORS[suffix].compress(TEXT.encode(), **options)
    corrupt = bytearray(stream)
    corrupt[position // 8 % len(stream)] ^= 1 << position % 8
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compression, "CHUNK_SIZE", chunk_size)
        assert read_lines(write_file("text" + suffix, stream * 3)) == LINES * 3
        with suppress(InputError):
            assert read_lines(write_file("text" + suffix, stream + corrupt + stream)) == LINES * 3


def test_padding_between_streams_is_skipped_and_trailing_data_is_an_error():
    stream = lzma.compress(TEXT.encode())
    assert read_lines(write_file("a.xz", stream + bytes(400_000) + stream + bytes(4))) == LINES * 2
    with pytest.raises(InputError, match="corrupt"):
        read_lines(write_file("a.xz", stream + b"more text"))


def test_a_zip_of_one_text_and_zstd_with_a_long_window_are_read():
    assert read_lines(write_file("a.zip", compress_zip(TEXT, "text8", "__MACOSX/._text8"))) == LINES
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    content = compressor.compress(TEXT.encode()) + compressor.flush()
    assert read_lines(write_file("a.zst", content)) == LINES


WORDS = SAMPLE.read_text(encoding="utf-8").split()
PARAGRAPHS = [" ".join(WORDS[i : i + 90]) + "." for i in range(0, len(WORDS), 90)]
ITEMS = np.random.default_rng(0).integers(1000, 9999, (200, 9))


@pytest.mark.parametrize("width", [40, 72, 100])
def test_only_the_hard_wrapped_files_of_a_corpus_are_joined(width):
    write_file("book.txt", "\n\n".join(textwrap.fill(text, width) for text in PARAGRAPHS))
    with pytest.warns(UserWarning, match="--no-paragraphs"):
        assert read_lines(["book.txt", write_file("a.txt", TEXT)]) == PARAGRAPHS + LINES


@pytest.mark.parametrize(
    "lines",
    [
        re.split(r"(?<=[.!?]) ", " ".join(WORDS)),
        [" ".join(WORDS[i : i + 12]).lower().rstrip(".") + " ." for i in range(0, 500, 12)],
        [re.sub(r"[^a-z ]", "", " ".join(WORDS[i : i + 12])) for i in range(0, 500, 12)],
        [" ".join(f"sku-{item}" for item in row) for row in ITEMS],
        [", ".join(f"{item % 30} oz. can" for item in row[:5]) for row in ITEMS],
        [(" ".join(WORDS[i : i + 9 + i % 17]).lower() + ".")[:80] for i in range(99)],
        ["我们 今天 在 家里 做饭 " * 4 + "。" if i % 3 else "你 好 吗 ?" for i in range(99)],
    ],
    ids=["sentences", "tokenized", "unpunctuated", "ids", "products", "excerpts", "Chinese"],
)
def test_a_sentence_or_a_basket_on_each_line_is_never_joined(lines):
    text = "\n\n".join("\n".join(group) for group in itertools.batched(lines, 9, strict=False))
    assert len(read_lines(write_file("a.txt", text))) == len(lines)


def test_an_undecodable_byte_is_located_and_can_be_skipped(monkeypatch):
    monkeypatch.setattr(compression, "CHUNK_SIZE", 30)
    write_file("text.txt", TEXT.encode() * 3 + b"th\xc3 end\n")
    with pytest.raises(ValueError, match="text.txt: line 7 .*cp1252.*--encoding-errors"):
        read_lines("text.txt")
    assert read_lines("text.txt", errors="ignore") == LINES * 3 + ["th end"]
    assert read_lines("text.txt", errors="replace")[-1] == "th\ufffd end"


def test_a_directory_is_read_in_sorted_order_without_hidden_files_or_metadata():
    for name in (
        "d/b/2",
        "d/b/1",
        "d/c",
        "d/a",
        "d/.git/x",
        "d/b/.swap",
        "d/Thumbs.db",
        "d/desktop.ini",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_file(name, name)
    with suppress(OSError):  # Windows may deny it
        os.symlink("..", "d/b/cycle")
    assert read_lines("d") == read_lines("d", paragraphs=True) == ["d/a", "d/b/1", "d/b/2", "d/c"]


@pytest.mark.parametrize(
    "name, content, field",
    [
        ("a.jsonl", '{"id": 1, "text": "caf\\u00e9, \\"ok\\"\\nyes"}\n\n'
         '{"text": ""}\n{"text": "end"}', None),
        ("a.JSON", '\ufeff{"body": "café, \\"ok\\"\\r\\nyes"}\r\n{"body": "end"}\r\n', "body"),
        ("a.csv", 'id,body\r\n1,"café, ""ok""\r\nyes"\r\n,\r\n2,end\r\n', "body"),
        ("a.csv", '\ufeffBody;id\n"café, ""ok""\nyes";1\nend;2', "body"),
        ("a.tsv", 'id\tbody\n1\t"café, ""ok""\nyes"\n2\tend\n', "body"),
        ("wiki_00", '{"id": 1, "text": "café, \\"ok\\"\\nyes"}\n{"text": "end"}\n', None),
        ("a.json", '[\n {"text": "café, \\"ok\\"\\nyes"},\n {"text": "end"}\n]\n', None),
        ("a.csv", 'id,Text\n1,"café, ""ok""\nyes"\n2,end\n', None),
        ("a.txt", 'id\tbody\n1\t"café, ""ok""\n\nyes"\n2\tend\n', "body"),
        ("a.csv", 'sep=;\nid;body\n1;"café, ""ok""\nyes"\n2;end\n', "body"),
        ("a.csv", 'Survey, 2024;;\n;;\nid;x;body\n1;;"café, ""ok""\nyes"\n2;;end\n', "body"),
        ("a.tsv", 'id\tbody\n"1\tcafé, "ok"\n"2\tyes\n3"\tend\n', "body"),
        ("a.csv", 'Date:,2024\nbody,"a\nb"\n"café, ""ok""\nyes",1\nend,2\n', "body"),
        ("a.tsv", 'id\tbody\n1\t"café, ""ok""\n\tyes"\n2\tend\n', "body"),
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
        ("wiki_00", '{"id": 1, "body": "b"}', None, "--field.*'id', 'body'.*--plain"),
        ("a.csv", "type,body\ntext,hello\n", None, "--field.*'type', 'body'.*--plain"),
        ("a.csv", ",type,body\n0,text,hello\n", None, "'type', 'body'"),
        (
            "a.csv",
            "note\tstars\nwarm, soft, light\t5\nthin, short\t1\n",
            None,
            r"\('note', 'stars'\)",
        ),
        ("a.csv", "My notes\nnote;stars\nwarm, soft, light;5\n", None, r"\('My notes'\)"),
        ("a.csv", "\nreview\nsoft, warm\nbig, bad\nx, y", None, r"\('review'\)"),
        ("a.csv", "note\tstars\nsoft, warm\nbig, bad\t1\nx, y\n", None, r"\('note', 'stars'\)"),
        ("a.csv", "note\nwarm, soft, light\nthin, short\nfine\n", None, r"\('note'\)"),
        ("a.jsonl", '{"text": ["a", 7]}', None, "not a string or an array of strings"),
        ("a.json", '["one text", "another"]', None, "record 1 is not a JSON object"),
        ("a.txt", "id,body\n1,a\n", "bdy", "'id', 'body'"),
        ("a.jsonl", '{"text": 7}', None, "not a string"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', None, "line 2 is not a JSON object"),
        ("a.jsonl", "[" * 100_000, None, "record 1 is not a JSON object"),
        ("a.json", "[" * 100_000, None, "record 1 is not a JSON object"),
        ("a.jsonl", "[7, 8]", None, "write ids as strings"),
        ("a.csv", "id,body\n1,a\n", "text", "'id', 'body'"),
        ("a.csv", "", "text", "no field"),
        ("a.csv", "id,body\n1,a, b\n", "body", "record 1 has 3 fields"),
        ("a.csv", 'id,body\n1,a\n2,"b\n3,c\n', "body", "record 2 is malformed"),
    ],
    ids=itertools.count(),
)
def test_a_faulty_record_is_rejected_with_its_cause(name, content, field, cause):
    with pytest.raises(ValueError, match=cause):
        read_lines(write_file(name, content), field=field)


def test_a_record_without_the_field_is_skipped_and_counted():
    with pytest.warns(UserWarning, match="1 of 2 records have no field 'text'"):
        assert read_lines(write_file("a.jsonl", '{"id": 1}\n{"text": "a"}')) == ["a"]


@pytest.mark.parametrize("record", ['{"body": "b"}\n', '{"text": null, "body": "b"}\n'])
def test_records_without_the_field_are_counted_over_the_corpus(record):
    def write_shards(missing_count):
        content = '{"text": "a"}\n' * 3 + record * missing_count
        return [write_file(f"{number}.jsonl", content) for number in range(4)]

    with pytest.warns(UserWarning, match="8 of 20 records") as notes:
        assert read_lines(write_shards(2)) == ["a"] * 12
    assert len(notes) == 1
    with pytest.raises(InputError, match=r"16 of 28 records have no field 'text'.*\('body'\)"):
        read_lines(write_shards(4))


@pytest.mark.parametrize(
    "content",
    [
        '{"text": ["Oak", "olive oil", ""]}\n{"text": []}\n{"text": ["elm"]}',
        '["Oak", "olive oil"]\n["elm"]\n',
        '[["Oak", "olive oil"], ["elm"]]',
    ],
)
def test_an_array_of_strings_is_a_list_of_tokens(content):
    lines = read_lines(write_file("a.json", content))
    assert [line.split() for line in lines] == [["Oak", "olive_oil"], ["elm"]]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_records_is_read_under_the_suffix_of_json_lines(indent):
    content = json.dumps([{"text": "oak"}, {"text": "elm"}], indent=indent)
    assert read_lines(write_file("a.jsonl", content)) == ["oak", "elm"]


def test_a_quotation_mark_that_starts_a_tsv_cell_keeps_the_later_rows():
    write_file("a.tsv", 'id\ttext\n1\t"one\n2\ttwo\n3\tthree"\n4\t"four\n\n')
    assert read_lines("a.tsv") == ['"one', "two", 'three"', '"four']


def test_plain_text_beside_records_needs_no_field():
    corpus = [write_file("a.txt", TEXT), write_file("b.csv", "id,body\n1,end\n")]
    corpus.append(write_file("c.txt", "id\tbody\n1\tmore\n"))
    assert read_lines(corpus, field="body") == [*LINES, "end", "more"]


@pytest.mark.parametrize("text", ["a" * 256 + "mustard", "a\x01b\x01c " * 50])
def test_text_that_resembles_a_binary_file_is_read(text):
    assert read_lines(write_file("a.txt", text)) == [text.strip()]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_of_zero_bytes_is_an_error(suffix):
    with pytest.raises(InputError, match=f"b{suffix}: it is empty"):
        read_lines([write_file("a.txt", TEXT), write_file("b" + suffix, "")])


@pytest.mark.parametrize("name", ["a.jsonl", "a.ndjson"])
def test_the_only_line_of_a_json_lines_file_is_a_record(name):
    assert read_lines(write_file(name, '["oak", "elm"]\n')) == ["oak elm"]


def write_column(cells):
    with open("a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(cells)])
    return "a.csv"


@pytest.mark.parametrize(
    "cell, expected",
    [
        ("[mug, olive oil]", "mug olive_oil"),
        ("[don't, won't]", "don't won't"),
        ("('mug', 'tray')", "mug tray"),
        ("{'mug', 'tray'}", "mug tray"),
        ("['mug' 'a,b'\n 'tray']", "mug a,b tray"),
        ("[np.str_('mug'), np.int64(7)]", "mug 7"),
        ("[ 12 345  67]", "12 345 67"),
        (str(["it's", "a\\b", "[x]", "no\u00a0break"]), "it's a\\b [x] no_break"),
        (json.dumps(["café", "😀"]), "café 😀"),
    ],
)
def test_a_column_of_printed_lists_gives_their_tokens(cell, expected):
    corpus = [write_file("a.txt", TEXT), write_column(["", cell, "[]", cell])]
    assert read_lines(corpus) == [*LINES, expected, expected]


@pytest.mark.parametrize(
    "cells", [["[60,64,67] [62,65,69]"], ["[deleted]", "fine"], ["(a) or (b)"]]
)
def test_a_column_of_text_keeps_its_brackets(cells):
    assert read_lines(write_column(cells)) == cells
