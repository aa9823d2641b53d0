import bz2
import gzip
import lzma
import os
import pickle
import struct
import warnings
from compression import zstd
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    compress_zip,
    measure_peak,
    requires_posix,
    run_process,
    write_file,
    write_model,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import embeddings
from word2vec_jax import limits
from word2vec_jax.formats import compression

SUFFIXES = [".npz", ".txt", ".bin"]
MODEL = {
    "words": ["the", "café", "no\u00a0break", "next\u0085line", "#1", '"'],
    "vectors": np.random.default_rng(0).standard_normal((6, 3), np.float32),
}
TEXT = "2 2\ncafé 1.0 -2.5\ndog 3.0 4.0\n"
BINARY = b"2 2\ncaf\xc3\xa9 " + struct.pack("<2f", 1, -2.5) + b"\ndog " + struct.pack("<2f", 3, 4)


def assert_contains(path, words, vectors, **options):
    loaded = embeddings.load_vectors(path, **options)
    assert loaded[0] == list(words)
    assert loaded[1].dtype == np.float32 and np.array_equal(loaded[1], vectors)


def save_to_bytes(suffix):
    embeddings.save("whole" + suffix, MODEL)
    return Path("whole" + suffix).read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(st.lists(st.text(max_size=4), min_size=1, max_size=4), st.integers(1, 3), st.data())
def test_what_is_saved_reads_back_the_same_or_is_rejected(suffix, words, dim, data):
    numbers = st.floats(width=32, allow_nan=False, allow_infinity=False)
    vectors = data.draw(arrays(np.float32, (len(words), dim), elements=numbers))
    try:
        embeddings.save("v" + suffix, {"words": words, "vectors": vectors})
    except ValueError:
        unwritable = set("\n\r\0" if suffix == ".npz" else " \t\n\r\0")
        assert len(set(words)) < len(words) or "" in words or set("".join(words)) & unwritable
    else:
        assert_contains("v" + suffix, words, vectors)


def test_binary_records_may_cross_the_end_of_a_chunk(monkeypatch):
    monkeypatch.setattr(compression, "CHUNK_SIZE", 5)
    embeddings.save("v.bin", MODEL)
    assert_contains("v.bin", **MODEL)


def test_written_files_match_the_formats_byte_for_byte():
    model = {"words": ["dog", "café"], "vectors": [[3, 4], [1, -2.5]], "counts": [1, 9]}
    for name in ("v.txt", "v.bin", "v.tsv", "v.npz"):
        embeddings.save(name, model)
    assert Path("v.txt").read_bytes() == "2 2\ncafé 1 -2.5\ndog 3 4\n".encode()
    assert Path("v.bin").read_bytes() == BINARY + b"\n"
    assert Path("v.tsv").read_bytes() == b"1\t-2.5\n3\t4\n"
    assert Path("v.words.tsv").read_bytes() == "café\ndog\n".encode()
    with np.load("v.npz") as archive:
        assert (archive["format_version"], archive["words"]) == (1, "dog\ncafé")
        assert archive["vectors"].dtype == np.float32


@pytest.mark.parametrize(
    "name, content, encoding",
    [
        ("v.txt", TEXT.replace("\n", "\r\n"), "utf-8"),
        ("v.txt", TEXT.replace("\n", "\r"), "utf-8"),
        ("v.txt", "\ufeff\n" + TEXT.replace("\n", " \n\n"), "utf-8"),
        ("v.txt", TEXT.replace(" ", "\t"), "utf-8"),
        ("v.txt", TEXT.replace(" ", "\u00a0"), "utf-8"),
        ("v.txt", TEXT.replace("dog ", "dog\u00a0"), "utf-8"),
        ("v.txt", TEXT[:-1], "utf-8"),
        ("glove.txt", TEXT[4:], "utf-8"),
        ("v.txt", TEXT.encode("utf-16"), "utf-16"),
        ("v.txt", TEXT.encode("latin-1"), "latin-1"),
        ("my véctors.BIN", BINARY, "utf-8"),
        ("no suffix", BINARY, "utf-8"),
        ("no suffix", TEXT, "utf-8"),
    ],
)
def test_vectors_read_the_same_however_they_were_saved(name, content, encoding):
    assert_contains(
        write_file(name, content), ["café", "dog"], [[1, -2.5], [3, 4]], encoding=encoding
    )


@requires_posix
def test_vectors_come_through_a_pipe():
    child = run_process("explore.py", "/dev/stdin", "similarity", "café", "dog", input=BINARY)
    assert float(child.stdout) == pytest.approx(-7 / 5 / 7.25**0.5, abs=1e-4)


def test_a_word_cut_inside_a_character_is_kept():
    content = BINARY.replace(b"caf\xc3\xa9", b"caf\xc3")
    with pytest.warns(UserWarning, match="1 of 2 words.*escaped.*--encoding"):
        assert embeddings.load_vectors(write_file("v.bin", content))[0] == ["caf\\xc3", "dog"]


def test_the_first_of_a_repeated_word_is_kept():
    with pytest.warns(UserWarning, match="skipped 1 rows"):
        assert_contains(write_file("v.txt", "a 1\nb 2\na 3\n"), "ab", [[1], [2]])


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("v.txt", "", "empty"),
        ("v.txt", "Call me Ishmael.\n", "line 1"),
        ("v.txt", TEXT.replace("2 2", "3 2"), "declares 3 vectors and contains 2"),
        ("v.txt", TEXT.replace("2 2", "1 2"), "declares 1 vectors and contains 2"),
        ("v.txt", TEXT.replace("2 2", "2 1"), "over 1 numbers"),
        ("v.txt", TEXT.replace(" 4.0", ""), "line 3"),
        ("v.txt", TEXT.replace("4.0", "nan"), "NaN"),
        ("v.txt", TEXT.replace("4.0", "1e99"), "infinity"),
        ("v.txt", TEXT.encode("utf-16"), "--encoding"),
        ("v.txt", gzip.compress(TEXT.encode(), mtime=0), r"\.gz"),
        ("v.txt", "0.5 0.25\n-1.5e-3 2\n", "start with numbers"),
        ("v.txt", TEXT.replace("4.0", "4.0 5.0"), "'dog 3.0' has over 2 numbers"),
        ("v.txt", "1 2\n 3 4\n", "no words"),
        ("v.txt.gz", gzip.compress(TEXT.encode())[:-9], "truncated"),
        ("v.zip", TEXT, "not .zip"),
        ("v.txt", BINARY, r"\.bin"),
        ("v.bin", "2 2\na 0.5 0.25\nb 0.5 0.75\n", r"\.txt"),
        ("v.bin", BINARY.replace(b"2 2", b"1 2"), "declares"),
        ("v.bin", BINARY.replace(b"2 2", b"2 1"), "declares"),
        ("v.bin", b"\xba\x16\x4f\x2f\x0c\0\0\0", r"fastText.*\.vec"),
        ("v.npz", TEXT, "not .npz"),
        ("v.tsv", "1\t2\n", "TSV table"),
        ("v.csv", "word,0,1\ncat,0.5,-1e-3\n", "CSV.*to_csv"),
        ("v.txt", "cat;0.5;1.5\r\ndog;0.5;2.5", "CSV.*to_csv"),
        ("v.model", pickle.dumps({"cat": [0.5]}, 4), "pickle.*save_word2vec_format"),
        ("v.bin", pickle.dumps({"cat": [0.5]}, 2), "pickle.*save_word2vec_format"),
    ],
)
def test_a_wrong_file_is_rejected_with_its_cause(name, content, cause):
    with pytest.raises(ValueError, match=cause):
        embeddings.load_vectors(write_file(name, content))


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"format_version": 2}, "version 2.*upgrade"),
        ({"words": "a"}, "one row"),
        ({"words": np.array(["a", "b"], object)}, "corrupt"),
        ({"counts": [1]}, "counts"),
    ],
)
def test_a_wrong_archive_is_rejected(changes, cause):
    np.savez("v.npz", **{"format_version": 1, "words": "a\nb", "vectors": np.eye(2)} | changes)
    with pytest.raises(ValueError, match=cause):
        embeddings.load_vectors("v.npz")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_rejected(suffix):
    content = save_to_bytes(suffix)
    assert_contains(write_file("cut" + suffix, content), **MODEL)
    # Text that ends inside its last number looks like a file without a final line end.
    end = {".npz": len(content), ".bin": len(content) - 1, ".txt": content.rfind(b" ") + 2}[suffix]
    for size in range(end):
        with pytest.raises(ValueError, match="cannot read cut"):
            embeddings.load_vectors(write_file("cut" + suffix, content[:size]))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("limit", [None, 1, 4, 6, 99])
def test_compressed_files_and_a_limit_give_the_first_vectors(suffix, limit):
    content = save_to_bytes(suffix)
    files = {
        suffix: content,
        suffix + ".GZ": gzip.compress(content),
        suffix + ".bz2": bz2.compress(content),
        suffix + ".xz": lzma.compress(content),
        suffix + ".zst": zstd.compress(content),
        ".zip": compress_zip(content, "README.txt", "meta.json", "d/v" + suffix, "__MACOSX/v.txt"),
    }
    for ending, packed in files.items():
        path = write_file("v" + ending, packed)
        assert_contains(path, MODEL["words"][:limit], MODEL["vectors"][:limit], limit=limit)


def test_a_limit_selects_the_most_frequent_words_of_an_unsorted_model():
    embeddings.save("v.npz", {"words": "abc", "vectors": [[1], [2], [3]], "counts": [1, 5, 9]})
    assert_contains("v.npz", "cb", [[3], [2]], limit=2)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_memory_follows_the_limit(suffix):
    embeddings.save("v" + suffix, {"words": map(str, range(9000)), "vectors": np.ones((9000, 300))})
    assert measure_peak(lambda: embeddings.load_vectors("v" + suffix, limit=10)) < 5e6  # of 11 MB


def test_a_zip_of_several_vector_files_lists_them():
    with pytest.raises(ValueError, match="2 files .a.txt, b.vec"):
        embeddings.load_vectors(write_file("v.zip", compress_zip(TEXT, "a.txt", "b.vec")))


def test_excessive_expansion_is_rejected(monkeypatch):
    monkeypatch.setattr(compression, "UNCHECKED_SIZE", 100_000)
    with pytest.raises(ValueError, match="expansion exceeds the limit"):
        embeddings.load_vectors(write_file("v.txt.xz", lzma.compress(b"a 1 2\n" * 10**6)))


@pytest.mark.parametrize(
    "content, words",
    [
        ("3 2\nsea lion 1 2\nroute 66 1 2\nweb 2.0 1 2\n", ["sea lion", "route 66", "web 2.0"]),
        (". . . 1 2\nseal 1 2\nat a@b.c 1 2\n", [". . .", "seal", "at a@b.c"]),
        ("route 66 1 2\nseal 1 2\neel 1 2\n", ["route 66", "seal", "eel"]),
        ("1 2\nseal 1 2\n<unk> 1 2\n", ["seal", "<unk>"]),
        ("seal 1.0 2.0\neel 1.00 2", ["seal", "eel"]),
        ("2 2\n\u00a0 1 2\nsea lion 1 2\n", ["\u00a0", "sea lion"]),
    ],
)
def test_unusual_rows_are_read_and_convert_to_npz(content, words):
    assert_contains(write_file("v.txt", content), words, [[1, 2]] * len(words))
    embeddings.save("v.npz", {"words": words, "vectors": [[1, 2]] * len(words)})
    assert embeddings.load_vectors("v.npz")[0] == words


@pytest.mark.parametrize("name, content", [("v.txt", TEXT.encode()), ("v.bin", BINARY)])
def test_an_empty_word_is_skipped_with_a_note(name, content):
    with pytest.warns(UserWarning, match="skipped 1 rows"):
        assert_contains(write_file(name, content.replace(b"dog", b"")), ["café"], [[1, -2.5]])


@pytest.mark.parametrize("name, content", [("v.txt", TEXT.encode()), ("v.bin", BINARY)])
def test_a_file_shorter_than_its_header_names_the_limit_that_opens_it(name, content):
    write_file(name, b"3" + content[1:])
    with pytest.raises(ValueError, match="--limit 2"):
        embeddings.load_vectors(name)
    assert_contains(name, ["café", "dog"], [[1, -2.5], [3, 4]], limit=2)


def test_no_label_for_the_projector_is_blank():
    embeddings.save("v.tsv", {"words": ["\u00a0", "\ufeff", "a\tb", "c d"], "vectors": np.eye(4)})
    assert Path("v.words.tsv").read_bytes() == b"\\u00a0\n\\ufeff\na\\tb\nc d\n"


def test_words_too_long_for_an_npz_are_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORDS_LENGTH", 10)
    with pytest.raises(ValueError, match="limit of 10 characters"):
        embeddings.save("v.npz", MODEL)


def test_a_compressed_archive_is_read_within_the_limit_of_expansion(monkeypatch):
    np.savez_compressed("v.npz", format_version=1, words="a\nb", vectors=np.ones((10**5, 2)).T)
    assert embeddings.load_vectors("v.npz", limit=1)[1].tolist() == [[1] * 10**5]
    monkeypatch.setattr(compression, "UNCHECKED_SIZE", 100_000)
    with pytest.raises(ValueError, match="expansion exceeds the limit"):
        embeddings.load_vectors("v.npz")


@pytest.mark.parametrize("suffix", [".txt", ".bin"])
def test_an_oversized_header_allocates_nothing(suffix):
    claims = {
        ".txt": "10000000 2" + TEXT[3:],
        ".bin": b"10000000 300\na ",
    }
    write_file("v" + suffix, claims[suffix])
    load = lambda: pytest.raises(ValueError, embeddings.load_vectors, "v" + suffix)  # noqa: E731
    assert load().match("declares") and measure_peak(load) < 5e6


@pytest.mark.parametrize("suffix", [*SUFFIXES, ""])
@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 3), st.binary(max_size=3)), max_size=4)
)
def test_any_damage_gives_finite_vectors_or_a_clear_error(suffix, edits):
    content = bytearray(save_to_bytes(suffix or ".bin"))
    assert_contains(write_file("v" + suffix, bytes(content)), **MODEL)
    for offset, removed, inserted in edits:
        content[offset % len(content) : offset % len(content) + removed] = inserted
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            words, vectors = embeddings.load_vectors(write_file("v" + suffix, bytes(content)))
    except ValueError as error:
        assert str(error).startswith("cannot read v")
    else:
        assert len(words) == len(vectors) and np.isfinite(vectors).all()


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".tsv"])
def test_nan_is_never_written(suffix):
    with pytest.raises(ValueError, match="NaN"):
        embeddings.save("v" + suffix, {"words": ["a"], "vectors": [[np.nan]]})
    assert os.listdir() == []


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_saving_follows_a_link_and_keeps_the_permissions():
    os.chmod(write_model("private.txt"), 0o600)
    os.symlink("private.txt", "link.txt")
    embeddings.save("link.txt", MODEL)
    assert os.path.islink("link.txt") and os.stat("private.txt").st_mode & 0o777 == 0o600
    assert_contains("private.txt", **MODEL)


@pytest.mark.parametrize("header", ["word 0 1", "word\t1\t2", '"word" "0" "1"'])
def test_a_row_of_column_numbers_is_not_a_vector(header):
    with pytest.warns(UserWarning, match="line 1, a header"):
        assert_contains(
            write_file("v.txt", header + TEXT[3:]), ["café", "dog"], [[1, -2.5], [3, 4]]
        )


@pytest.mark.parametrize("line_feed", [b"", b"\n"])
@pytest.mark.parametrize("phrase", ["vitamin c", "olive oil", "new york", "a la carte", "чай мате"])
def test_a_binary_file_with_a_space_in_a_word_is_rejected(phrase, line_feed):
    for seed in range(60):
        words = ["tea", "milk", "salt"]
        words.insert(seed % 4, phrase)
        vectors = np.random.default_rng(seed).normal(size=(4, 20)).astype("<f4")
        rows = [
            f"{w} ".encode() + v.tobytes() + line_feed for w, v in zip(words, vectors, strict=True)
        ]
        write_file("v.bin", b"4 20\n" + b"".join(rows))
        for limit in (None, seed % 4 + 1):
            with pytest.raises(ValueError, match="words with spaces"):
                embeddings.load_vectors("v.bin", limit=limit)


@pytest.mark.parametrize("columns", [slice(None), 0, 5])
def test_a_binary_file_without_line_feeds_may_contain_tiny_values(columns):
    vectors = np.random.default_rng(0).normal(size=(5000, 20)).astype("<f4")
    vectors[:, columns] *= 1e-20
    words = [f"w{number}" for number in range(5000)]
    rows = (f"{w} ".encode() + v.tobytes() for w, v in zip(words, vectors, strict=True))
    assert_contains(write_file("v.bin", b"5000 20\n" + b"".join(rows)), words, vectors)


def test_a_binary_row_whose_bytes_resemble_text_is_read():
    vectors = np.frombuffer(b"a b>" * 4, "<f4").reshape(2, 2)
    content = b"2 2\ncat " + vectors[0].tobytes() + b"dog " + vectors[1].tobytes()
    assert np.array_equal(embeddings.load_vectors(write_file("v.bin", content))[1], vectors)
