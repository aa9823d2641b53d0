"""word2vec's losses and their gradients, for a CPU and a GPU alike.

Both losses are sums of logistic losses, each on the dot product of a hidden vector h with an output
vector. They differ only in which output vectors they select. The gradient is written out, which is
faster than jax.grad; docs/word2vec.md derives it.

Shapes: R rows of L tokens, in G groups; vectors of D numbers; K output vectors for each token.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from word2vec_jax.engine import batching, tuning
from word2vec_jax.engine.types import Batch, Objective, TreePaths


class Gradient(NamedTuple):
    """Row ids[i, k] of a table receives scales[i, k] * rows[i]. Those of a repeated id add up."""

    ids: Array  # (n, K)
    rows: Array  # (n, D)
    scales: Array | None = None  # (n, K), or None if rows has one row or number for each id


def make_gradient(ids: Array, rows: Array, scales: Array | None = None) -> Gradient:
    rows = rows.reshape(-1, rows.shape[-1])
    ids = ids.reshape(len(rows), -1)
    return Gradient(ids, rows, None if scales is None else scales.reshape(ids.shape))


def add_weight_decay(gradient: Gradient, vectors: Array, decays: Array) -> Gradient:
    """Add the gradient of decay / 2 * |vector|**2, for each vector and its decay."""
    ids, rows, scales = gradient
    penalty = (decays[..., None] * vectors).reshape(rows.shape)
    return Gradient(ids, (rows if scales is None else scales * rows) + penalty)


def weigh_uses(example_counts: Array, objective: Objective) -> Array:
    """A token's use counts as 1 in prose, and less or more if it has fewer or more examples."""
    return example_counts / tuning.FULL_USE[objective.model]


def gather(table: Array, ids: Array) -> Array:
    """Look rows up without bounds checks: batching.py and huffman.py produce only valid ids."""
    return table.at[ids.astype(jnp.uint32)].get(mode="promise_in_bounds")


def compute_logistic_loss(
    scores: Array, weights: Array, positive_weights: Array | float
) -> tuple[Array, Array]:
    """Return the summed loss and its gradient, given the weights of all labels and of the 1s.

    A label of 1 costs -log sigmoid(score) = softplus(score) - score, and a 0 costs softplus(score).
    """
    exps = jnp.exp(jnp.minimum(scores, 60))  # one exp, which cannot overflow, serves both functions
    softplus = jnp.maximum(jnp.log(1 + exps), scores)  # above 60 it equals the score in float32
    sigmoid = exps / (1 + exps)
    # Without the where, XLA moves the log into its sum kernel, which is three times as slow.
    loss = jnp.where(weights > 0, weights * softplus - positive_weights * scores, 0).sum()
    return loss, weights * sigmoid - positive_weights


def compute_pairwise_loss(
    a: Array, b: Array, weights: Array, positive_weights: Array | float, offset: float
) -> tuple[Array, Array, Array]:
    """Score each of a (G, ..., D) with each of b (G, n, D). Return the loss, d_a and d_b."""
    G, n, D = b.shape
    flat = a.reshape(G, -1, D)
    scores = (flat @ b.mT).reshape(*a.shape[:-1], n) - offset
    loss, errors = compute_logistic_loss(scores, weights, positive_weights)
    errors = errors.reshape(G, -1, n)
    return loss, (errors @ b).reshape(a.shape), errors.mT @ flat


def compute_target_loss(
    table: Array, ids: Array, signs: Array, h: Array, targets: Array, objective: Objective
) -> tuple[Array, Gradient, Array]:
    """The loss on each token's own output vectors, table[ids], whose labels are the signs."""
    outputs = gather(table, ids)  # (R, L, K, D)
    weights, positives = abs(signs), signs > 0  # (R, L, K); a sign of 0 is padding
    if objective.model == "skipgram":  # each h is scored with the outputs of its neighbours
        pair_weights = targets[:, :, None, :]  # (R, L, 1, L)
        labels = pair_weights * weights[..., None], pair_weights * positives[..., None]
        loss, d_outputs, d_h = compute_pairwise_loss(outputs, h, *labels, objective.offset)
        return loss, make_gradient(ids, d_outputs), d_h
    scores = jnp.einsum("rld,rlkd->rlk", h, outputs) - objective.offset
    loss, errors = compute_logistic_loss(scores, targets * weights, targets * positives)
    return loss, make_gradient(ids, h, errors), jnp.einsum("rlk,rlkd->rld", errors, outputs)


def compute_negative_sampling_loss(
    table: Array, ids: Array, h: Array, targets: Array, noise: Array, objective: Objective
) -> tuple[Array, list[Gradient], Array]:
    """Label the targets 1, and label 0 the noise words (G, S) that each group of rows shares."""
    (G, S), ids = noise.shape, ids[..., None]
    loss, gradient, d_h = compute_target_loss(table, ids, jnp.ones_like(ids), h, targets, objective)
    weights = targets.sum(axis=-1).reshape(G, -1, 1) * (objective.negative / S)
    groups, outputs = h.reshape(G, -1, h.shape[-1]), gather(table, noise)
    offset = objective.offset
    noise_loss, d_groups, d_noise = compute_pairwise_loss(groups, outputs, weights, 0, offset)
    decays = objective.weight_decay * weigh_uses(targets.sum(axis=-1, keepdims=True), objective)
    noise_decays = decays.reshape(G, -1).mean(axis=1, keepdims=True)
    gradients = [
        add_weight_decay(gradient, gather(table, ids), decays),
        add_weight_decay(make_gradient(noise, d_noise), outputs, noise_decays),
    ]
    return loss + noise_loss, gradients, d_h + d_groups.reshape(h.shape)


def compute_hierarchical_loss(
    table: Array, ids: Array, h: Array, targets: Array, paths: TreePaths, objective: Objective
) -> tuple[Array, list[Gradient], Array]:
    """Label each node on the path from the root to a target with the branch that the path takes.

    All paths run through the same few top nodes, so these take one product with all of h.
    """
    nodes, signs, top_signs = (gather(array, ids) for array in paths)
    loss, gradient, d_h = compute_target_loss(table, nodes, signs, h, targets, objective)
    top_ids = jnp.arange(top_signs.shape[-1], dtype=np.int32)[None]
    apply_targets = jnp.matmul if objective.model == "skipgram" else jnp.multiply
    weights, positive_weights = (
        apply_targets(targets, mask.astype(h.dtype)).reshape(1, -1, top_ids.size)
        for mask in (top_signs != 0, top_signs > 0)
    )
    flat, outputs = h.reshape(1, -1, h.shape[-1]), gather(table, top_ids)
    top_loss, d_flat, d_top = compute_pairwise_loss(flat, outputs, weights, positive_weights, 0)
    return loss + top_loss, [gradient, make_gradient(top_ids, d_top)], d_h + d_flat.reshape(h.shape)


@jax.default_matmul_precision("float32")  # a GPU would round the factors to about three digits
def compute_gradients(
    vectors: Array, outputs: Array, paths: TreePaths | None, batch: Batch, objective: Objective
) -> tuple[Array, tuple[list[Gradient], list[Gradient]]]:
    """Return a batch's [summed loss, number of examples], and the gradients of the two tables."""
    L = batch.ids.shape[-1]
    ids, lines = batch.ids.reshape(-1, L), batch.lines.reshape(-1, L)  # (R, L)
    band = batching.get_window_weights(abs(np.arange(L)[:, None] - np.arange(L)), objective.window)
    same_line = (lines[:, :, None] == lines[:, None, :]) & (lines[:, :, None] >= 0)
    pairs = same_line * band.astype(np.float32)  # (R, L, L)
    totals = pairs.sum(axis=-1, keepdims=True)  # (R, L, 1)
    x = gather(vectors, ids)  # (R, L, D)

    if objective.model == "skipgram":  # each word predicts its neighbours
        h, targets = x, pairs
    else:  # the weighted mean of its neighbours predicts each word
        mean = pairs / jnp.where(totals > 0, totals, 1)
        h, targets = mean @ x, (totals > 0).astype(x.dtype)

    if paths is None:
        result = compute_negative_sampling_loss(outputs, ids, h, targets, batch.noise, objective)
    else:
        result = compute_hierarchical_loss(outputs, ids, h, targets, paths, objective)
    loss, output_gradients, d_h = result
    d_x = d_h if objective.model == "skipgram" else mean.mT @ d_h
    decays = objective.weight_decay * weigh_uses(targets.sum(axis=-1), objective)
    gradient = add_weight_decay(make_gradient(ids, d_x), x, decays)
    return jnp.stack([loss, targets.sum()]), ([gradient], output_gradients)
