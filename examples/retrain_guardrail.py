"""Retrains a guardrail on the `classifier` export, and shows whether its curve moved. It needs scikit-learn.

DOUBLEREAD_TOKEN=... python retrain_guardrail.py URL PROJECT
"""

import argparse
import os

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from doubleread.client import Client

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("url")
parser.add_argument("project")
arguments = parser.parse_args()

with Client(arguments.url, os.environ["DOUBLEREAD_TOKEN"]) as client:
    project = client.project(arguments.project)
    current = project.report("guardrail")["score"]
    folder = project.export("classifier", into="data")
    train, heldout, account = (
        pd.read_json(folder / f"{name}.jsonl", lines=True, dtype=False)
        for name in ("train", "heldout", "account/items")
    )

    # Your own model goes here.
    guardrail = make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)), LogisticRegression(class_weight="balanced")
    )
    guardrail.fit(train["text"], train["label"])

    # Each version gets a name of its own, so that reports know what it was trained on.
    retrained = f"trained-on-{folder.name}"
    heldout[f"scores.{retrained}"] = guardrail.predict_proba(heldout["text"])[:, 1]
    # An exported id can be masked, so the scores go back by the items' numbers.
    scored = heldout.merge(account, on=["id", "model", "run"]).rename(columns={"item": "number"})
    project.add(scored[["number", f"scores.{retrained}"]], name=retrained)
    comparison = project.report("guardrail", compare=[current, retrained])["comparison"]

if comparison["ci"] is None:
    raise SystemExit(comparison["reason"])
for name, auc in comparison["auc"].items():
    print(f"AUC {auc:.3f}  {name}")
low, high = comparison["ci"]
moved = "moved up" if low > 0 else "moved down" if high < 0 else "has not clearly moved"
print(f"On {comparison['items']} held-out items, the curve {moved}: AUC changed by {low:+.3f} to {high:+.3f}.")
