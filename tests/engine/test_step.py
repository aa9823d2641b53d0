"""word2vec's losses and updates, against a loop over pairs and finite differences."""

import heapq
import itertools

import jax
import numpy as np
import pytest
from conftest import LOSSES, MODELS, compute_finite_differences
from hypothesis import given
from hypothesis import strategies as st

from word2vec_jax import parallel
from word2vec_jax.engine import adagrad, huffman, losses, prediction, stepping, tuning
from word2vec_jax.engine.types import Batch, Config, Plan, StepShape, Table

combinations = pytest.mark.parametrize("model, loss", list(itertools.product(MODELS, LOSSES)))
LINES = np.array([[0, 0, 0, 0, 0], [0, 0, 1, 2, 2], [-1, -1, 5, 5, 5], [7, 7, 7, 8, -1]], np.int32)
PAIR_WEIGHTS = np.array(  # each token's sum at window=2, where the weights are 1 and 0.5
    [[1.5, 2.5, 3, 2.5, 1.5], [1, 1, 0, 1, 1], [0, 0, 1.5, 2, 1.5], [1.5, 2, 1.5, 0, 0]]
)


def find_path(word, children, node=0):
    """[(node, label), ...] by a search from the root, or None."""
    if node >= len(children):
        return [] if node == len(children) + word else None
    for label, child in enumerate(children[node]):
        if (rest := find_path(word, children, child)) is not None:
            return [(node, label), *rest]


def compute_reference_loss(vectors, outputs, batch, model, children, offset, window=2, negative=3):
    """word2vec's loss and its number of examples, one pair at a time."""

    def compute_cost(h, target, noise):
        if children is not None:
            terms = [(node, label, 1) for node, label in find_path(target, children)]
        else:
            terms = [(target, 1, 1)] + [(word, 0, negative / len(noise)) for word in noise]
        sigmoid = 1 / (1 + np.exp(offset - outputs @ h))
        return -sum(n * np.log(sigmoid[o] if label else 1 - sigmoid[o]) for o, label, n in terms)

    total = examples = 0
    for row, (ids, lines) in enumerate(
        zip(*(array.reshape(4, 5) for array in batch[:2]), strict=True)
    ):
        noise = batch.noise[row // 2]
        for i, center in enumerate(ids):
            neighbours = [j for j in range(len(ids)) if 0 < abs(i - j) <= window]
            neighbours = [j for j in neighbours if lines[j] == lines[i] != -1]
            weights = [(window + 1 - abs(i - j)) / window for j in neighbours]
            if model == "skipgram":
                costs = [compute_cost(vectors[center], ids[j], noise) for j in neighbours]
                total, examples = total + np.dot(weights, costs), examples + sum(weights)
            elif neighbours:
                h = np.average(vectors[ids[neighbours]], axis=0, weights=weights)
                total, examples = total + compute_cost(h, center, noise), examples + 1
    return total, examples


def create_stepper(tables, model, offset, weight_decay, children=None):
    """For steps of three parts, so that one or two of them are padding."""
    config = Config(model, "", 1, 3, 1.0, 3, 0.0, weight_decay, 0, offset, 0.75)
    shape, step_counts = StepShape(3, 2, 2, 5, 4), [np.ones(len(table.rows)) for table in tables]
    plan = Plan({"window": 2}, config, None, None, shape, children, step_counts, 0)
    return stepping.Stepper(tables, plan)


def count_uses(batch, model, children):
    """The weighted uses of each input vector, then of each output vector, for weight decay."""
    weights = PAIR_WEIGHTS / 5 if model == "skipgram" else 1.0 * (PAIR_WEIGHTS > 0)
    inputs = np.bincount(batch.ids.ravel(), weights.ravel(), 7)
    if children is not None:
        return np.append(inputs, np.zeros(6))
    noise_weights = weights.reshape(2, 10).mean(axis=1).repeat(4)
    return np.append(inputs, inputs + np.bincount(batch.noise.ravel(), noise_weights, 7))


@combinations
@pytest.mark.parametrize("step, core_count", [("cpu", 1), ("cpu", 6), ("gpu", 1)])
def test_a_step_descends_the_pairwise_loss_with_offset_and_weight_decay(
    model, loss, step, core_count, monkeypatch
):
    monkeypatch.setattr(parallel, "is_gpu", lambda: step == "gpu")
    monkeypatch.setattr(parallel, "count_cores", lambda: core_count)
    monkeypatch.setattr(tuning, "TOP_NODES", 2)
    rng, children, offset = np.random.default_rng(0), None, 1.3
    if loss == "hierarchical":
        children, offset = huffman.build_tree(np.array([30, 9, 8, 4, 2, 1, 1]), np.arange(7)), 0.0
    ids, noise = (rng.integers(7, size=size, dtype=np.int32) for size in [(2, 2, 2, 5), (2, 2, 4)])
    parts = [Batch(ids[part], LINES.reshape(2, 2, 5), noise[part]) for part in (0, 1)]
    rows = np.float32(rng.normal(size=(14 - (children is not None), 3))).astype(float)
    use_counts = sum(count_uses(part, model, children) for part in parts)

    def compute_sums():
        arguments = model, children, offset
        return np.sum([compute_reference_loss(rows[:7], rows[7:], p, *arguments) for p in parts], 0)

    def compute_objective():
        return compute_sums()[0] + 0.3 / 2 * use_counts @ (rows**2).sum(axis=1)

    # One step's squares vanish beside these accumulators, so each row's rate is lr / 1e5.
    tables = [
        Table(np.float32(part), np.full(len(part), 1e10, "f4")) for part in np.split(rows, [7])
    ]
    stepper = create_stepper(tables, model, offset, 0.3, children)
    assert np.asarray(stepper.run_step(parts, 1e4)) == pytest.approx(compute_sums(), rel=1e-5)
    gradient = (rows - np.concatenate([table.rows for table in stepper.get_tables()])) / 0.1
    expected = compute_finite_differences(compute_objective, rows)
    np.testing.assert_allclose(gradient, expected, atol=2e-4)


@pytest.mark.parametrize("model", MODELS)
def test_a_row_used_once_adds_the_mean_square_of_its_gradient_before_it_moves(model):
    ids = np.arange(28, dtype=np.int32)
    batch = Batch(ids[:20].reshape(2, 2, 5), LINES.reshape(2, 2, 5), ids[20:].reshape(2, 4))
    rows = np.float32(np.random.default_rng(0).normal(size=(56, 3))).astype(float)
    gradient = compute_finite_differences(
        lambda: compute_reference_loss(rows[:28], rows[28:], batch, model, None, 1.3)[0], rows
    )
    tables = [Table(np.float32(part), np.full(28, 2, "f4")) for part in np.split(rows, 2)]
    stepper = create_stepper(tables, model, 1.3, 0.0)
    stepper.run_step([batch], 0.7)
    new_rows, accumulators = map(np.concatenate, zip(*stepper.get_tables(), strict=True))
    expected = 2 + (gradient**2).mean(axis=1)
    np.testing.assert_allclose(accumulators, expected, rtol=1e-4)
    mean_use = PAIR_WEIGHTS.mean() / 5 if model == "skipgram" else (PAIR_WEIGHTS > 0).mean()
    rates = 0.7 / (expected[:, None] + 3 * mean_use**2) ** 0.5  # with the damping of one use
    np.testing.assert_allclose(new_rows, rows - rates * gradient, atol=1e-4)


@pytest.mark.parametrize("scales", [None, np.float32([3, 1, 0.5])])
def test_adagrad_adds_up_the_changes_and_squares_of_a_repeated_row(scales):
    rows = np.float32([[3, 3], [4, 4], [5, 5]]) / (1 if scales is None else scales[:, None])
    gradient = losses.make_gradient(np.array([2, 0, 2]), rows, scales)
    table = jax.device_put(Table(np.zeros((3, 2)), np.array([9.0, 1, 16])))
    step_counts = jax.numpy.array([0.1, 1, 2])
    changes = adagrad.compute_change(gradient, table.accumulators, step_counts, 0, 0.5)
    tasks = [[[jax.tree.map(lambda array: array[None], change)]] for change in changes]
    updated = Table(*map(adagrad.apply_changes, table, tasks, strict=True))
    np.testing.assert_allclose(updated.accumulators, [9 + 16, 1, 16 + 9 + 25], rtol=1e-6)
    np.testing.assert_allclose(
        updated.rows[:, 0], [-0.4, 0, -1.5 / 34**0.5 - 2.5 / 66**0.5], rtol=1e-6
    )


def test_the_logistic_loss_and_its_gradient_match_jax_even_for_huge_scores():
    def compute_expected(scores):
        return -(2 * jax.nn.log_sigmoid(scores) + jax.nn.log_sigmoid(-scores)).sum()

    scores = jax.numpy.array([-500.0, -3, 0, 0.5, 30, 500])
    loss, gradient = losses.compute_logistic_loss(scores, 3, 2)
    assert loss == pytest.approx(float(compute_expected(scores)))
    np.testing.assert_allclose(gradient, jax.grad(compute_expected)(scores), atol=1e-6)


@given(st.integers(0, 1000))
def test_fixed_point_sums_are_accurate_and_do_not_depend_on_the_order(seed):
    rng = np.random.default_rng(seed)
    ids, order = rng.integers(5, size=200), rng.permutation(200)
    scales = 10.0 ** rng.integers(-8, 8, size=(5, 1))
    values, expected = np.float32(rng.normal(size=(200, 3)) * scales[ids]), np.zeros((5, 3))
    np.add.at(expected, ids, values)
    scatter_add, zeros = jax.jit(adagrad.scatter_add_fixed_point), np.zeros((5, 3), np.float32)
    sums = scatter_add(zeros, ids, values)
    assert np.array_equal(sums, scatter_add(zeros, ids[order], values[order]))
    np.testing.assert_allclose(sums / scales, expected / scales, atol=1e-5)


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=30))
def test_the_tree_is_a_huffman_tree_whose_probabilities_sum_to_1(counts):
    V = len(counts)
    children = huffman.build_tree(np.array(counts), np.arange(V))
    heap, minimum = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        minimum += joined
    assert huffman.is_tree(children, V) and not huffman.is_tree(children[::-1] * 2, V)
    assert sum(n * len(find_path(word, children)) for word, n in enumerate(counts)) == minimum
    scores = np.random.default_rng(0).normal(size=(V - 1, 1)).astype(np.float32)
    model = {"loss": "hierarchical", "children": children, "outputs": scores}
    probabilities, sigmoid = (
        prediction.compute_probabilities(model, np.ones(1)),
        1 / (1 + np.exp(-scores[:, 0])),
    )
    assert probabilities.sum() == pytest.approx(1)
    first = [
        sigmoid[node] if label else 1 - sigmoid[node] for node, label in find_path(0, children)
    ]
    assert probabilities[0] == pytest.approx(np.prod(first), rel=1e-4)
