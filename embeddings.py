"""Save and load vectors and models. The suffix of a file selects its format.

A model is a dict with "words", "vectors" (V, D) and, if this project trained it, "kind", "counts",
"losses", "Word2Idx", its settings and its parameters. docs/formats.md lists the keys.
"""

from word2vec_jax.models import load_model, load_vectors, save

__all__ = ["load_model", "load_vectors", "save"]
