"""Writes intervals.json: SciPy's 95% t-intervals, plain and paired.

    python intervals.py > intervals.json
"""
import json

import numpy as np
from scipy import stats

rng = np.random.default_rng(1)
cases = []
for n in (2, 3, 5, 10, 40):
    baseline = rng.uniform(0.5, 0.8, n).round(4)
    method = (baseline + rng.normal(0.05, 0.03, n)).round(4)
    cases.append({
        "baseline": baseline.tolist(),
        "method": method.tolist(),
        "mean": list(stats.ttest_1samp(method, 0).confidence_interval(0.95)),
        "paired": list(stats.ttest_rel(method, baseline).confidence_interval(0.95)),
    })
print("[\n" + ",\n".join(json.dumps(case) for case in cases) + "\n]")
