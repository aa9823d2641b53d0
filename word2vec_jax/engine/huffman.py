"""The Huffman tree of hierarchical softmax.

With V words, nodes 0 to V - 2 are the inner nodes, the heaviest first, so 0 is the root. Word w is
node V - 1 + w. children[n] is the child for the label 0, then the child for the label 1.
"""

from collections import deque

import numpy as np

from word2vec_jax.engine import tuning
from word2vec_jax.engine.types import TreePaths


def build_tree(weights: np.ndarray, tie_break: np.ndarray) -> np.ndarray:
    """Return children (V - 1, 2), by merging the two lightest nodes until one is left."""
    V = len(weights)
    order = np.lexsort((tie_break, weights))
    leaves = deque(zip(weights[order].tolist(), (order + V - 1).tolist(), strict=True))
    merged: deque[tuple[float, int]] = deque()  # created in order of weight, so it stays sorted

    def pop_lightest() -> tuple[float, int]:
        use_leaf = leaves and (not merged or leaves[0][0] <= merged[0][0])
        return (leaves if use_leaf else merged).popleft()

    children = []
    for node in range(V - 2, -1, -1):
        (first_weight, first), (second_weight, second) = pop_lightest(), pop_lightest()
        children.append((first, second))
        merged.append((first_weight + second_weight, node))
    return np.array(children[::-1], np.int32).reshape(V - 1, 2)


def is_tree(children: np.ndarray, V: int) -> bool:
    """Whether each node but the root is the child of exactly one earlier node."""
    return bool(
        children.shape == (V - 1, 2)
        and children.dtype.kind == "i"
        and (np.sort(children, axis=None) == np.arange(1, 2 * V - 1)).all()
        and (children > np.arange(V - 1)[:, None]).all()
    )


def trace_paths(children: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's path up to the root: nodes (V, depth) and signs (V, depth).

    A sign is +1 for the label 1, -1 for the label 0, and 0 in the padding after the root.
    """
    V = len(children) + 1
    parent, sign = np.zeros(2 * V - 1, np.int32), np.zeros(2 * V - 1, np.int8)
    parent[children], sign[children] = np.arange(V - 1)[:, None], (-1, 1)
    current: np.ndarray = np.arange(V - 1, 2 * V - 1)
    nodes, signs = [], []
    while current.any():
        signs.append(sign[current])
        current = parent[current]
        nodes.append(current)
    return np.stack(nodes, axis=1), np.stack(signs, axis=1)


def sum_node_weights(children: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The summed weights of the words below each inner node."""
    nodes, signs = trace_paths(children)
    return np.bincount(nodes.ravel(), (abs(signs) * weights[:, None]).ravel())


def split_paths(children: np.ndarray) -> TreePaths:
    """trace_paths' nodes and signs below the top nodes (V, K), and the signs (V, top nodes)."""
    (nodes, signs), top_count = trace_paths(children), tuning.TOP_NODES
    is_top = (nodes < top_count) & (signs != 0)
    top_signs = np.zeros((len(nodes), min(top_count, len(children))), np.int8)
    top_signs[np.nonzero(is_top)[0], nodes[is_top]] = signs[is_top]
    is_lower = nodes >= top_count  # these come first in each path
    depth = max(is_lower.sum(axis=1).max(), 1)
    return (nodes * is_lower)[:, :depth], (signs * is_lower)[:, :depth], top_signs


def compute_leaf_probabilities(children: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The product of sigmoid(sign * score) along each word's path, one level at a time."""
    V = len(children) + 1
    branch_costs = np.logaddexp(0, scores[:, None] * (1, -1))  # (V - 1, 2)
    costs, nodes = np.zeros(2 * V - 1), np.zeros(1, int)
    while len(nodes):
        below = children[nodes]
        costs[below] = costs[nodes, None] + branch_costs[nodes]
        nodes = below[below < V - 1]
    return np.exp(-costs[V - 1 :])
