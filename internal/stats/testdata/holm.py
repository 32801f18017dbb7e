"""Writes holm.json: SciPy's paired t-tests of six methods against a baseline, and statsmodels' Holm correction.

python holm.py > holm.json
"""

import json

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

rng = np.random.default_rng(1)
cases = []
for n in (2, 3, 5, 12):
    baseline = rng.uniform(0.5, 0.7, n).round(4)
    methods = [(baseline + rng.normal(gain, 0.01, n)).round(4) for gain in (0, 0.005, -0.012, 0.015, 0.02, 0.2)]
    p = [stats.ttest_rel(method, baseline).pvalue for method in methods]
    rejected, adjusted, _, _ = multipletests(p, alpha=0.05, method="holm")
    cases.append(
        {
            "scores": [baseline.tolist()] + [method.tolist() for method in methods],
            "deviation": [np.std(method, ddof=1) for method in methods],
            "p": p,
            "holm": adjusted.tolist(),
            "rejected": rejected.tolist(),
        }
    )
print("[\n" + ",\n".join(json.dumps(case) for case in cases) + "\n]")
