#!/usr/bin/env python3
"""Times the installed Python package on data in memory, beside NumPy, polars and scikit-learn.

benchmark_peers.py runs it, with every library on one thread. The data is synthetic.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import demur
import numpy as np
import polars as pl
from numpy.typing import NDArray

import peers
from benchmark_peers import SHAPES, tables

Work = Callable[[], object]
REVIEW = -1


def best(work: Work, repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def numpy_decide(scores: NDArray[np.float64]) -> tuple[NDArray[np.int8], NDArray[np.float64]]:
    risk = np.minimum(scores, 1 - scores)
    answers = np.where(risk > peers.COST, np.int8(REVIEW), (scores > 0.5).view(np.int8))
    return answers, np.minimum(risk, peers.COST, out=risk).sum(axis=1)


def numpy_counts(answers: NDArray[np.int8], truth: NDArray[np.int8]) -> list[Any]:
    true, applied, abstained = truth == 1, answers == 1, answers == REVIEW
    cells = [applied & true, applied, (answers == 0) & true, abstained, true]
    return [*(np.count_nonzero(cell, axis=0) for cell in cells), abstained.any(axis=1).sum()]


def in_polars(query: pl.LazyFrame) -> list[Work]:
    return [lambda: query.collect(engine="streaming"), lambda: query.collect(engine="in-memory")]


def cases(frames: dict[str, pl.DataFrame]) -> Iterator[tuple[str, str, Work, list[Work]]]:
    """Each call, its input, demur's work and its peers' work."""
    scores, answers, truth, reviewed = (frames[name] for name in ("scores", "answers", "truth", "reviewed"))
    array = np.ascontiguousarray(scores.drop("id").to_numpy())
    decided = numpy_decide(array)[0]
    assert (demur.decide(array, cost=peers.COST).answers == decided).all()
    decide_frame = in_polars(peers.decisions(scores.lazy()))
    in_pandas = scores.to_pandas()
    yield "decide", "NumPy", lambda: demur.decide(array, cost=peers.COST), [lambda: numpy_decide(array)]
    yield "decide", "polars", lambda: demur.decide(scores, cost=peers.COST), decide_frame
    in_numpy: list[Work] = [lambda: numpy_decide(in_pandas.drop(columns="id").to_numpy())]
    yield "decide", "pandas", lambda: demur.decide(in_pandas, cost=peers.COST), in_numpy

    features, true = np.hsplit(frames["data"].drop("id").to_numpy(), [frames["features"].width - 1])
    features, true = np.ascontiguousarray(features), np.ascontiguousarray(true, np.int8)
    yield "evaluate", "NumPy", lambda: demur.evaluate(decided, true), [lambda: numpy_counts(decided, true)]
    counted = in_polars(peers.counts(answers.lazy(), truth.lazy()))
    yield "evaluate", "polars", lambda: demur.evaluate(answers, truth), counted
    merged = in_polars(peers.merged(answers.lazy(), reviewed.lazy()))
    yield "merge", "polars", lambda: demur.merge(answers, reviewed), merged

    model = demur.Classifier("br+lr").fit(features[:5_000], true[:5_000])
    weights = np.random.default_rng(0).normal(0, 0.5, (features.shape[1], true.shape[1]))
    product: list[Work] = [lambda: 1 / (1 + np.exp(3 - features @ weights))]
    yield "predict_proba", "NumPy", lambda: model.predict_proba(features), product


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", demur.DemurWarning)
    demur.configure(threads=1, progress=False)
    print("| Call | Input | Rows × labels | demur (s) | Peer (s) | Times faster |\n|---|---|--:|--:|--:|--:|")
    for shape in options.shape or SHAPES:
        rows, labels = SHAPES[shape]
        repeats = 5 if shape == "usual" else 2
        for call, given, own_work, peer_works in cases(tables(rows, labels, options.seed)):
            own, peer = best(own_work, repeats), min(best(work, repeats) for work in peer_works)
            times = f"{own:.4f} | {peer:.4f} | {peer / own:.2f}"
            print(f"| `{call}` | {given} | {rows:,} × {labels} | {times} |", flush=True)


if __name__ == "__main__":
    main()
