"""Learning from texts."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import demur

WORDS = ["card", "loan", "lost", "fee", "open", "close", "account", "rate", "hello", "thanks"]
TEXTS = [" ".join(row) for row in np.random.default_rng(0).choice(WORDS, (120, 4))]
TAGS = [[tag for tag in ("card", "loan") if tag in text] for text in TEXTS]
Y = np.array([[tag in tags for tag in ("card", "loan")] for tags in TAGS])


def test_every_form_of_texts_gives_the_same_model() -> None:
    expected = demur.Classifier().fit(TEXTS, TAGS).predict_proba(TEXTS)
    assert ((expected > 0.5) == Y).all()
    frame = pd.DataFrame({"text": TEXTS, "tags": TAGS})
    frame.to_parquet("texts.parquet")
    models = [demur.Classifier().fit(X, TAGS) for X in (np.array(TEXTS), frame["text"], pl.Series(TEXTS))]
    models += [
        demur.Classifier(text="text").fit(frame[["text"]], frame["tags"]),
        demur.Classifier().fit("texts.parquet", text="text", labels="list:tags"),
        demur.Classifier().fit(demur.load_dataset("texts.parquet", text="text", labels="list:tags")),
    ]
    models[0].save("texts.model")
    models += [demur.Classifier.load("texts.model"), pickle.loads(pickle.dumps(models[0]))]
    for model in models:
        for X in (TEXTS, frame, "texts.parquet"):
            np.testing.assert_array_equal(model.predict_proba(X), expected)
        np.testing.assert_array_equal(model.predict_proba(TEXTS[5:6]), expected[5:6])
    assert cross_val_score(demur.Classifier(), TEXTS, Y, cv=2).min() > 0.9


def test_the_weights_are_those_of_scikit_learns_tf_idf() -> None:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(TEXTS)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True).fit(TEXTS)
    halves = [0.5 if " " in term else 1 for term in words.get_feature_names_out()]
    X = np.hstack([normalize(words.transform(TEXTS).toarray() * halves), pieces.transform(TEXTS).toarray()])
    expected = LogisticRegression(C=10, tol=1e-8, max_iter=1000).fit(X, Y[:, 0]).predict_proba(X)[:, 1]
    found = demur.Classifier("br+lr", c=10).fit(TEXTS, TAGS).predict_proba(TEXTS)[:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_odd_texts_are_answered_and_unnamed_ones_refused() -> None:
    model = demur.Classifier().fit([None, *TEXTS[1:]], TAGS)
    said = model.predict_proba(["", None, float("nan"), "=1+1", "🙂", "zzz"])
    assert (said == said[0]).all() and model.predict_proba([]).shape == (0, 2)
    assert model.predict(["card " * 200_000]).tolist() == [[1, 0]]
    with pytest.raises(demur.DataError, match='free text.*text="body"'):
        demur.Classifier().fit(pd.DataFrame({"body": TEXTS}), TAGS)
    with pytest.raises(demur.DataError, match="texts"):
        model.predict(np.zeros((2, 1)))


def test_an_estimator_in_a_run_gets_the_texts_that_it_names() -> None:
    pd.DataFrame({"body": TEXTS, "card": Y[:, 0]}).to_csv("texts.csv", index=False)
    config = {
        "datasets": [{"path": str(Path("texts.csv").absolute()), "text": "body", "labels": "card"}],
        "losses": ["hamming"],
        "validation": {"folds": 2},
        "report": {"figures": False},
    }
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))
    with pytest.warns(demur.DemurWarning, match="'body' is text"):
        run = demur.run(config, {"named": demur.Learner(pipeline, columns="body"), "bare": pipeline})
    assert run.tables["metrics"][0]["log_loss"] < 0.2


def test_a_list_of_texts_is_answered_in_lists_and_shown_on_a_sheet() -> None:
    model = demur.Classifier().fit(TEXTS, TAGS)
    assert model.decide(TEXTS, cost=0.5, lists=True).to_pandas()["applied"].tolist() == TAGS
    model.decide(TEXTS[:3], cost=0.5, review_sheet="shown.csv", show="text", audit=1)
    assert sorted(pd.read_csv("shown.csv")["text"]) == sorted(TEXTS[:3])
