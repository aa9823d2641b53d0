"""gensim's side of the benchmarks, as a process of its own.

Usage: gensim_side.py train TOKENS SAVE SETTINGS | similar VECTORS WORD [SETTINGS]
                      | score VECTORS QUESTIONS | phrases TOKENS SAVE | mean VECTORS DOCUMENTS
"""

import json
import os
import sys

from gensim.models import KeyedVectors, Phrases, Word2Vec
from gensim.models.word2vec import LineSentence


def main(task: str, path: str, argument: str, settings: str = "{}") -> None:
    if task == "train":
        workers = len(os.sched_getaffinity(0))
        model = Word2Vec(corpus_file=path, workers=workers, **json.loads(settings))
        model.wv.save_word2vec_format(argument, binary=True)
        return
    if task == "phrases":
        phrases = Phrases(LineSentence(path), threshold=0.5, scoring="npmi").freeze()
        with open(argument, "w", encoding="utf-8") as file:
            file.writelines(" ".join(line) + "\n" for line in phrases[LineSentence(path)])
        return
    vectors = KeyedVectors.load_word2vec_format(path, binary=".bin" in path, **json.loads(settings))
    if task == "similar":
        print(vectors.most_similar(argument))
    elif task == "mean":
        print(json.dumps([vectors.get_mean_vector(d).tolist() for d in json.loads(argument)]))
    else:
        print(vectors.evaluate_word_analogies(argument)[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
