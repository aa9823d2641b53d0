"""Make, check, save and load models. embeddings.py is the public interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from word2vec_jax import argument_checks, limits, queries
from word2vec_jax.errors import FileFormatError, name_file, warn
from word2vec_jax.formats import atomic_write, compression, decoding, detection, npz, vector_files
from word2vec_jax.schemas import StrPath, Vectors, Vocabulary


def select_rows(model: Mapping[str, Any], rows: Any) -> dict[str, Any]:
    arrays = {key: np.asarray(model[key])[rows] for key in ("vectors", "counts") if key in model}
    return arrays | {"words": [model["words"][index] for index in rows]}


def sort_by_frequency(model: Mapping[str, Any], limit: int | None = None) -> Mapping[str, Any]:
    """The first limit words, or all, the most frequent first, since tools truncate the end."""
    counts = np.asarray(model.get("counts", []), np.int64)
    if (np.diff(counts) <= 0).all() and len(counts) <= (limit or len(counts)):
        return model
    return select_rows(model, np.argsort(-counts, kind="stable")[:limit])


def check_vectors(model: Mapping[str, Any]) -> None:
    """Check what is true of every model that is saved or loaded."""
    V, vectors = len(model["words"]), np.asarray(model.get("vectors"))
    if vectors.dtype.kind != "f" or vectors.ndim != 2 or len(vectors) != V or not vectors.size:
        raise FileFormatError(f"its vectors are not one row of numbers for each of its {V} words")
    counts, losses = np.asarray(model.get("counts", [0] * V)), np.asarray(model.get("losses", []))
    if counts.shape != (V,) or counts.dtype.kind not in "iu":
        raise FileFormatError("its counts are not one integer for each word")
    if losses.ndim != 1 or losses.dtype.kind != "f":
        raise FileFormatError("its losses are not a list of numbers")
    for name, value in model.items():
        is_numeric = name != "words" and not isinstance(value, str)
        if is_numeric and np.asarray(value).dtype.kind == "f" and not limits.is_finite(value):
            raise FileFormatError(f"NaN or infinity is among its {name}")


def check_words(words: list[str], suffix: str) -> None:
    """Reject words that would not read back the same."""
    argument_checks.check_words(words)
    if len(set(words)) < len(words):
        raise FileFormatError("a word occurs twice; remove or rename one")
    if suffix == ".npz":
        limits.check_words_length(words)
    for word in words:
        if not limits.is_writable_word(word):
            raise FileFormatError(f"no format can store the word {word[:50]!r}; rename it")
        if (" " in word or "\t" in word) and suffix not in (".npz", ".tsv"):
            raise FileFormatError(f"{suffix} cannot store the space in {word[:50]!r}; save as .npz")


def save(path: StrPath, model: Mapping[str, Any]) -> None:
    """Write a whole model to .npz, or its words and vectors to any other format."""
    expected = 'a model, or a dict of "words" and "vectors"'
    argument_checks.check_keys(model, ("words", "vectors"), expected)
    vector_files.check_destination(path)
    suffix = atomic_write.check_suffix(path, vector_files.WRITABLE)
    with np.errstate(over="ignore"):  # check_vectors reports the infinity
        vectors = np.asarray(model["vectors"], np.float32)
    model = {**model, "words": list(model["words"]), "vectors": vectors}
    model.pop("Word2Idx", None)  # it follows from the words
    with name_file("save", path):
        check_vectors(model)
        vector_files.check_shape(*vectors.shape)
        check_words(model["words"], suffix)
    with atomic_write.open_atomic(path) as file:
        if suffix == ".npz":
            npz.write_arrays(file, {**model, "words": "\n".join(model["words"])})
            return
        model = sort_by_frequency(model)
        if suffix == ".tsv":
            with atomic_write.open_atomic(vector_files.get_label_path(path)) as label_file:
                vector_files.write_projector(file, label_file, model["words"], model["vectors"])
                file.flush()  # a full disk must fail before either file is replaced
        else:
            vector_files.write_word2vec(file, model["words"], model["vectors"], suffix == ".bin")


def split_words(arrays: dict[str, Any], limit: int | None = None) -> dict[str, Any]:
    if not isinstance(arrays.get("words"), str):
        raise FileFormatError("it contains no words")
    return arrays | {"words": arrays["words"].split("\n", limit or -1)[:limit]}


def read_archive_vectors(content: compression.Content, limit: int | None) -> dict[str, Any]:
    with npz.open_archive(content) as archive:
        model = npz.read_arrays(archive, ["words", "counts"])
        if not limit or (np.diff(np.int64(model.get("counts", []))) > 0).any():
            return split_words(model | npz.read_arrays(archive, ["vectors"]))
        model = split_words(model, limit)  # the most frequent words are first
        if "counts" in model:
            model["counts"] = model["counts"][:limit]
        return model | {"vectors": npz.read_first_rows(archive, "vectors", limit)}


def read_vectors(path: StrPath, encoding: str, limit: int | None) -> Mapping[str, Any]:
    """load_vectors, as a dict that also has the "counts" of a file that stores them."""
    decoding.check_encoding(encoding)
    limits.check_settings(limit=limit)
    with compression.open_input(path, zip_suffixes=tuple(detection.VECTOR_FORMATS)) as content:
        file_format = detection.detect_vector_format(content)
        if file_format == "archive":
            model = read_archive_vectors(content, limit)
        else:
            read = vector_files.read_binary if file_format == "binary" else vector_files.read_text
            words, vectors = read(content.chunks, encoding, limit)
            vector_files.warn_of_escapes(words, encoding)
            model = {"words": words, "vectors": vectors}
        check_vectors(model)
        if not any(model["words"]):
            raise FileFormatError("its lines have no words")
    result = sort_by_frequency(model, limit)
    words = result["words"]
    if "" in words or len(set(words)) < len(words):
        kept = sorted({word: i for i, word in reversed(list(enumerate(words))) if word}.values())
        warn(f"skipped {len(words) - len(kept)} rows of {path} whose word is empty or repeated")
        return select_rows(result, kept)
    return result


def load_vectors(path: StrPath, encoding: str = "utf-8", limit: int | None = None) -> Vectors:
    """The first limit words, or all, and their (V, D) float32 vectors, the most frequent first."""
    model = read_vectors(path, encoding, limit)
    return model["words"], np.asarray(model["vectors"], np.float32)


def load_model(path: StrPath, kind: str | None = None, **shapes: str) -> Any:
    """Load a model from an .npz. Optionally check its kind and its shapes, as in W1="VD"."""
    with compression.open_input(path) as content:
        if detection.detect_vector_format(content) != "archive":
            raise FileFormatError("it is not a whole model; use a file that --save wrote as .npz")
        with npz.open_archive(content) as archive:
            model = split_words(npz.read_arrays(archive, archive.files))
        check_vectors(model)
        if kind and str(model.get("kind")) != kind:
            found = f"a model of {model['kind']}.py" if "kind" in model else "only vectors"
            raise FileFormatError(f"it contains {found}; use a file that {kind}.py saved")
        sizes = dict(zip("VD", model["vectors"].shape, strict=True))
        for name, shape in shapes.items():
            array = np.asarray(model.get(name))
            if array.dtype.kind != "f" or array.shape != tuple(sizes[axis] for axis in shape):
                raise FileFormatError(f"its {name} is missing or has the wrong shape")
        settings = isinstance(model.get("window"), int) and isinstance(model.get("tokenized"), bool)
        if kind and not (settings and "counts" in model):
            raise FileFormatError("its settings are missing")
    return model | {"Word2Idx": queries.build_index(model["words"])}


def make_model(kind: str, data: Vocabulary, vectors: np.ndarray, **results: Any) -> Any:
    """Combine a trainer's results with the vocabulary and settings of its data."""
    return {
        "kind": kind,
        "words": list(data["Word2Idx"]),
        "vectors": np.array(vectors),  # a writable copy, as load gives
        "Word2Idx": data["Word2Idx"],
        "counts": data["counts"],
        "window": data["window"],
        "tokenized": data["tokenized"],
        **results,
    }
