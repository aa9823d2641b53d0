"""Draw a map of word vectors, or a model's loss curve."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

# These are optional and slow to load, so each is imported at first use.
lazy import textalloc
lazy from matplotlib import colormaps, colors, font_manager, rc_context
lazy from matplotlib.figure import Figure
lazy from sklearn.decomposition import PCA
lazy from sklearn.manifold import TSNE
lazy from threadpoolctl import threadpool_limits

import explore
from word2vec_jax import limits, models, queries
from word2vec_jax.cli import command, flags
from word2vec_jax.errors import InputError, warn
from word2vec_jax.formats import atomic_write
from word2vec_jax.schemas import Space, StrPath

METADATA: dict[str, Any] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
CREATOR_FIELDS = {  # as Matplotlib writes them
    ".png": b"tEXtSoftware\0Matplotlib version",
    ".svg": b"<dc:title>Matplotlib v",
    ".pdf": b"/Creator (Matplotlib v",
}
STYLE: Any = {"svg.hashsalt": "", "pdf.fonttype": 42}  # TrueType: publishers reject Type 3 fonts
WORD_COUNT, NEIGHBOUR_COUNT = 100, 8  # the default --top, without and with --words
MAX_LABELS = 1000
MISSING_GLYPH = "Glyph|Matplotlib currently"  # a warning for each letter; select_fonts gives one


def select_words(space: Space, words: Sequence[str], top: int | None) -> dict[str, int]:
    """The words to draw, each with the number of its group."""
    requested = list(dict.fromkeys(queries.get_vectors(space, words)[0]))
    if top is None:
        top = NEIGHBOUR_COUNT if requested else WORD_COUNT
    limits.check_range("top", top, 0 if requested else 1, limits.RANGES["top"][1])
    count = min(len(requested) * (top + 1) if requested else top, len(space["words"]))
    if (count := max(count, len(requested))) > MAX_LABELS:
        raise InputError(f"{count:,} words exceed a map's limit of {MAX_LABELS:,}: lower --top")
    if not requested:
        V = len(space["words"])
        start = min(V // 10, 500, V - count) if V >= 1000 else 0  # skips most function words
        return dict.fromkeys(space["words"][start : start + count], 0)
    groups = queries.build_index(requested)
    neighbours = [
        (-cosine, group, neighbour)
        for group, word in enumerate(requested)
        for neighbour, cosine in (explore.similar(space, word, top) if top else [])
    ]
    for _, group, word in sorted(neighbours):  # a shared neighbour joins the nearest word's group
        groups.setdefault(word, group)
    return groups


def project(vectors: np.ndarray, method: str = "pca", seed: int = 0) -> np.ndarray:
    """(n, D) -> (n, 2)."""
    if (vectors == vectors[0]).all():
        return np.zeros((len(vectors), 2))
    vectors = np.pad(vectors.astype(np.float64), [(0, 0), (0, vectors.shape[1] < 2)])
    vectors -= vectors.mean(axis=0)  # or nearly parallel vectors lose their differences to rounding
    if method == "pca" or len(vectors) <= 3:  # three points lie in a plane, which PCA finds
        return PCA(2, random_state=seed).fit_transform(vectors)

    perplexity = min(30, (len(vectors) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, init="random", random_state=seed)  # this loads OpenMP
    with threadpool_limits(1):  # limits only loaded libraries; threads would sum in any order
        return tsne.fit_transform(vectors)


def format_label(word: str) -> str:
    word = re.sub("[\0-\x1f\x7f-\x9f\ufffe\uffff]", "\ufffd", word)  # no picture can contain these
    return word if len(word) <= 30 else word[:29] + "…"


def select_fonts(labels: list[str]) -> list[str]:
    """matplotlib's own font, then as many installed ones as the labels' scripts need."""
    families, missing = [], {ord(char) for char in "".join(labels)}
    fonts = font_manager.fontManager.ttflist
    if not "".join(labels).isascii():  # matplotlib's cache lacks the fonts installed since
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in fonts}:
            with suppress(OSError, RuntimeError):  # one that FreeType cannot read or scale
                font_manager.fontManager.addfont(path)
    regular = [font for font in fonts if (font.style, font.weight) == ("normal", 400)]
    regular = [font for font in regular if "Resort" not in font.name]
    for font in sorted(regular, key=lambda f: (f.name != "DejaVu Sans", f.name, f.fname)):
        if missing and (found := missing & font_manager.get_font(font.fname).get_charmap().keys()):
            families.append(font.name)
            missing -= found
    if missing:
        warn(f"no font here has {chr(min(missing))!r}: install one, such as Noto")
    return families or ["DejaVu Sans"]


def render_figure(figure: Figure, suffix: str, dpi: int) -> bytes:
    """The same figure gives the same bytes."""
    with io.BytesIO() as file, rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        figure.savefig(file, format=suffix[1:], dpi=dpi, metadata=METADATA[suffix])
        return file.getvalue()


def create_figure(size: tuple[float, float], **options: Any) -> Figure:
    """A figure that a notebook shows as a picture, even if it has not imported pyplot."""
    figure = Figure(size, **options)
    figure._repr_png_ = partial(render_figure, figure, ".png", 80)  # type: ignore[attr-defined]
    return figure


def word_map(
    space: Space,
    words: Sequence[str] = (),
    top: int | None = None,
    method: str = "pca",
    seed: int = 0,
) -> Figure:
    """A map of top frequent content words, or of the given ones with top neighbours each."""
    limits.check_settings(method=method, seed=seed)
    groups = select_words(space, words, top)
    _, vectors = queries.get_vectors(space, groups.keys())
    x, y = project(vectors, method, seed).T

    labels = list(map(format_label, groups))
    count = max(groups.values()) + 1
    palette = colormaps["tab10"] if count <= 10 else colormaps["turbo"].resampled(count)
    rgba = palette(list(groups.values()))  # darkened below for contrast with white
    colours = [colors.to_hex((0.8 * r, 0.8 * g, 0.8 * b)) for r, g, b, _ in rgba]
    side = max(5, 0.3 * sum(len(label) + 2 for label in labels) ** 0.5)  # inches
    figure = create_figure((1.3 * side, side))
    margin = 0.35 / side  # for the title and the axis labels
    axes = figure.add_axes((margin, margin, 0.98 - margin, 1 - 2 * margin), xticks=[], yticks=[])
    name = "PCA" if method == "pca" or len(labels) <= 3 else "t-SNE"
    axes.set_title(f"{len(labels)} word vectors, by {name}")
    if name == "PCA" and (variance := vectors.var(axis=0, dtype=float).sum()):
        axes.set_xlabel(f"component 1: {x.var() / variance:.0%} of the variance")
        axes.set_ylabel(f"component 2: {y.var() / variance:.0%} of the variance")
    axes.margins(0.12)
    axes.scatter(x, y, s=14, c=colours)
    bold = [bool(words) and position < count for position in range(len(labels))]
    with warnings.catch_warnings():
        families = select_fonts(labels)
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        textalloc.allocate(
            axes, x, y, labels, x_scatter=x, y_scatter=y,
            textcolor=colours, fontweight=["bold" if flag else "normal" for flag in bold],
            linecolor="0.75", linewidth=0.6, margin=0.015 / side, min_distance=0.04 / side,
            max_distance=0.5, nbr_candidates=max(400, 2 * len(labels)),
            family=families, parse_math=False, usetex=False,
        )  # fmt: skip
    return figure


def loss_curve(losses: Mapping[str, Any] | Sequence[float]) -> Figure:
    """A list of losses, or those of a model with, for a full softmax, a uniform prediction's."""
    model: Any = losses if isinstance(losses, Mapping) else {"losses": losses}
    values = model.get("losses", [] if "words" in model else [None])
    if not all(np.asarray(value).dtype.kind in "fi" and np.ndim(value) == 0 for value in values):
        raise TypeError("losses must be a model, or the list that train returns second")
    if not len(values):
        raise InputError("there are no losses: train at least one epoch, and save as .npz")

    figure = create_figure((6.5, 4), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "epoch", "ylabel": "loss"})
    epochs = np.arange(len(values)) + 1
    axes.plot(epochs, values, marker="o" if len(values) < 30 else "", label="loss")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    if str(model.get("kind")) in ("cbow", "skipgram"):
        C = model.get("mean_context", 1)  # skip-gram's J has a term for each context word
        uniform = C * np.log(len(model["words"]))
        name = "log V" if C == 1 else f"{C:.2f} context words × log V"
        axes.axhline(uniform, color="grey", linestyle="--", label=f"{name} = {uniform:.2f}")
        axes.legend()
    return figure


def check_destination(path: StrPath, inputs: Sequence[StrPath] = ()) -> str:
    """Return the suffix. Only an earlier plot, whose metadata names Matplotlib, may be replaced."""
    suffix = atomic_write.check_suffix(path, METADATA)
    atomic_write.check_writable(path, inputs)
    if atomic_write.has_content(path) and CREATOR_FIELDS[suffix] not in Path(path).read_bytes():
        raise InputError(f"{path} exists and is not a plot: save under another name, or delete it")
    return suffix


def save(path: StrPath, figure: Figure) -> None:
    """Write a PNG, SVG or PDF."""
    content = render_figure(figure, check_destination(path), dpi=130)
    with atomic_write.open_atomic(path) as file:
        file.write(content)


@command.wrap_main
def main() -> None:
    parser = flags.create_vectors_parser(__doc__)
    add = parser.add_argument
    add("--save", required=True, metavar="PICTURE", help="a .png, .svg or .pdf file")
    add("--method", choices=limits.CHOICES["method"], default="pca", help="the projection")
    help = "map these words and their neighbours"
    add("--words", nargs="+", type=flags.decode_argument, metavar="WORD", help=help)
    help = f"how many words (default: {WORD_COUNT}), or neighbours (default: {NEIGHBOUR_COUNT})"
    add("--top", type=int, metavar="N", help=help)
    add("--loss", action="store_true", help="draw the loss curve of an .npz model, not a map")
    add("--seed", type=int, default=0, help="the same seed gives the same picture")
    args = parser.parse_args()
    limits.check_settings(seed=args.seed)
    check_destination(args.save, [args.vectors])
    if args.loss and (args.words or args.top is not None or args.method != "pca"):
        raise InputError("--loss draws a curve, not a map: omit --words, --top and --method")
    command.disable_semaphores()
    if args.loss:
        figure = loss_curve(models.load_model(args.vectors))
    else:
        space = explore.open_space(args)
        figure = word_map(space, args.words or (), args.top, args.method, args.seed)
    save(args.save, figure)
    print(f"Wrote {args.save}")


if __name__ == "__main__":
    main()
