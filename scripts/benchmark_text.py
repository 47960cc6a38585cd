#!/usr/bin/env python3
"""Time `auto` on texts beside scikit-learn and fastText, and compare how well each ranks the tags.

    python scripts/benchmark_text.py DATA_DIR [NAME ...] [--only LEARNER ...]

DATA_DIR holds NAME/NAME-train.csv and NAME/NAME-test.csv, with the columns text and tags. Times are processor
seconds on one thread. Needs a release build of the Python package, scikit-learn, and the program fasttext.
scikit-learn takes some minutes on reuters. docs/benchmarks.md has the results.
"""

import argparse
import csv
import re
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import demur
import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import average_precision_score, f1_score
from sklearn.pipeline import make_union
from threadpoolctl import threadpool_limits

from measuring import children_seconds

T = TypeVar("T")
Predict = Callable[[list[str]], NDArray[np.float64]]
TOKEN = r"\w+|[^\w\s]"
FOLDS = 4


@dataclass
class Tagged:
    texts: list[str]
    truth: NDArray[np.bool_]


def read(folder: Path, name: str) -> list[Tagged]:
    """The training and the test rows, with the labels of the first."""
    parts = []
    for part in ("train", "test"):
        with open(folder / name / f"{name}-{part}.csv", encoding="utf-8", newline="") as file:
            parts.append([(row["text"], row["tags"].split(";")) for row in csv.DictReader(file)])
    labels = sorted({tag for _, tags in parts[0] for tag in tags if tag})
    truths = [np.array([[label in tags for label in labels] for _, tags in rows]) for rows in parts]
    return [Tagged([text for text, _ in rows], truth) for rows, truth in zip(parts, truths, strict=True)]


def fit_demur(train: Tagged, _: Path) -> Predict:
    predict: Predict = demur.Classifier().fit(train.texts, train.truth).predict_proba
    return predict


def fit_scikit_learn(train: Tagged, _: Path) -> Predict:
    """The cheapest features that come near demur's quality: words alone, unless the texts are short."""
    common: dict[str, Any] = {"min_df": 2, "sublinear_tf": True}
    vectoriser = TfidfVectorizer(token_pattern=TOKEN, **common)
    if statistics.median(len(text.split()) for text in train.texts) < 48:
        pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **common)
        vectoriser = make_union(vectoriser.set_params(ngram_range=(1, 2)), pieces)
    features, models = vectoriser.fit_transform(train.texts), []
    for truth in train.truth.T:
        model = LogisticRegressionCV(Cs=[1, 10, 100, 1000], cv=FOLDS, scoring="neg_log_loss")
        # A label that cannot reach every fold has nothing to choose C by.
        models.append((model if truth.sum() >= FOLDS else LogisticRegression(C=100)).fit(features, truth))

    def predict(texts: list[str]) -> NDArray[np.float64]:
        rows = vectoriser.transform(texts)
        return np.column_stack([model.predict_proba(rows)[:, 1] for model in models])

    return predict


def fit_fasttext(train: Tagged, scratch: Path) -> Predict:
    """With the settings of its own tutorial for several labels, but more epochs."""

    def plain(text: str) -> str:
        return " ".join(re.findall(TOKEN, text.lower()))

    tags = [" ".join(f"__label__{label}" for label in np.flatnonzero(row)) for row in train.truth]
    lines = [f"{own} {plain(text)}\n" for own, text in zip(tags, train.texts, strict=True)]
    (scratch / "train.txt").write_text("".join(lines), encoding="utf-8")
    settings = "-lr 0.5 -epoch 100 -wordNgrams 2 -bucket 200000 -dim 50 -loss one-vs-all -thread 1 -verbose 0"
    subprocess.run(
        f"fasttext supervised -input train.txt -output m {settings}".split(), cwd=scratch, check=True
    )

    def predict(texts: list[str]) -> NDArray[np.float64]:
        given = "".join(plain(text) + "\n" for text in texts)
        said = subprocess.check_output(
            "fasttext predict-prob m.bin - -1".split(), input=given, text=True, cwd=scratch
        )
        scores = np.zeros((len(texts), train.truth.shape[1]))
        for row, line in zip(scores, said.splitlines(), strict=True):
            for label, score in re.findall(r"__label__(\d+) (\S+)", line):
                row[int(label)] = float(score)
        return scores

    return predict


LEARNERS = {"demur": fit_demur, "scikit-learn": fit_scikit_learn, "fastText": fit_fasttext}


def timed(work: Callable[..., T], *arguments: object) -> tuple[float, T]:
    start = time.process_time() + children_seconds()
    result = work(*arguments)
    return time.process_time() + children_seconds() - start, result


def measure(learner: str, train: Tagged, test: Tagged) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        fitting, predict = timed(LEARNERS[learner], train, Path(scratch))
        predicting, scores = min((timed(predict, test.texts) for _ in range(3)), key=lambda run: run[0])
        one = ""
        if learner != "fastText":
            one = f"{statistics.median(timed(predict, [text])[0] for text in test.texts[:100]) * 1000:.3f}"
    precision = average_precision_score(test.truth, scores, average="micro")
    f1 = f1_score(test.truth, scores > 0.5, average="micro")
    return [f"{precision:.3f}", f"{f1:.3f}", f"{fitting:.2f}", f"{predicting:.3f}", one]


def tenfold(train: Tagged) -> Tagged:
    """Ten copies, each of which has lost another tenth of each text's words."""
    random, texts = np.random.default_rng(0), []
    for words in [text.split() for text in train.texts] * 10:
        kept = random.random(len(words)) > 0.1
        texts.append(" ".join(word for word, stays in zip(words, kept, strict=True) if stays))
    return Tagged(texts, np.tile(train.truth, (10, 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DATA_DIR")
    parser.add_argument("names", nargs="*", default=["banking", "reuters"], metavar="NAME")
    parser.add_argument("--only", nargs="+", choices=[*LEARNERS, "tenfold"], default=[*LEARNERS, "tenfold"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    demur.configure(threads=1, progress=False)
    print("| Data | Learner | Micro AP | Micro F1 | Fit (s) | Predict (s) | One text (ms) |")
    for name in arguments.names:
        train, test = read(arguments.folder, name)
        for learner in arguments.only:
            with threadpool_limits(1):
                if learner == "tenfold":
                    cells = ["demur, on ten times the rows", *measure("demur", tenfold(train), test)]
                else:
                    cells = [learner, *measure(learner, train, test)]
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
