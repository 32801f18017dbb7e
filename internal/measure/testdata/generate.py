"""Writes sklearn.json beside this file. Needs numpy and scikit-learn."""

import json
import pathlib
import warnings

import numpy as np
import sklearn
from sklearn import metrics

warnings.simplefilter("ignore")  # the awkward classes below are deliberate
rng = np.random.default_rng(1)


def classified(name, classes, occurring, predicted):
    true = rng.choice(occurring, 200, p=rng.dirichlet([3] * len(occurring)))
    right = (rng.random(200) < 0.6) & np.isin(true, predicted)
    guess = np.where(right, true, rng.choice(predicted, 200))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(true, guess, average="macro", zero_division=0)
    return {
        "Name": name,
        "Matrix": metrics.confusion_matrix(true, guess, labels=range(classes)).tolist(),
        "Accuracy": metrics.accuracy_score(true, guess),
        "Precision": precision,
        "Recall": recall,
        "F1": f1,
        "BalancedAccuracy": metrics.balanced_accuracy_score(true, guess),
    }


def ranked(name, share, signal, decimals):
    positive = rng.random(60) < share
    scores = (rng.normal(size=60) + signal * positive).round(decimals)
    return {
        "Name": name,
        "Scores": scores.tolist(),
        "Positive": positive.tolist(),
        "AUROC": metrics.roc_auc_score(positive, scores),
        "AUPRC": metrics.average_precision_score(positive, scores),
    }


cases = {
    "Version": sklearn.__version__,
    "Classified": [
        classified("two classes", 2, [0, 1], [0, 1]),
        classified("ten classes", 10, range(10), range(10)),
        classified("a class is never predicted", 4, [0, 1, 2, 3], [0, 1, 3]),
        classified("a predicted class never occurs", 4, [0, 2, 3], [0, 1, 2, 3]),
        classified("a class is neither", 4, [0, 1, 3], [0, 1, 3]),
        classified("one answer to everything", 3, [0, 1, 2], [1]),
    ],
    "Ranked": [
        ranked("no ties", 0.5, 1, 6),
        ranked("many ties", 0.5, 1, 0),
        ranked("all tied", 0.3, 1, -2),
        ranked("few positives", 0.1, 1, 1),
        ranked("perfect", 0.5, 20, 1),
        ranked("worse than chance", 0.5, -2, 1),
    ],
}
pathlib.Path(__file__).with_name("sklearn.json").write_text(json.dumps(cases) + "\n")
