"""Estimated sizes of networks and maps beside synthesis: `python benchmarks/dense_size.py`."""

from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris

from gatewood import KohonenMap, MLPClassifier, MLPRegressor
from gatewood.flows.size import count_luts
from gatewood.rtl.dense.engine import plan_lanes

CASES = [
    (load_iris, MLPClassifier(8, activation="tanh"), 1),
    (load_breast_cancer, MLPClassifier(24, activation="sigmoid"), 1),
    (load_breast_cancer, MLPClassifier((64, 32)), 4),
    (load_diabetes, MLPRegressor(40), 2),
    (load_digits, MLPClassifier((64, 32)), 1),
    (load_digits, MLPClassifier((256, 128)), 8),
    (load_digits, KohonenMap((6, 6)), 1),
    (load_iris, KohonenMap((16, 16)), 2),
]

if __name__ == "__main__":
    print("| Layers | Lanes | Estimate | Synthesis |")
    for load, estimator, lanes in CASES:
        core = plan_lanes(estimator.set_params(epochs=5).fit(*load(return_X_y=True)).model_, lanes)
        shape = core.layout.shape
        layers = "-".join(map(str, [shape.layers[0][0], *shape.units]))
        print(f"| {layers} | {lanes} | {core.layout.luts:,} | {count_luts(core):,} |", flush=True)
