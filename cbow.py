"""CBOW: learn word embeddings by predicting each word from the words around it."""

from collections.abc import Mapping

import jax
import numpy as np
from jax import Array

import dataprocessing
import embeddings
from word2vec_jax import divergence, limits, queries
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.schemas import CbowData, CbowModel, Params, Ranking, Report, StrPath
from word2vec_jax.teaching import batches, checks, evaluation, optimizers

DIM = 50  # the size of the hidden layer, and so of an embedding
BATCH_SIZE = 128  # examples in one step


def init_params(V: int, dim: int = DIM, seed: int = 0) -> Params:
    """A small W1 makes the first prediction uniform. A larger W2 lets gradients reach W1."""
    rng = np.random.default_rng(seed)
    return {
        "W1": rng.standard_normal((V, dim), np.float32) * 0.01,  # row i is word i's embedding
        "b1": np.zeros(dim, np.float32),
        "W2": rng.standard_normal((dim, V), np.float32) / dim**0.5,
        "b2": np.zeros(V, np.float32),
    }


def forward(params: Mapping, x: Array) -> tuple[Array, Array]:
    """From averaged one-hots (B, V) to each word's score and probability of being the center."""
    W1, b1, W2, b2 = params["W1"], params["b1"], params["W2"], params["b2"]
    Z1 = x @ W1 + b1  # (B, dim)
    A1 = jax.nn.relu(Z1)  # (B, dim)
    Z2 = A1 @ W2 + b2  # (B, V)
    probs = jax.nn.softmax(Z2)  # (B, V)
    return Z2, probs


def loss(params: Params, x: Array, y: Array) -> Array:
    """The batch's mean cross-entropy. log_softmax(Z2) is log(probs), even if probs rounds to 0."""
    Z2, _ = forward(params, x)
    return -(y * jax.nn.log_softmax(Z2)).sum() / len(y)


@jax.jit
def step(params: Params, x: Array, y: Array, lr: float) -> tuple[Params, Array]:
    """One step of gradient descent. Returns the new parameters and the loss before the step."""
    batch_loss, grads = jax.value_and_grad(loss)(params, x, y)
    params = {name: params[name] - lr * grads[name] for name in params}
    return params, batch_loss


def choose_epochs(data: CbowData) -> int:
    """An epoch costs N x V, so this is about the same work for a page as for a book."""
    return int(np.clip(2e10 / (len(data["centers"]) * len(data["Word2Idx"])), 1, 300))


@jax.default_matmul_precision("float32")  # a GPU would round the factors to about three digits
def train(
    data: CbowData,
    epochs: int | None = None,
    dim: int | None = None,
    batch_size: int | None = None,
    optimizer: str = "sgd",
    lr: float | None = None,
    seed: int = 0,
    report: Report = reports.print_epoch,
    holdout: float = 0,
    params: Params | None = None,
) -> tuple[Params, list[float]]:
    """Train on dataprocessing.prepare's result, from any params. Returns new params and losses."""
    dim = DIM if dim is None else dim
    batch_size = BATCH_SIZE if batch_size is None else batch_size
    limits.check_settings(epochs=epochs, optimizer=optimizer, lr=lr, seed=seed)
    checks.check_sizes(data, dim, batch_size, holdout)
    epochs = choose_epochs(data) if epochs is None else epochs
    lr = lr or optimizers.choose_lr(optimizer, batch_size)  # for SGD, 1 at a batch size of 128

    x_train, y_train = dataprocessing.rows(data, slice(None))
    examples, held_out = batches.split_examples(x_train, y_train, holdout)
    V, rng, losses = x_train.shape[1], np.random.default_rng([seed, 1]), []
    params = init_params(V, dim, seed) if params is None else checks.copy_params(params, V)
    jax.clear_caches()  # compile anew, in case the functions above were edited
    update = optimizers.create_update(optimizer, step, loss, params)  # for SGD, this is step

    for epoch in range(1, epochs + 1):
        batch_losses = []
        for x, y, batch_fraction in batches.generate_batches(examples, batch_size, rng, epoch):
            # A short last batch takes a short step.
            params, batch_loss = update(params, x, y, lr * batch_fraction)
            batch_losses.append((batch_loss, batch_fraction))
        losses.append(batches.average_losses(batch_losses))
        report(epoch, losses[-1], *evaluation.compute_holdout_loss(loss, params, held_out))

    divergence.check_convergence(losses, np.log(V), *params.values())
    return jax.device_get(params), losses


def predict(model: CbowModel, phrase: str, top: int = 5) -> Ranking:
    """The likeliest words for the blank in a phrase such as "the old _ sailed home"."""
    context, _ = queries.find_context(phrase, model, dataprocessing.words_of)
    x = dataprocessing.average(dataprocessing.one_hot(context, len(model["words"])))
    _, probs = forward(model, x.toarray())
    return queries.select_top_k(model["words"], np.asarray(probs), top)


def model_of(data: CbowData, params: Params, losses: list[float]) -> CbowModel:
    """Combine the results into the model that predict and embeddings.save take."""
    return embeddings.make_model("cbow", data, params["W1"], losses=losses, **params)


def load(path: StrPath) -> CbowModel:
    return embeddings.load_model(path, "cbow", W1="VD", b1="D", W2="DV", b2="V")


@command.wrap_main
def main() -> None:
    args = flags.parse_corpus_args(
        __doc__,
        {"dim": DIM, "batch_size": BATCH_SIZE},
        flags.BLANK_HELP,
        text_options=dataprocessing.prepare,
        training_options=train,
    )
    if args.load is not None:
        model, data = load(args.load), None
    else:
        data = dataprocessing.prepare(args.corpus, **args.text_options)
        if args.predict is not None:  # reject a bad phrase before training
            queries.find_context(args.predict, data, dataprocessing.words_of)
        options = {"epochs": choose_epochs(data)} | args.training_options
        reports.print_cbow_header(data, options["epochs"])
        model = model_of(data, *train(data, **options))
    if args.save:
        embeddings.save(args.save, model)

    if args.predict is None:
        reports.print_embedding(model)
        reports.print_neighbours(model)
    if phrase := args.predict or reports.select_example_phrase(data, model):
        reports.print_prediction(phrase, predict(model, phrase))


if __name__ == "__main__":
    main()
