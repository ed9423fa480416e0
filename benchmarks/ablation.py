"""Each provider left out in turn, with the arbiter trained again without it."""

from benchmarks.harness import Bench
from benchmarks.rewriting import SETS, Evaluation
from sayagain.schema import PROVIDERS

SHOWN = ("wins", "losses", "word_error_reduction", "defect_reduction_overall")


def measure(bench: Bench) -> dict[str, float]:
    figures = {}
    for name in SETS:
        test = Evaluation(bench, name)
        for provider in PROVIDERS:
            others = {"providers": [other for other in PROVIDERS if other != provider]}
            workspace = bench.learn(name, test.learn, test.annotations, "bundle", arbiter=others)
            scores = test.score(run := f"{name}_without_{provider}", test.served_by(workspace))
            figures |= {f"{run}_{key}": scores[f"{run}_{key}"] for key in SHOWN}
    return figures
