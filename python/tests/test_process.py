"""Threads, signals, forks and imports. Each test is a program of its own, which must end."""

import subprocess
import sys
from textwrap import dedent

import pytest

PREAMBLE = """
import os, signal, sys, threading, time
import numpy as np
import demur
random = np.random.default_rng(0)
"""


def run(program: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [sys.executable, "-c", PREAMBLE + dedent(program)], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done


# Left alone, each of these would take far longer than the time limit above.
@pytest.mark.parametrize(
    "call",
    [
        'demur.decide(said, loss="gmean", cost=0.001, zero_division=0)',
        'demur.tune(said, said > 0.5, loss="gmean", zero_division=0, row_budget=0.1, calibrate=None)',
        'demur.frontiers(said, said > 0.5, loss="gmean", zero_division=0)',
        'demur.Classifier("ecc+svm", chains=1000).fit(said[:2000], said[:2000, :50] > 0.5)',
        'demur.run({"datasets": ["demo"], "learners": ["ecc+svm"], "validation": {"repeats": 100}})',
    ],
)
def test_a_long_call_shows_progress_and_stops_on_ctrl_c(call: str) -> None:
    done = run(f"""
        said = random.random((20_000, 100))
        shown = threading.Event()

        class Watching:
            def write(self, text):
                print(text)
                shown.set()
            def flush(self):
                pass

        # This thread can only run if the call has let go of the GIL.
        def interrupt():
            shown.wait()
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        demur.configure(progress=True, threads=2)
        sys.stderr = Watching()
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert "demur: " in done.stdout and done.stdout.endswith("interrupted\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_everything_works_after_a_fork() -> None:
    run("""
        import multiprocessing

        def work(name):
            data = demur.load_dataset("demo")
            said = demur.Classifier("ecc+lr", chains=2).fit(data).predict_proba(data)
            policy = demur.tune(said, data.y, row_budget=0.3).policy
            policy.decide(said, output=f"{name}.parquet")
            config = {"datasets": ["demo"], "learners": ["br+lr"], "losses": ["hamming"]}
            config |= {"validation": {"folds": 2}, "report": {"figures": False}}
            tables = demur.run(config, out=name).tables
            assert demur.Classifier().fit(["a b", "c"] * 9, [1, 0] * 9).predict(["a"]) == [1]
            return demur.evaluate(f"{name}.parquet", data.y).to_dict(), policy.decide_one(said[0]), tables

        expected = work("parent")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, ["first", "second"]) == [expected] * 2
    """)


def test_calls_from_several_threads_agree() -> None:
    run("""
        from concurrent.futures import ThreadPoolExecutor

        said, policy = random.random((3000, 6)), demur.Policy(loss="f1", cost=0.05, zero_division=0)
        expected = policy.decide(said).answers

        def work(width):
            return policy.decide(said).answers, [policy.decide_one(row[:width]) for row in said[:200]]

        for width, (answers, rows) in zip([6, 3] * 4, ThreadPoolExecutor(4).map(work, [6, 3] * 4)):
            assert (answers == expected).all() and rows == policy.decide(said[:200, :width]).answers.tolist()
    """)


def test_numpy_is_all_that_it_needs() -> None:
    run("""
        assert not {"sklearn", "pandas", "polars", "scipy"} & set(sys.modules)
        sys.modules.update(dict.fromkeys(["sklearn", "pandas", "polars", "scipy", "scipy.sparse"]))
        data = demur.load_dataset("demo")
        careful = demur.AbstainingClassifier(label_budget=0.2).fit(data.X, data.y)
        assert 0.1 < (careful.predict(data.X) == demur.ABSTAIN).mean() < 0.3
        try:
            careful.decide(data.X).to_pandas()
        except ImportError as error:
            assert "needs pandas" in str(error)
        else:
            raise AssertionError
    """)
