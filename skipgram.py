"""Skip-gram in plain NumPy: predict the words around each word, with the gradient written out.

docs/skipgram.md derives every line. V is the number of words, and N the size of a word's vector.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

import dataprocessing
from word2vec_jax import argument_checks, divergence, limits, models, progress_bars, queries
from word2vec_jax.cli import command, flags, reports
from word2vec_jax.schemas import Model, Params, Ranking, Report, SkipgramData, StrPath
from word2vec_jax.text import sources, vocabulary

N = 20  # the size of the hidden layer
WINDOW = 5  # context words on each side of the center word
ALPHA = 0.05  # the first learning rate, at that N and WINDOW


def generate_training_data(
    sentences: Iterable[str], window: int = WINDOW, min_count: int = 1, tokenized: bool = False
) -> SkipgramData:
    """Number the words of the sentences, and count the center words (T) and their pairs."""
    sentences = argument_checks.check_strings(sentences, "the sentences")
    argument_checks.reject_file_names(sentences, "read the files, and pass their lines")
    limits.check_settings(window=window, min_count=min_count)
    lines = [dataprocessing.words_of(sentence, tokenized) for sentence in sentences]
    counts = Counter(word for line in lines for word in line)
    vocabulary.check_text(counts, min_count)

    Word2Idx = dataprocessing.build_vocabulary(counts, min_count)
    ids = [[Word2Idx[word] for word in line if word in Word2Idx] for line in lines]
    ids = [line for line in ids if len(line) > 1]  # a single word has no context
    paired_ids = {*line for line in ids}
    isolated_words = [word for word, index in Word2Idx.items() if index not in paired_ids]
    vocabulary.warn_of_isolated_words(isolated_words, len(Word2Idx))
    data = SkipgramData(
        Word2Idx=Word2Idx,
        sentences=ids,
        counts=np.array([counts[word] for word in Word2Idx]),
        T=sum(map(len, ids)),
        pairs=0,
        window=window,
        tokenized=tokenized,
        token_count=counts.total(),
    )
    data["pairs"] = sum(len(context) for _, context in examples(data))
    divergence.check_pair_count(data["pairs"], f"min_count={min_count}", "lower --min-count")
    return data


def examples(data: SkipgramData) -> Iterator[tuple[int, list[int]]]:
    """Each center word, in corpus order, with its context. Windows stop where a sentence does."""
    m = data["window"]
    for sentence in data["sentences"]:
        for t, center in enumerate(sentence):
            yield center, sentence[max(t - m, 0) : t] + sentence[t + 1 : t + 1 + m]


def word_to_one_hot(word: str, Word2Idx: dict[str, int]) -> np.ndarray:
    """The input layer x: (V,)."""
    index = queries.get_word_index(word, Word2Idx)
    return dataprocessing.one_hot([index], len(Word2Idx)).toarray()[0]


def init_params(V: int, dim: int = N, seed: int = 0) -> Params:
    rng = np.random.default_rng(seed)
    return {
        "W": rng.uniform(-0.8, 0.8, (V, dim)).astype(np.float32),  # a row for each center word
        "W_prime": rng.uniform(-0.8, 0.8, (dim, V)).astype(np.float32),  # a column for each context
    }


def softmax(u: np.ndarray) -> np.ndarray:
    exps = np.exp(u - u.max())  # the shift changes nothing, and keeps exp from overflowing
    return exps / exps.sum()


def forward(params: Mapping, center: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if not 0 <= center < len(params["W"]):  # NumPy would count a negative index from the end
        raise ValueError(f"center must be an index from 0 to {len(params['W']) - 1}")
    h = params["W"][center]  # (N,)  W.T @ x, for a one-hot x, is just this row of W
    u = params["W_prime"].T @ h  # (V,)
    y = softmax(u)  # (V,)
    return h, u, y


def loss(u: np.ndarray, y: np.ndarray, context: list[int]) -> float:
    """-sum(log y[o]) over the context words o, which is C * log(sum(exp(u))) - sum(u[o])."""
    top = y.argmax()
    log_sum_exp = u[top] - np.log(y[top])  # true of any word; the top one's y cannot round to 0
    return float(len(context) * log_sum_exp - u.take(context).sum())


def backward(
    params: Params, h: np.ndarray, y: np.ndarray, context: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The loss's gradient for the center word's row of W (the other rows have none) and W_prime."""
    if not 0 <= min(context) <= max(context) < len(y):
        raise ValueError(f"context must contain indices from 0 to {len(y) - 1}")
    e = len(context) * y  # (V,)  dL/du = C * y - counts
    for o in context:
        e[o] -= 1  # twice for a word that occurs twice
    dh = params["W_prime"] @ e  # (N,)
    dW_prime = np.outer(h, e)  # (N, V)
    return dh, dW_prime


def step(params: Params, center: int, context: list[int], alpha: float) -> float:
    """Update the parameters in place for one center word. Returns the loss before the update."""
    h, u, y = forward(params, center)
    dh, dW_prime = backward(params, h, y, context)
    dW_prime *= alpha  # in place, to avoid a second (N, V) array
    params["W_prime"] -= dW_prime
    params["W"][center] -= alpha * dh
    return loss(u, y, context)


def decay(alpha: float, epoch: int) -> float:
    """The rate after an epoch, counting epochs from 0."""
    return alpha / (1 + alpha * epoch)


def choose_alpha(window: int, dim: int) -> float:
    """A step changes the scores in proportion to the context's size and to h @ h."""
    return ALPHA * min(WINDOW / window, 1) * min(N / dim, 1) ** 0.5


def choose_epochs(data: SkipgramData) -> int:
    """An epoch costs T x V. After 50, alpha is too small to gain much."""
    return int(np.clip(1.2e10 / (data["T"] * len(data["Word2Idx"])), 2, 50))


def compute_untrained_loss(params: Params, data: SkipgramData) -> float:
    """J for context words that are drawn at random."""
    _, u, y = forward(params, 0)
    return loss(u, y, list(range(len(y)))) / len(y) * data["pairs"] / data["T"]


def train(
    data: SkipgramData,
    epochs: int | None = None,
    dim: int = N,
    lr: float | None = None,
    seed: int = 0,
    report: Report = reports.print_epoch,
) -> tuple[Params, list[float]]:
    """Train on the result of generate_training_data. Returns params and each epoch's J."""
    V, T = len(data["Word2Idx"]), data["T"]
    limits.check_settings(epochs=epochs, dim=dim, lr=lr, seed=seed)
    limits.check_table(V, dim, limits.MAX_SOFTMAX_TABLE_SIZE)
    epochs = choose_epochs(data) if epochs is None else epochs
    alpha = lr or choose_alpha(data["window"], dim)
    params, losses = init_params(V, dim, seed), []
    untrained_J = compute_untrained_loss(params, data)

    for epoch in range(1, epochs + 1):
        J = 0.0
        with np.errstate(all="ignore"):  # check_finite reports an overflow
            for center, context in progress_bars.show_progress(examples(data), f"Epoch {epoch}", T):
                J += step(params, center, context, alpha) / T
        divergence.check_finite(J)
        losses.append(J)
        report(epoch, J)
        alpha = decay(alpha, epoch - 1)

    divergence.check_convergence(losses, untrained_J, params.values())
    return params, losses


def predict(model: Model, word: str, top: int = 5) -> Ranking:
    """The words likeliest to occur near a word."""
    argument_checks.check_model(model)
    _, _, y = forward(model, queries.get_word_index(word, model["Word2Idx"]))
    return queries.select_top_k(model["words"], y, top)


def model_of(data: SkipgramData, params: Params, losses: list[float]) -> Model:
    """Combine the results into the model that predict and embeddings.save take."""
    results = {"losses": losses, "mean_context": data["pairs"] / data["T"], **params}
    return models.make_model("skipgram", data, params["W"], **results)


def load(path: StrPath) -> Model:
    return models.load_model(path, "skipgram", W="VD", W_prime="DV")


@command.wrap_main
def main() -> None:
    parser = flags.create_trainer_parser(__doc__, "list a word's context", dataprocessing.SAMPLE)
    flags.add_paragraphs_flag(parser)
    parser.add_argument("--window", type=int, default=WINDOW, help="context words on each side")
    parser.add_argument("--min-count", type=int, default=1, help="drop rarer words")
    parser.add_argument("--dim", type=int, default=N, help="numbers in a word's vector")
    parser.add_argument("--epochs", type=int, help="passes over the text (default: by its size)")
    parser.add_argument("--lr", type=float, help="the first rate (default: by --window and --dim)")
    parser.add_argument("--seed", type=int, default=0, help="for the initial weights")
    args = flags.parse_corpus_args(parser)

    if args.load is not None:
        model = load(args.load)
    else:
        lines = sources.read_lines(args.corpus, paragraphs=args.paragraphs, **args.file_options)
        data = generate_training_data(lines, args.window, args.min_count, args.tokenized)
        if args.predict is not None:  # reject an unknown word before training
            queries.get_word_index(args.predict, data["Word2Idx"])
        epochs = choose_epochs(data) if args.epochs is None else args.epochs
        reports.print_header(data, f"T = {data['T']}, pairs = {data['pairs']}", epochs)
        params, losses = train(data, epochs, args.dim, args.lr, args.seed)
        model = model_of(data, params, losses)
    if args.save:
        models.save(args.save, model)

    if args.predict is None:
        reports.print_neighbours(model)
    word = args.predict or model["words"][reports.select_example_words(model)[0]]
    reports.print_prediction(word, predict(model, word))


if __name__ == "__main__":
    main()
