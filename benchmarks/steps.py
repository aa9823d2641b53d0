"""What each change from cbow.py to word2vec.py gains, in words of the corpus a second.

Every stage is a CBOW with 100 dimensions, five words a side and a minimum count of 5.
Usage: python -m benchmarks.steps CORPUS
"""

import sys
import time
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

import cbow
import dataprocessing
import word2vec
from benchmarks import timing
from word2vec_jax.engine import tuning
from word2vec_jax.schemas import CbowData

Tables = tuple[Array, Array]


def run_softmax_step(
    tables: Tables, batch: dict[str, Array], activation: Any
) -> tuple[Tables, None]:
    """Lookups in place of one-hots, and still a full softmax."""

    def loss(x: Array, outputs: Array) -> Array:
        scores = activation(x.mean(axis=1)) @ outputs.T
        return -jax.nn.log_softmax(scores)[np.arange(len(x)), batch["center"]].mean()

    vectors, outputs = tables
    d_x, d_outputs = jax.grad(loss, (0, 1))(vectors[batch["context"]], outputs)
    return (vectors.at[batch["context"]].add(-d_x), outputs - d_outputs), None


def run_negative_step(tables: Tables, batch: dict[str, Array]) -> tuple[Tables, None]:
    """Each example has five noise words of its own."""

    def loss(x: Array, out: Array) -> Array:
        scores = (x.mean(axis=1, keepdims=True) * out).sum(axis=-1)
        return -jax.nn.log_sigmoid(scores * np.array([1, -1, -1, -1, -1, -1])).sum() * 0.025

    vectors, outputs = tables
    ids = jax.numpy.column_stack([batch["center"], batch["noise"]])
    d_x, d_out = jax.grad(loss, (0, 1))(vectors[batch["context"]], outputs[ids])
    return (vectors.at[batch["context"]].add(-d_x), outputs.at[ids].add(-d_out)), None


def measure_scan_rate(step: Any, data: CbowData, steps: int) -> float:
    rng, V = np.random.default_rng(0), len(data["counts"])
    rows = rng.integers(len(data["centers"]), size=(steps, 128))
    weights = data["counts"] ** tuning.NOISE_EXPONENT
    noise = rng.choice(V, (steps, 128, 5), p=weights / weights.sum())
    batches = {"context": data["contexts"][rows], "center": data["centers"][rows], "noise": noise}
    tables = tuple(rng.uniform(-0.005, 0.005, (2, V, 100)).astype(np.float32))
    run_steps = jax.jit(partial(jax.lax.scan, step))
    jax.block_until_ready(run_steps(tables, batches))  # compiles
    return rows.size / timing.time_call(lambda: jax.block_until_ready(run_steps(tables, batches)))


def measure_second_epoch_rate(train: Any, words: int, **settings: Any) -> float:
    ends: list[float] = []
    train(epochs=2, dim=100, report=lambda *_: ends.append(time.perf_counter()), **settings)
    return words / (ends[1] - ends[0])


def main(corpus: str) -> None:
    data = dataprocessing.prepare(corpus, window=5, min_count=5)
    prefix = data.copy()
    prefix["contexts"], prefix["centers"] = data["contexts"][:8192], data["centers"][:8192]
    with word2vec.read(corpus) as stream:
        train = partial(word2vec.train, stream, model="cbow")
        measure_engine = partial(measure_second_epoch_rate, train, stream["counts"].sum())
        stages = {
            "cbow.py": partial(measure_second_epoch_rate, partial(cbow.train, prefix), 8192),
            "Lookups": partial(
                measure_scan_rate, partial(run_softmax_step, activation=jax.nn.relu), data, 64
            ),
            "Linear": partial(
                measure_scan_rate, partial(run_softmax_step, activation=lambda h: h), data, 64
            ),
            "Negative sampling": partial(measure_scan_rate, run_negative_step, data, 2000),
            "Rows as matrix products": partial(measure_engine, sample=0),
            "Subsampling": measure_engine,
        }
        timing.print_header(f"Stage, at V = {len(data['counts']):,}", "Words a second")
        for name, rate in timing.measure_medians(stages, rounds=3).items():
            timing.print_row(name, f"{rate:,.0f}")


if __name__ == "__main__":
    main(sys.argv[1])
