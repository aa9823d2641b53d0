"""Score vectors on analogy questions and on word pairs that people have rated.

The rules are gensim's, so that figures can be compared: letter case is ignored, the most frequent
of a word's case variants represents it, and an item with an unknown word is skipped. With
subwords, a word pair is skipped only if a word has no known n-gram.
"""

import unicodedata
from collections import Counter

import numpy as np
lazy from scipy.stats import spearmanr  # takes half a second to load, and analogies do not need it

from word2vec_jax import argument_checks, limits, queries
from word2vec_jax.errors import name_file
from word2vec_jax.formats import detection, score_files
from word2vec_jax.schemas import Score, Space, StrPath, Task
from word2vec_jax.text import sources, spelling

TOP = 300_000


def fold_case(word: str) -> str:
    return unicodedata.normalize("NFC", word.upper())


def find_index(word: str, index: dict[str, int]) -> int:
    """The index of a word, of its normalized spelling or of its phrase, as new_york; or -1."""
    normalized = spelling.normalize_forms(word)
    forms = map(fold_case, (word, normalized, "_".join(normalized.split())))
    return next((index[form] for form in forms if form in index), -1)


def read_task(path: StrPath, encoding: str = "utf-8") -> Task:
    """Read an analogy file (four words a line) or a word-pair file (two words and a number)."""
    with name_file("read", path):
        text = "".join(sources.read_pieces([path], encoding, "strict", detection.PLAIN))
        return score_files.parse_task(text)


def answer_analogies(unit: np.ndarray, canonical: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """For each question (a, b, c), the word w with the largest w . (b + c - a), or -1.

    That is w.b + w.c - w.a, and question files repeat the same few words. So each distinct word is
    multiplied with the vocabulary once, and a question only adds three rows. canonical[w]
    is the index of the case variant that represents w. All variants of a, b and c are excluded.
    """
    distinct, rows = np.unique(questions, return_inverse=True)
    a, b, c = rows.reshape(questions.shape).T
    answers, maxima = np.full(len(a), -1), np.full(len(a), -np.inf, np.float32)
    question_vectors, width = unit[distinct], int(np.clip(2_000_000 // len(distinct), 64, 2048))
    for start in range(0, len(unit), width):  # blocks that fit the processor's cache
        plus = question_vectors @ unit[start : start + width].T  # (distinct, width)
        block_canonical = canonical[start : start + width]
        excluded, minus = distinct[:, None] == block_canonical, -plus
        plus[excluded] = minus[excluded] = -np.inf
        for first in range(0, len(a), 64):
            batch = slice(first, first + 64)
            scores = plus[b[batch]]
            scores += plus[c[batch]]
            scores += minus[a[batch]]
            columns = scores.argmax(axis=1)
            top = scores[np.arange(len(scores)), columns]
            np.copyto(answers[batch], block_canonical[columns], where=top > maxima[batch])
            np.maximum(maxima[batch], top, out=maxima[batch])
    return answers


def score(space: Space, task: Task, top: int = TOP) -> Score:
    """Accuracy or Spearman's correlation among the top most frequent words; None if undefined."""
    argument_checks.check_space(space)
    argument_checks.check_keys(task, ("kind", "items"), "the result of wordscores.read_task(path)")
    limits.check_settings(top=top)
    unit, index, kind = space["unit"][:top], dict[str, int](), task["kind"]
    words = space["words"][:top]
    canonical = [index.setdefault(fold_case(word), i) for i, word in enumerate(words)]
    items = [item[: 2 if kind == "pairs" else 4] for item in task["items"]]
    indices = {word: find_index(word, index) for word in {*item for item in items}}
    if kind == "pairs" and "subwords" in space:  # the other words' vectors follow the top ones
        others = [word for word, i in indices.items() if i < 0]
        _, estimates, has_vector = queries.find_vectors(space, others, scan=False)
        indices |= {word: len(unit) + i for i, word in enumerate(others) if has_vector[i]}
        unit = np.concatenate([unit, estimates])
    ids = np.array([[indices[word] for word in item] for item in items])
    missing = Counter(word for item in items for word in item if indices[word] < 0)
    covered = ids.min(axis=1) >= 0
    ids = ids[covered]
    result = Score(
        kind=kind,
        score=None,
        covered=len(ids),
        total=len(items),
        top=len(canonical),
        missing=[word for word, _ in missing.most_common()],
    )
    if kind == "pairs":
        cosines = np.einsum("nd,nd->n", unit[ids[:, 0]], unit[ids[:, 1]])
        ratings = np.array([item[2] for item in task["items"]])[covered]
        if len(set(cosines)) > 1 and len(set(ratings)) > 1:
            result["score"] = float(spearmanr(ratings, cosines)[0])
        return result
    correct = np.zeros(len(items), bool)
    if len(ids):
        correct[covered] = answer_analogies(unit, np.array(canonical), ids[:, :3]) == ids[:, 3]
        result["score"] = float(correct.sum() / len(ids))
    question_counts = np.c_[correct, covered, [1] * len(items)]
    sections: dict[str, np.ndarray] = {}
    for name, counts in zip(task["sections"], question_counts, strict=True):
        sections[name] = sections.get(name, 0) + counts
    result["sections"] = {name: counts.tolist() for name, counts in sections.items()}
    return result


def format_score(path: StrPath, task: Task, result: Score) -> str:
    measure = "Spearman's correlation" if result["kind"] == "pairs" else "accuracy"
    value = "undefined" if result["score"] is None else f"{result['score']:.4f}"
    lines = [
        f"{path}: {measure} {value} on {result['covered']} of {result['total']} {result['kind']}, "
        f"among the {result['top']} most frequent words"
    ]
    if task.get("columns"):
        lines.append(f"  columns: {', '.join(task['columns'])}")
    for name, (correct, covered, total) in result.get("sections", {}).items():
        if name or len(result["sections"]) > 1:
            accuracy = f"{correct / covered:.4f}" if covered else "     -"
            summary = f"{correct} correct, {covered} of {total} covered"
            lines.append(f"  {accuracy}  {name or '(no section)'}: {summary}")
    if 2 * result["covered"] < result["total"]:
        lines.append(f"  missing words include: {', '.join(result['missing'][:8])}")
    return "\n".join(lines)
