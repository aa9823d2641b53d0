import itertools
import subprocess
import sys
from math import log
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.font_manager
import numpy as np
import pytest
from conftest import ROOT, run_without_package, write_file

import embeddings
import explore
import visualize


def make_model(count, dim=8):
    vectors = np.random.default_rng(0).normal(size=(count, dim))
    return {"words": [f"word{index}" for index in range(count)], "vectors": vectors}


def get_labels(figure):
    return {text.get_text(): text for text in figure.axes[0].texts}


@pytest.mark.parametrize(
    "name, start, method",
    [("a.PNG", b"\x89PNG", "tsne"), ("a.svg", b"<?xml", "pca"), ("a.pdf", b"%PDF", "pca")],
)
def test_the_same_seed_gives_the_same_file(name, start, method, run_command, monkeypatch):
    embeddings.save("v.bin", make_model(12))
    pictures = set()
    for timestamp in ("0", "1000000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", timestamp)
        run_command(visualize, "v.bin", "--save", name, "--method", method)
        pictures.add(Path(name).read_bytes())
    [picture] = pictures
    assert picture.startswith(start)


def test_another_seed_gives_another_tsne_layout():
    vectors = make_model(12)["vectors"]
    first, repeated, other = (visualize.project(vectors, "tsne", seed) for seed in (0, 0, 1))
    assert np.array_equal(first, repeated) and not np.allclose(first, other, atol=0.1)


def test_tsne_runs_with_one_openmp_thread():
    code = (
        "import numpy, threadpoolctl, visualize\n"
        "def limit(count):\n"
        "    assert 'openmp' in [pool['user_api'] for pool in threadpoolctl.threadpool_info()]\n"
        "    print(count)\n"
        "    return threadpoolctl.threadpool_limits(count)\n"
        "visualize.threadpool_limits = limit\n"
        "visualize.project(numpy.eye(5), 'tsne')"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "1\n"


def test_pca_finds_the_axes_of_nearly_parallel_vectors():
    offsets = np.random.default_rng(0).normal(size=(200, 8)) * [3e-4, 1e-4, *[1e-5] * 6]
    vectors = np.float32(1 + offsets)
    left, singular, _ = np.linalg.svd(vectors - vectors.mean(axis=0, dtype=float))
    expected = abs(left[:, :2] * singular[:2])
    np.testing.assert_allclose(abs(visualize.project(vectors)), expected, atol=1e-8)


def test_the_default_map_skips_the_most_frequent_words():
    labels = get_labels(visualize.word_map(explore.space_of(**make_model(5000)), top=10))
    assert len(labels) == 10 and all(100 < int(label[4:]) < 2500 for label in labels)


def test_pca_keeps_the_distances_of_points_in_a_plane():
    flat = np.random.default_rng(0).normal(size=(9, 2))
    points = visualize.project(flat @ np.array([[0.6, 0, 0.8], [0, 1, 0]]))
    distances = [np.linalg.norm(p[:, None] - p, axis=-1) for p in (points, flat)]
    np.testing.assert_allclose(*distances, atol=1e-6)


@pytest.mark.parametrize("count, dim", [(1, 8), (2, 8), (3, 8), (4, 8), (5, 1)])
def test_a_few_words_still_plot(count, dim):
    figure = visualize.word_map(explore.space_of(**make_model(count, dim)), method="tsne")
    assert len(get_labels(figure)) == count


def test_labels_of_a_tight_cluster_do_not_overlap():
    tight = make_model(70)
    tight["vectors"][:30] = 1 + tight["vectors"][:30] / 50
    figure = visualize.word_map(explore.space_of(**tight), top=60)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in get_labels(figure).values()]
    assert set(get_labels(figure)) == set(tight["words"][:60])
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_chosen_words_share_a_colour_with_their_neighbours():
    space = explore.space_of("abcde", [[1, 0], [0, 1], [1, 0.1], [0.1, 1], [-1, -1]])
    texts = get_labels(visualize.word_map(space, ["a", "b"], top=1))
    colour = {word: text.get_color() for word, text in texts.items()}
    assert set(colour) == set("abcd")
    assert colour["a"] == colour["c"] != colour["b"] == colour["d"]


def test_labels_are_drawn_literally():
    words = ["$x$", "$\\broken{$", "--><script>", "\x01"]
    figure = visualize.word_map(explore.space_of(words, np.eye(4)))
    visualize.save("a.svg", figure)
    assert set(words[:3]) < set(get_labels(figure))
    assert not any(text.get_parse_math() for text in get_labels(figure).values())
    assert not any("script" in element.tag for element in ElementTree.parse("a.svg").iter())


@pytest.mark.parametrize(
    "more, levels",
    [
        ({"kind": "cbow"}, [log(7)]),
        ({"kind": "skipgram", "mean_context": 2.5}, [2.5 * log(7)]),
        ({"kind": "word2vec"}, []),
    ],
)
def test_the_loss_curve_has_a_log_v_line_only_for_a_full_softmax(more, levels):
    curve, *lines = visualize.loss_curve(make_model(7) | {"losses": [3, 1]} | more).axes[0].lines
    assert curve.get_xydata().tolist() == [[1, 3], [2, 1]]
    assert [line.get_ydata()[0] for line in lines] == pytest.approx(levels)


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--save a.jpg", ".png"),
        ("--loss", "no losses"),
        ("--loss --top 3", "omit"),
        ("--top 0", "--top is 0, outside its limits: use 1 to"),
        ("--words word1 --top -1", "--top is -1, outside its limits: use 0 to"),
        ("--words wordl", "did you mean"),
        ("--top 1001", "limit of 1,000"),
    ],
)
def test_bad_requests_are_rejected(run_failing, flags, cause):
    embeddings.save("v.npz", make_model(1001))
    assert cause in run_failing(visualize, "v.npz", "--save", "a.png", *flags.split())


def test_a_missing_library_gives_the_install_command():
    embeddings.save("v.npz", make_model(3))
    line = run_without_package("textalloc", "visualize.py", "v.npz", "--save", "a.png")
    assert "pip install matplotlib scikit-learn textalloc" in line


def test_the_loss_curve_takes_a_list_and_figures_offer_a_notebook_their_picture():
    curve = visualize.loss_curve([3.0, 1.0])
    assert [line.get_xydata().tolist() for line in curve.axes[0].lines] == [[[1, 3], [2, 1]]]
    for figure in (curve, visualize.word_map(explore.space_of(**make_model(3)))):
        assert figure._repr_png_().startswith(b"\x89PNG")
    params = {"W1": np.ones(2)}
    for argument in (params, (params, [3.0, 1.0])):
        with pytest.raises(TypeError, match="returns second"):
            visualize.loss_curve(argument)


def test_top_0_draws_exactly_the_given_words_on_axes_that_show_their_variance(run_command):
    vectors = [[0.6, 0.8], [0.6, -0.8], [-0.6, 0.8], [-0.6, -0.8], [1, 0]]
    figure = visualize.word_map(explore.space_of("abcde", vectors), list("abcd"), top=0)
    assert set(get_labels(figure)) == set("abcd")
    assert "64%" in figure.axes[0].get_xlabel() and "36%" in figure.axes[0].get_ylabel()
    embeddings.save("v.npz", {"words": "abcde", "vectors": vectors})
    run_command(visualize, "v.npz", "--words", "a", "b", "--top", 0, "--save", "a.pdf")
    assert (
        b"/FontFile2" in Path("a.pdf").read_bytes() and b"/Type3" not in Path("a.pdf").read_bytes()
    )


@pytest.mark.filterwarnings("error")
def test_a_font_that_was_installed_after_matplotlibs_scan_is_used(monkeypatch):
    font_manager = matplotlib.font_manager
    fonts = [font for font in font_manager.fontManager.ttflist if font.name == "DejaVu Sans"]
    new_font = Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", fonts)
    paths = [str(new_font), write_file("corrupt.ttf", "text")]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    assert visualize.select_fonts(["a\N{MATHEMATICAL BOLD CAPITAL A}"]) == [
        "DejaVu Sans",
        "STIXGeneral",
    ]
