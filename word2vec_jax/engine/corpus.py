"""A corpus of any size: read once into a file of word ids, with a vocabulary for them."""

import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from word2vec_jax import argument_checks, queries
from word2vec_jax.engine import id_file, migration, phrases, word_ids
from word2vec_jax.engine.types import InitialModel, Phrases, ReadSettings, Word2VecData
from word2vec_jax.engine.word_ids import WordIds
from word2vec_jax.errors import SPACE_ERRORS, InputError
from word2vec_jax.schemas import Corpus, StrPath
from word2vec_jax.text import line_handling, sources, spelling, vocabulary

MAX_RAW_FRACTION = 0.02  # of the tokens; a few such as <unk> do not make token lists raw


def classify_sentence(sentence: Any) -> str:
    if isinstance(sentence, str | os.PathLike):
        return "text" if isinstance(sentence, str) else "path"
    if isinstance(sentence, bytes | Mapping) or not isinstance(sentence, Iterable):
        cause = f"a sentence must be a string or a list of tokens, not {sentence!r:.50}"
        raise TypeError(f'{cause}: pass one column without missing values: table["text"].dropna()')
    return "tokens"


def encode_corpus(corpus: Any, ids: WordIds, settings: ReadSettings) -> Iterator[np.ndarray]:
    encode = migration.select_encoder(ids, settings)
    is_path = isinstance(corpus, str | os.PathLike)
    items: Any = [Path(corpus)] if is_path and corpus else argument_checks.check_sentences(corpus)
    for kind, group in itertools.groupby(items, classify_sentence):
        if kind == "tokens":
            yield from word_ids.encode_token_lists(ids, group)
        elif kind == "path":
            yield from encode(migration.read_corpus(list(group), settings))
        else:
            texts = [sources.split_documents(group)]
            yield from encode(line_handling.split_texts(texts, settings.paragraphs))


def select_words(counts: np.ndarray, prior_ids: np.ndarray, settings: ReadSettings) -> np.ndarray:
    """The ids of the initial model's words, then of the others, the most frequent first."""
    is_candidate = counts >= settings.min_count
    is_candidate[prior_ids] = False
    new_ids = np.flatnonzero(is_candidate)
    new_ids = new_ids[np.argsort(-counts[new_ids], kind="stable")]
    if len(prior_ids) > settings.max_vocabulary:
        raise InputError(f"--init-from keeps its {len(prior_ids):,} words: raise --max-vocabulary")
    return np.append(prior_ids, new_ids)[: settings.max_vocabulary]


def has_raw_tokens(words: Iterable[str], counts: np.ndarray, phrase_pairs: Phrases) -> bool:
    """Whether cleaning new text would miss these words, as it would Monday or SKU-7."""
    joined = {f"{first}_{second}" for pairs in phrase_pairs for first, second in pairs}
    is_raw = [spelling.split_words(w) not in ([], [w]) and w not in joined for w in words]
    return bool(counts @ is_raw > MAX_RAW_FRACTION * counts.sum())


def build_data(
    file: IO[bytes], ids: WordIds, pairs: Phrases, settings: ReadSettings, model: InitialModel
) -> Word2VecData:
    prior_ids = ids.look_up(model["words"] if model else [])
    counts, words = id_file.count_ids(file, len(ids)), list(ids)
    disk_ids = select_words(counts, prior_ids, settings)
    first_counts = {words[i]: int(counts[i]) for i in np.flatnonzero(counts)[:2000]}
    vocabulary.check_vocabulary(first_counts, not counts[disk_ids].any(), settings.min_count)
    index = np.full(len(ids), -1, np.int32)
    index[disk_ids] = np.arange(len(disk_ids))

    total_counts, prior_V = counts[disk_ids], len(prior_ids)
    digest = hashlib.sha256("\n".join(words)[1:].encode())  # LINE_END counts as an empty word
    for chunk in id_file.read_ids(file):
        digest.update(chunk.data)
    isolated_counts, paired_line_count = id_file.count_lines(file, index >= 0)
    paired_counts = (counts - isolated_counts)[disk_ids]
    isolated_ids = disk_ids[prior_V:][paired_counts[prior_V:] == 0]
    vocabulary.warn_of_isolated_words([words[i] for i in isolated_ids], len(disk_ids))
    if model:
        total_counts[:prior_V] += model["counts"].astype(np.int64)
        digest.update(np.ascontiguousarray(model["vectors"]).data)
    Word2Idx = queries.build_index(words[disk_id] for disk_id in disk_ids.tolist())
    may_be_raw = ids.has_token_lists and not model
    is_raw = may_be_raw and has_raw_tokens(Word2Idx, total_counts, pairs)
    return Word2VecData(
        Word2Idx=Word2Idx,
        counts=counts[disk_ids],
        token_count=int(counts.sum()),
        window=settings.window,
        tokenized=settings.tokenized or is_raw,
        file=file,
        length=file.seek(0, os.SEEK_END) // 4,
        index=index,
        first_use=disk_ids,
        digest=digest.hexdigest(),
        phrases=pairs,
        initial_model=model,
        paired_counts=paired_counts,
        mean_line_length=paired_counts.sum() / max(paired_line_count, 1),
        total_counts=total_counts,
        settings=settings,
    )


@contextmanager
def open_corpus(
    corpus: Corpus, settings: ReadSettings, model: InitialModel, directory: StrPath | None
) -> Iterator[Word2VecData]:
    """Read the corpus, and join the model's phrases and those of settings.phrases passes."""
    phrase_pairs = [dict(pairs) for pairs in phrases.get_phrases(model)]
    phrase_pairs += [{} for _ in range(settings.phrases - len(phrase_pairs))]
    with ExitStack() as stack:
        try:
            file, ids = stack.enter_context(id_file.create_scratch_file(directory)), WordIds()
            id_file.write_ids(file, encode_corpus(corpus, ids, settings), "Reading")
            for number, pairs in enumerate(phrase_pairs):
                if number < settings.phrases:
                    pairs |= dict.fromkeys(phrases.find_phrases(file, ids, directory))
                output = stack.enter_context(id_file.create_scratch_file(directory))
                id_file.write_ids(output, phrases.join_ids(file, ids, pairs), "Joining phrases")
                file.close()
                file = output
        except OSError as error:
            if error.errno not in SPACE_ERRORS:
                raise
            message = f"cannot write the word ids ({error.strerror})"
            raise OSError(error.errno, message, directory or tempfile.gettempdir()) from error
        data = build_data(file, ids, phrase_pairs, settings, model)
        del ids  # the rare words take most of the memory
        yield data
