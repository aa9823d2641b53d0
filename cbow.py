"""CBOW: learn word embeddings by predicting each word from the words around it."""

import math
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy import optax  # lazy: loaded at first use, so SGD does not need it

import dataprocessing
from word2vec_jax import argument_checks, divergence, limits, models, progress_bars, queries
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.schemas import CbowData, Model, Params, Ranking, Report, StrPath, Vocabulary

DIM = 50  # the size of the hidden layer, and so of an embedding
BATCH_SIZE = 128  # the most examples in one step
OPTIMIZER = "sgd"
LEARNING_RATES = {"sgd": 1.0, "adam": 0.003, "rmsprop": 0.003}  # all but sgd are Optax's
SEED = 0  # for the initial weights and the order of the examples
MAX_EPOCHS = 300  # of a default run
MAX_SCORES = 20_000_000_000  # epochs x N x V of a default run: about three minutes on two cores


def init_params(V: int, dim: int = DIM, seed: int = SEED) -> Params:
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
    return -jnp.sum(y * jax.nn.log_softmax(Z2)) / len(y)


@jax.jit
def step(params: Params, x: Array, y: Array, lr: float) -> tuple[Params, Array]:
    """One step of gradient descent. Returns the new parameters and the loss before the step."""
    batch_loss, grads = jax.value_and_grad(loss)(params, x, y)
    params = {name: params[name] - lr * grads[name] for name in params}
    return params, batch_loss


@jax.jit(static_argnames="optimizer")
def optax_step(params: Params, x: Array, y: Array, lr: float, optimizer: str, state: Any) -> tuple:
    """What --optimizer calls in place of step, with an update rule of Optax and its state."""
    batch_loss, grads = jax.value_and_grad(loss)(params, x, y)
    rule = getattr(optax, optimizer)(lr)  # optax.adam(lr), for example
    if state is None:
        state = rule.init(params)
    updates, state = rule.update(grads, state, params)
    return optax.apply_updates(params, updates), batch_loss, state


def split_batches(row_numbers: np.ndarray, batch_size: int) -> list[np.ndarray]:
    """Batches of nearly equal size, none larger than batch_size."""
    return np.array_split(row_numbers, math.ceil(len(row_numbers) / batch_size))


def train(
    data: CbowData,
    epochs: int | None = None,
    dim: int | None = None,
    batch_size: int | None = None,
    optimizer: str = OPTIMIZER,
    lr: float | None = None,
    seed: int = SEED,
    report: Report = reports.print_epoch,
    holdout: float = 0,
    params: Params | None = None,
) -> tuple[Params, list[float]]:
    """Return the weights and each epoch's loss. Pass params to continue from earlier weights."""
    dim = DIM if dim is None else dim
    batch_size = BATCH_SIZE if batch_size is None else batch_size
    limits.check_choice("optimizer", optimizer, LEARNING_RATES)
    limits.check_settings(epochs=epochs, lr=lr, seed=seed)
    argument_checks.check_cbow_arguments(data, dim, batch_size, holdout, params)
    epochs = choose_epochs(data) if epochs is None else epochs
    lr = choose_lr(optimizer, batch_size) if lr is None else lr
    jax.clear_caches()  # jit reuses the step it last compiled, and would miss a notebook's edit

    x_train, y_train = dataprocessing.rows(data)  # (N, V) each, zeros not stored
    N, V = x_train.shape
    train_count = N - round(N * holdout)  # the rows after these are held out
    params = init_params(V, dim, seed) if params is None else params
    rng = np.random.default_rng([seed, 1])  # shuffles; the 1 makes it independent of init_params
    state = None  # Optax's, such as Adam's running means
    untrained_loss = math.log(V)  # a run that ends far above this has diverged
    losses = []

    for epoch in range(1, epochs + 1):
        batches = split_batches(rng.permutation(train_count), batch_size)
        batch_losses = []
        for batch in progress_bars.show_progress(batches, f"Epoch {epoch}"):
            x, y = x_train[batch].toarray(), y_train[batch].toarray()  # (B, V) each
            jax.block_until_ready(params)  # or batches would queue up in memory, ahead of JAX
            if optimizer == "sgd":
                params, batch_loss = step(params, x, y, lr)
            else:
                params, batch_loss, state = optax_step(params, x, y, lr, optimizer, state)
            batch_losses.append(batch_loss)

        batch_sizes = [len(batch) for batch in batches]
        losses.append(float(np.average(batch_losses, weights=batch_sizes)))
        if epoch == 1:  # an edited loss may start higher than log V
            untrained_loss = max(untrained_loss, float(batch_losses[0]))
        divergence.check_finite(losses[-1])
        if holdout:
            x_held_out, y_held_out = x_train[train_count:], y_train[train_count:]
            report(epoch, losses[-1], evaluate(params, x_held_out, y_held_out, batch_size))
        else:
            report(epoch, losses[-1])

    params = {name: np.array(params[name]) for name in params}  # from JAX's arrays to NumPy's
    divergence.check_convergence(losses, untrained_loss, params.values())
    return params, losses


def evaluate(params: Params, x_rows: Any, y_rows: Any, batch_size: int) -> float:
    """The loss of some rows of x_train and y_train: the mean over their batches, with no update."""
    row_count, total = x_rows.shape[0], 0.0
    for batch in split_batches(np.arange(row_count), batch_size):
        x, y = x_rows[batch].toarray(), y_rows[batch].toarray()
        total += float(jax.jit(loss)(params, x, y)) * len(batch)
    return total / row_count


def choose_epochs(data: CbowData) -> int:
    """An epoch scores V words for each of N examples, so a longer text gets fewer epochs."""
    N, V = len(data["centers"]), len(data["Word2Idx"])
    return int(np.clip(MAX_SCORES // (N * V), 1, MAX_EPOCHS))


def choose_lr(optimizer: str, batch_size: int) -> float:
    """A batch of under 128 examples has a noisier gradient, so it gets a lower rate."""
    scale = min(batch_size / 128, 1)
    return LEARNING_RATES[optimizer] * (scale if optimizer == "sgd" else math.sqrt(scale))


def encode_phrase(phrase: str, model: Vocabulary) -> np.ndarray:
    """The input x (1, V) for the blank in a phrase, built as a row of x_train is."""
    before, after = queries.split_at_blank(phrase)
    left = dataprocessing.words_of(before, model["tokenized"])
    right = dataprocessing.words_of(after, model["tokenized"])
    context, is_known = queries.find_context(left, right, model)  # (C,) each, left to right
    one_hots = dataprocessing.one_hot([context], len(model["Word2Idx"]))
    row_sum = dataprocessing.average(one_hots).sum()  # 1, as in x_train
    for position in np.flatnonzero(~is_known):  # leave out an unknown or missing word
        one_hots[position] *= 0
    x = dataprocessing.average(one_hots).toarray()
    return x * row_sum / x.sum()


def predict(model: Model, phrase: str, top: int = 5) -> Ranking:
    """The likeliest words for the blank in a phrase such as "the old _ sailed home"."""
    argument_checks.check_model(model)
    _, probs = forward(model, jnp.asarray(encode_phrase(phrase, model)))
    return queries.select_top_k(model["words"], np.asarray(probs[0]), top)


def model_of(data: CbowData, params: Params, losses: list[float]) -> Model:
    """Combine the results into the model that predict and embeddings.save take."""
    return models.make_model("cbow", data, params["W1"], losses=losses, **params)


def load(path: StrPath) -> Model:
    """Open a saved model, and check its shapes: V words, D = dim."""
    return models.load_model(path, "cbow", W1="VD", b1="D", W2="DV", b2="V")


@command.wrap_main
def main() -> None:
    query_help = "fill a blank: 'the old _ sailed home'"
    parser = flags.create_trainer_parser(__doc__, query_help, dataprocessing.SAMPLE)
    add = parser.add_argument
    add("--window", type=int, default=dataprocessing.WINDOW, help="context words on each side")
    add("--min-count", type=int, default=dataprocessing.MIN_COUNT, help="drop rarer words")
    add("--dim", type=int, default=DIM, help="numbers in a word's embedding")
    add("--epochs", type=int, help="passes over the text (default: by its size)")
    add("--batch-size", type=int, default=BATCH_SIZE, help="the most examples in one step")
    add("--optimizer", choices=LEARNING_RATES, default=OPTIMIZER, help="all but sgd need Optax")
    add("--lr", type=float, help="the learning rate (default: by --optimizer and --batch-size)")
    add("--seed", type=int, default=SEED, help="the same seed gives the same result")
    add("--holdout", type=float, default=0, help="the fraction to evaluate on, and not train on")
    args = flags.parse_corpus_args(parser)

    if args.load is not None:
        model, data = load(args.load), None
    else:
        data = dataprocessing.prepare(
            args.corpus, args.window, args.min_count, args.tokenized, **args.file_options
        )
        if args.predict is not None:  # reject a bad phrase before training
            encode_phrase(args.predict, data)
        epochs = choose_epochs(data) if args.epochs is None else args.epochs
        N, V = len(data["centers"]), len(data["Word2Idx"])
        reports.print_header(data, f"N = {N}, log V = {math.log(V):.4f}", epochs)
        params, losses = train(
            data,
            epochs=epochs,
            dim=args.dim,
            batch_size=args.batch_size,
            optimizer=args.optimizer,
            lr=args.lr,
            seed=args.seed,
            holdout=args.holdout,
        )
        model = model_of(data, params, losses)
    if args.save:
        models.save(args.save, model)

    if args.predict is None:
        reports.print_embedding(model)
        reports.print_neighbours(model)
    phrase = args.predict or reports.select_example_phrase(data, model)
    if phrase:
        reports.print_prediction(phrase, predict(model, phrase))


if __name__ == "__main__":
    main()
