"""fastText's skip-gram with its defaults, as a process of its own.

Usage: fasttext_side.py TOKENS SAVE UNKNOWN_WORDS. The vectors of the unknown words are saved last.
"""

import os
import sys

import fasttext


def main(tokens: str, output: str, unknown_words: str) -> None:
    model = fasttext.train_unsupervised(tokens, thread=len(os.sched_getaffinity(0)), verbose=0)
    words = model.words + unknown_words.split()
    with open(output, "wb") as file:
        file.write(b"%d %d\n" % (len(words), model.get_dimension()))
        file.writelines(word.encode() + b" " + model[word].tobytes() + b"\n" for word in words)


if __name__ == "__main__":
    main(*sys.argv[1:])
