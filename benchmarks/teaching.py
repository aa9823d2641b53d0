"""cbow.py beside the same model in PyTorch, and skipgram.py beside the classroom way of working.

Usage: python -m benchmarks.teaching BOOK
"""

import itertools
import math
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

import cbow
import dataprocessing
import skipgram
from benchmarks import timing
from word2vec_jax.schemas import CbowData, SkipgramData


def train_in_torch(data: CbowData, epochs: int, report: Callable, sparse: bool) -> None:
    """The same model, start, batch size and update. Each batch's x is built dense or sparse."""
    V = len(data["Word2Idx"])
    params = [torch.tensor(array, requires_grad=True) for array in cbow.init_params(V).values()]
    W1, b1, W2, b2 = params
    contexts, centers = torch.tensor(data["contexts"]).long(), torch.tensor(data["centers"]).long()
    C = contexts.shape[1]
    rows, weights = torch.arange(128).repeat_interleave(C), torch.full((128, C), 1 / C)
    for epoch in range(1, epochs + 1):
        total = 0.0
        for batch in torch.randperm(len(centers)).tensor_split(math.ceil(len(centers) / 128)):
            B, columns = len(batch), contexts[batch]
            if sparse:
                indices, values = torch.stack([rows[: B * C], columns.ravel()]), weights[:B].ravel()
                x = torch.sparse_coo_tensor(indices, values, (B, V), check_invariants=False)
            else:
                x = torch.zeros(B, V).scatter_add_(1, columns, weights[:B])
            Z2 = torch.addmm(b2, torch.relu(x @ W1 + b1), W2)
            loss = torch.nn.functional.cross_entropy(Z2, centers[batch])  # needs no one-hot y
            grads = torch.autograd.grad(loss, params)
            with torch.no_grad():
                for param, grad in zip(params, grads, strict=True):
                    param.sub_(grad)
            total += loss.item() * B
        report(epoch, total / len(centers))


def measure_throughput(train: Callable, data: CbowData, epochs: int) -> float:
    """Over whole epochs after the first, which warms up."""
    ends: list[float] = []
    train(data, epochs=epochs + 1, report=lambda *_: ends.append(time.perf_counter()))
    return epochs * len(data["centers"]) / (ends[-1] - ends[0])


def time_classroom_epoch(data: SkipgramData, examples: list[tuple[int, list[int]]]) -> float:
    """Dense one-hot products in float64, and a Python loop over V for the loss. Returns seconds."""
    V = len(data["Word2Idx"])
    W, W_prime = (array.astype(float) for array in skipgram.init_params(V).values())
    inputs = [np.bincount([center], minlength=V).astype(float) for center, _ in examples]
    targets = [np.bincount(context, minlength=V).astype(float) for _, context in examples]
    start, J = time.perf_counter(), 0.0
    for x, counts in zip(inputs, targets, strict=True):
        h = W.T @ x
        u = W_prime.T @ h
        e = counts.sum() * skipgram.softmax(u) - counts
        W, W_prime = W - 0.05 * np.outer(x, W_prime @ e), W_prime - 0.05 * np.outer(h, e)
        for k in range(V):
            if counts[k]:
                J -= counts[k] * u[k]
        J += counts.sum() * np.log(np.exp(u).sum())
    return time.perf_counter() - start


def take_prefix(tokens: list[str], V: int) -> list[str]:
    """The tokens up to the V-th distinct one."""
    return tokens[: tokens.index(list(dict.fromkeys(tokens))[V - 1]) + 1]


def main(book: str) -> None:
    tokens = take_prefix(dataprocessing.words_of(Path(book).read_text(encoding="utf-8")), 4000)
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "prefix.txt").write_text(" ".join(tokens), encoding="utf-8")
        corpora = [dataprocessing.SAMPLE, Path(directory, "prefix.txt"), Path(book)]
        sizes = [dataprocessing.prepare(corpus) for corpus in corpora]
    book_data = sizes[2]  # the cost of a step depends only on V, so a fifth of an epoch is enough
    book_data["contexts"], book_data["centers"] = (
        book_data["contexts"][::5],
        book_data["centers"][::5],
    )
    trainers: dict[str, Callable] = {
        "ours": cbow.train,
        "dense": partial(train_in_torch, sparse=False),
        "sparse": partial(train_in_torch, sparse=True),
    }
    timing.print_header("V", "cbow.py", "PyTorch, dense x", "PyTorch, sparse x", "Against dense")
    for data, epochs, rounds in zip(sizes, (300, 3, 1), (7, 5, 3), strict=True):
        candidates = {
            name: partial(measure_throughput, f, data, epochs) for name, f in trainers.items()
        }
        ours, dense, sparse = timing.measure_medians(candidates, rounds).values()
        rates = (f"{rate:,.0f}" for rate in (ours, dense, sparse))
        timing.print_row(f"{len(data['Word2Idx']):,}", *rates, f"{ours / dense:.2f}x")

    sentences = [" ".join(tokens[i : i + 20]) for i in range(0, len(tokens), 20)]
    pairs = skipgram.generate_training_data(sentences)
    first_examples = list(itertools.islice(skipgram.examples(pairs), 2000))
    train = partial(skipgram.train, pairs, epochs=1, report=lambda *_: None)
    ours, classroom = timing.measure_medians(
        {
            "ours": lambda: pairs["T"] / timing.time_call(train),
            "classroom": lambda: len(first_examples) / time_classroom_epoch(pairs, first_examples),
        },
        rounds=5,
    ).values()
    timing.print_header("V", "skipgram.py", "The classroom way", "Ratio")
    timing.print_row(
        f"{len(pairs['Word2Idx']):,}",
        f"{ours:,.0f}",
        f"{classroom:,.0f}",
        f"{ours / classroom:.1f}x",
    )


if __name__ == "__main__":
    main(sys.argv[1])
