import numpy as np
import pytest
from conftest import write_file

import embeddings
import explore
import visualize
import wordscores

PLANE = "man 1 0\nking 3 4\nwoman 0 2\nqueen -1 2\nCafe\u0301 -5 0\nnothing 0 0\n"
PAIRS = [("man", "king", 7.5), ("king", "queen", 8), ("man", "queen", 1)]


@pytest.fixture
def plane():
    return explore.load(write_file("plane.txt", PLANE))


def test_cosines_match_those_computed_by_hand(plane):
    assert explore.similarity(plane, "man", "KING") == pytest.approx(3 / 5)
    assert explore.similarity(plane, "Café", "man") == -1
    ranking = explore.similar(plane, "king", top=2)
    assert ranking == [("woman", pytest.approx(4 / 5)), ("man", pytest.approx(3 / 5))]
    assert [word for word, _ in explore.analogy(plane, "man", "king", "woman", 1)] == ["queen"]
    assert explore.odd_one_out(plane, ["king", "woman", "queen", "Café"]) == "Cafe\u0301"


def test_similar_takes_several_words_words_to_subtract_and_vectors(plane, run_command):
    assert explore.similar(plane, ["man", "woman"], 1) == [("king", pytest.approx(1.4 / 2**0.5))]
    assert explore.similar(plane, [0, 3], 1) == [("woman", pytest.approx(1))]
    assert explore.similar(plane, np.array([1.0, 1]), 1, minus="man") == [("woman", 1)]
    output = run_command(explore, "plane.txt", "similar", "king", "woman", "--minus", "man")
    assert output.split()[:2] == [f"{4 / (3.4 * 5) ** 0.5:.4f}", "queen"]


def compute_mean_of_man_and_two_kings(man_frequency, king_frequency):
    man, king = (0.001 / (0.001 + frequency) for frequency in (man_frequency, king_frequency))
    return (man * np.array([1, 0]) + 2 * king * np.array([3, 4])) / (man + 2 * king)


def test_a_file_without_counts_weights_its_words_by_their_rank(plane):
    average = explore.average_vectors(plane, ["Man", "zebra", "king", "king"])
    harmonic_number = 49 / 20  # of the six words
    expected = compute_mean_of_man_and_two_kings(1 / harmonic_number, 0.5 / harmonic_number)
    np.testing.assert_allclose(average, expected, rtol=1e-6)
    with pytest.raises(ValueError, match="zebra"):
        explore.average_vectors(plane, ["zebra"])


@pytest.mark.parametrize("limit, total", [(None, 1000), (2, 999)])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_a_model_weights_its_words_by_their_counts(limit, total, order):
    model = {
        "words": ["man", "king", "x"],
        "vectors": [[1, 0], [3, 4], [0, 0]],
        "counts": [990, 9, 1],
    }
    embeddings.save("m.npz", {name: [model[name][i] for i in order] for name in model})
    average = explore.average_vectors(explore.load("m.npz", limit=limit), ["man", "king", "king"])
    expected = compute_mean_of_man_and_two_kings(990 / total, 9 / total)
    np.testing.assert_allclose(average, expected, rtol=1e-6)


def test_the_order_given_to_space_of_is_not_taken_for_frequency():
    space = explore.space_of(["king", "man"], [[3, 4], [1, 0]])
    assert explore.average_vectors(space, ["man", "king"]) == pytest.approx([2, 2])
    for counts in ([1], [1, -1], [1, np.nan], "ab"):
        with pytest.raises(ValueError, match="counts must be 2 numbers"):
            explore.space_of(["king", "man"], np.eye(2), counts)


def test_content_words_outweigh_function_words():
    space = explore.load(
        write_file("v.txt", "a 1 0 0\nin 1 0.1 0\noak 0 5 0\nelm 1 5 0\ncar 0 0 5")
    )
    documents = [f"a {word} in a in a in a".split() for word in ("oak", "car")]
    oak, car, elm = explore.embed_documents(space, [*documents, ["elm"]])
    assert explore.similarity(space, oak, elm) > explore.similarity(space, oak, car)


def test_similarity_takes_lists_of_words_and_vectors(plane):
    assert explore.similarity(plane, ["man", "woman"], "king") == pytest.approx(1.4 / 2**0.5)
    assert explore.similarity(plane, [0, 2], np.array([4, 3])) == pytest.approx(3 / 5)
    with pytest.raises(ValueError, match="empty"):
        explore.similarity(plane, [], "king")


def test_among_ranks_only_those_words_once_each(plane, run_command):
    ranking = explore.similar(plane, "king", among=iter(["queen", "MAN", "man", "king"]))
    assert ranking == [("man", pytest.approx(0.6)), ("queen", pytest.approx(5**-0.5))]
    assert explore.similar(plane, "king", among=[]) == []
    output = run_command(explore, "plane.txt", "similar", "king", "--among", "queen")
    assert output.split()[1:] == ["queen"]
    with pytest.raises(ValueError, match="'zebra' is not in.*below --min-count.*--subwords"):
        explore.similar(plane, "king", among=["zebra"])


def test_embed_documents_averages_each_document_and_gives_zeros_for_unknown_ones(plane):
    documents = [["Man", "zebra", "king", "king"], ["zebra"], [], iter(["woman"])]
    vectors = explore.embed_documents(plane, documents[:3] * 7000 + documents[3:])
    mean = compute_mean_of_man_and_two_kings(20 / 49, 10 / 49)
    np.testing.assert_allclose(vectors, [mean, [0, 0], [0, 0]] * 7000 + [[0, 2]], rtol=1e-6)
    assert vectors.dtype == np.float32 and explore.embed_documents(plane, []).shape == (0, 2)
    for documents in (["man king"], [None], [[1]]):
        with pytest.raises(TypeError, match="string"):
            explore.embed_documents(plane, documents)


def test_a_wrong_argument_is_told_what_to_pass(plane):
    model = {"words": ["man"], "Word2Idx": {"man": 0}, "vectors": np.ones((1, 2))}
    for call in (
        lambda space: explore.similar(space, "man"),
        lambda space: explore.similarity(space, "man", "man"),
        lambda space: explore.analogy(space, "man", "man", "man"),
        lambda space: explore.odd_one_out(space, ["man"] * 3),
        lambda space: explore.average_vectors(space, ["man"]),
        lambda space: wordscores.score(space, {"kind": "pairs", "items": PAIRS}),
        visualize.word_map,
    ):
        for wrong in (model, "plane.txt", (["man"], np.ones((1, 2)))):
            with pytest.raises(TypeError, match="explore.space_of"):
                call(wrong)
    for query in (None, model, [], [1, 2, 3], [np.nan, 1], 3):
        with pytest.raises((TypeError, ValueError), match="query"):
            explore.similar(plane, query)
    with pytest.raises(TypeError, match="list of strings"):
        explore.average_vectors(plane, "man king")
    with pytest.raises(TypeError, match="read_task"):
        wordscores.score(plane, "pairs.txt")


@pytest.mark.parametrize(
    "typed, entry",
    [("sea lion", "sea lion"), ("New York", "new_york"), ("İyi", "i\u0307yi"), ("iyi", "i\u0307yi"),
     ("fish", "ﬁsh"), ("ﬁsh", "fish"), ("res\u00adervation", "reservation")],
)  # fmt: skip
def test_a_word_is_found_in_any_spelling(typed, entry):
    assert explore.similarity(explore.space_of(["x", entry], np.eye(2)), typed, entry) == 1


def test_an_unknown_word_suggests_the_entries_that_contain_it():
    space = explore.space_of(["/c/en/seal", "seal_NOUN", "/c/en/unsealed"], np.eye(3))
    with pytest.raises(ValueError, match=r"did you mean seal_NOUN, /c/en/seal\?"):
        explore.similar(space, "seal")


def test_titles_are_skipped_with_a_note_and_rows_that_start_with_a_colon_are_kept():
    content = "Ratings by four people\n\nword1,word2,score\n:),:(,2\n:,;,9\n"
    with pytest.warns(UserWarning, match="line 1"):
        task = wordscores.read_task(write_file("pairs.csv", content))
    assert task["items"] == [(":)", ":(", 2), (":", ";", 9)]
    task = wordscores.read_task(write_file("q.txt", ": a b c\n:) happy :( sad\n"))
    assert (task["items"], task["sections"]) == (([":)", "happy", ":(", "sad"],), ("a b c",))


def test_analogy_columns_are_found_by_name():
    content = "category,word4,word1,word2,word3,source\nroyal,queen,man,king,woman,x\n"
    task = wordscores.read_task(write_file("q.csv", content))
    assert (task["items"], task["sections"]) == ((["man", "king", "woman", "queen"],), ("royal",))


def test_zero_huge_and_tiny_vectors_give_true_cosines(plane):
    assert [cosine for _, cosine in explore.similar(plane, "nothing", top=99)] == [0] * 5
    assert all(cosine == 0 for _, cosine in explore.analogy(plane, "man", "man", "nothing"))
    assert explore.similarity(plane, explore.embed_documents(plane, [["zebra"]])[0], "man") == 0
    with pytest.raises(ValueError, match="query is zero"):
        explore.similar(plane, [0, 0])
    extreme = explore.space_of("ab", [[3e30, 4e30], [1e-30, 0]])
    assert explore.similarity(extreme, "a", "b") == pytest.approx(3 / 5)


@pytest.mark.parametrize(
    "content",
    [
        "man king 7.5\nking queen 8\nman queen 1",
        "\ufeff# ratings, of 10\r\nman\tking\t7.5\r\n\r\nking\tqueen\t8\r\nman\tqueen\t1\r\n",
        'Word 1,Word 2,Human (mean)\n"man","king","7.5"\nking, queen, 8,\n,,\nman,queen,1\n',
        "word1;word2;score\nman;king;7,5\nking;queen;8\nman;queen;1\n",
        "id\tword2\tPOS\tSimLex999\tword1\tSD(SimLex)\n1\tking\tN\t7.5\tman\t1\n"
        "2\tqueen\t\t8\tking\t\n3\tqueen\tN\t1\tman\t2\n",
        "Word 1,Word 2,Human (mean),1,2\nman,king,7.5,7,8\nking,queen,8,8,8\nman,queen,1,0,2\n",
        "score,word1,word2\n7.5,man,king\n8,king,queen\n1,man,queen\n",
        ",word1,word2,similarity\n0,man,king,7.5\n1,king,queen,8\n2,man,queen,1\n",
        "word1 word2 score sd\nman king 7,5 1,2\nking queen 8 0,2\nman queen 1 1\n",
        "word1;word2;score;ratings\nman;king;7,5;6,7,8,7,7,7\nking;queen;8;8,8,8,8\nman;queen;1;1\n",
        "man\t\tking\t\t7.5\nking queen 8\t\t\nman queen 1\n",
        "man\u00a0king  7,5\nking queen\t8\nman queen 1\n",
    ],
)
def test_word_pairs_read_the_same_however_they_were_saved(content):
    assert wordscores.read_task(write_file("pairs.csv", content))["items"] == PAIRS


@pytest.mark.parametrize("header", ["", "word1,word2,word3,target\n", "a,b,c,d\n", "Questions\n"])
@pytest.mark.filterwarnings("ignore:skipped line 1")
def test_a_header_over_analogies_is_not_a_question(header):
    task = wordscores.read_task(
        write_file("q.csv", header + "man,king,woman,queen\n: x y,,,\ne f g h\n")
    )
    assert task["items"] == (["man", "king", "woman", "queen"], list("efgh"))
    assert task["sections"] == ("", "x y")


def test_the_commands_print_answers_coverage_and_cut_off(plane, run_command):
    assert run_command(explore, "plane.txt", "similar", "king", "--top", 1).split() == [
        "0.8000",
        "woman",
    ]
    assert (
        run_command(explore, "plane.txt", "analogy", "man", "king", "woman").split()[1] == "queen"
    )
    assert run_command(explore, "plane.txt", "odd-one-out", "man", "woman", "queen") == "man\n"
    write_file("q.txt", ": royal\nMAN king woman queen\nman king cat dog\n: none\na b c d\n")
    write_file("p.txt", "man king 7.5\nking queen 8\nman queen 1\nman nothing 2\n")
    assert run_command(
        explore, "plane.txt", "score", "q.txt", "p.txt", "--top", 5
    ).splitlines() == [
        "q.txt: accuracy 1.0000 on 1 of 3 analogies, among the 5 most frequent words",
        "  1.0000  royal: 1 correct, 1 of 2 covered",
        "       -  none: 0 correct, 0 of 1 covered",
        "  missing words include: cat, dog, a, b, c, d",
        "p.txt: Spearman's correlation 0.5000 on 3 of 4 pairs, among the 5 most frequent words",
    ]
    assert "undefined on 0 of 4" in run_command(explore, "plane.txt", "score", "p.txt", "--top", 1)
    run_command(explore, "plane.txt", "convert", "plane.bin")
    assert embeddings.load_vectors("plane.bin")[1][1].tolist() == [3, 4]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("similar quean", "did you mean queen"),
        ("similar CAFEE", "did you mean Cafe"),
        ("similar king --top 0", "--top"),
        ("odd-one-out man king", "three words"),
        ("convert plane.txt", "being read"),
        ("score bad.txt", "line 3"),
        ("score first.txt", "line 1"),
        ("score short.txt", "line 1"),
        ("score missing.txt", "line 1"),
        ("score two.txt", "any of score, rating"),
        ("similar king --minus quean", "did you mean queen"),
        ("similar queen --limit 3", "not in the vocabulary"),
        ("score four.txt", "four columns"),
        ("score empty.txt", "nothing to score"),
    ],
)
def test_bad_questions_are_rejected(plane, run_failing, arguments, cause):
    write_file("bad.txt", "man king 1\nman queen 2\nman woman high\n")
    write_file("first.txt", "man king 1..5\nman queen 2\nman woman 3\n")
    write_file("short.txt", "man king\nman queen 2\nman woman 3\n")
    write_file("four.txt", "1,cat,dog,7\n2,red,blue,3\n")
    write_file("missing.txt", "cat\tdog\tn/a\nman\tqueen\t2\nman\twoman\t3\n")
    write_file("two.txt", "word1,word2,score,rating\nman,queen,2,3\n")
    write_file("empty.txt", "# nothing\n")
    assert cause in run_failing(explore, "plane.txt", *arguments.split())


def test_analogies_over_several_blocks_of_words_match_a_search_for_each_question():
    rng = np.random.default_rng(0)
    unit = explore.space_of(map(str, range(5000)), rng.normal(size=(5000, 6)))["unit"]
    canonical_indices = np.arange(5000) % 4000  # the last 1,000 words are case variants
    questions, expected = rng.integers(4000, size=(150, 3)), []
    for a, b, c in questions:
        scores = unit @ (unit[b] + unit[c] - unit[a])
        scores[np.isin(canonical_indices, [a, b, c])] = -np.inf
        expected.append(canonical_indices[scores.argmax()])
    assert wordscores.answer_analogies(unit, canonical_indices, questions).tolist() == expected


def test_score_names_its_columns_and_finds_phrases(run_command):
    write_file("v.txt", "new_york 1 0\ncity 1 0.1\ncat 0 1\n")
    rows = "New York,a,city,b,9\ncat,c,city,d,2\ncat,c,new york,a,1\n"
    write_file("p.csv", "Word 1,da1,Word 2,da2,Human (mean)\n" + rows)
    first, second = run_command(explore, "v.txt", "score", "p.csv").splitlines()
    assert "1.0000 on 3 of 3" in first and second == "  columns: Word 1, Word 2, Human (mean)"


@pytest.mark.parametrize("line", ["left right up down", "first second third fourth"])
def test_a_first_question_that_resembles_a_header_is_a_question(line):
    task = wordscores.read_task(write_file("q.txt", line + "\nman king woman queen\n"))
    assert task["items"][0] == line.split()


def test_integer_ids_are_told_to_convert_with_str():
    space = explore.space_of(["7", "8", "9"], np.eye(3))
    for call in (
        lambda: embeddings.save("v.txt", {"words": np.arange(3), "vectors": np.eye(3)}),
        lambda: explore.similar(space, 7),
        lambda: explore.similar(space, [7, 8]),
        lambda: explore.similar(space, "7", among=[8]),
        lambda: explore.similarity(space, 7, 8),
        lambda: explore.analogy(space, 7, 8, 9),
        lambda: explore.odd_one_out(space, [7, 8, 9]),
        lambda: explore.average_vectors(space, [7]),
        lambda: explore.embed_documents(space, [[7]]),
    ):
        with pytest.raises((TypeError, ValueError), match=r"with str\(\)"):
            call()


def test_a_space_of_integer_ids_answers_only_vector_queries():
    space = explore.space_of([7, 8, 9], np.eye(3))
    assert explore.similar(space, [0, 1, 0], top=1) == [(8, 1)]
    for call in (lambda: explore.similar(space, "7"), lambda: explore.add_subwords(space)):
        with pytest.raises(TypeError, match=r"7 is not a string.*with str\(\)"):
            call()
