"""Measure what fine-tuning gains from a number of reports, for the figures in docs/learning.md.

pip install numpy matplotlib
python scripts/learning_curve.py DATA WORK --app PATH_OF_APP

DATA is a data set with reports, labels and splits, and one study for each patient. The models learn from the reports alone, as on
an archive, and the labels only score them. A stopped run goes on where it was.
"""

import argparse
import csv
import json
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy
from numpy.typing import NDArray

FINDINGS = ["pneumothorax", "opacity", "edema", "effusion", "atelectasis", "cardiomegaly"]
FOLDS, RESAMPLES = 5, 1000
# As in an archive, one patient validates for every seven who train.
VALIDATION_SHARE = 1 / 8

Row = dict[str, str]
Scores = dict[str, float | list[float]]


@dataclass
class Experiment:
    app: str
    data: Path
    work: Path

    def run(self, *arguments: object) -> dict:
        command = [self.app, "--data-dir", self.work / "data", *arguments, "--json"]
        return json.loads(subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE).stdout)

    def table(self, name: str, splits: dict[str, list[Row]]) -> Path:
        folder = self.work / name
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "studies.csv").open("w", newline="", encoding="utf-8") as file:
            columns = ["patient_id", "study_id", "image", "findings", "impression", "labels", "split"]
            table = csv.DictWriter(file, columns, extrasaction="ignore")
            table.writeheader()
            for split, rows in splits.items():
                for row in rows:
                    labels = row["labels"] if split == "test" else ""
                    table.writerow(row | {"image": self.data / row["image"], "labels": labels, "split": split})
        return folder

    def fine_tune(self, method: str, name: str, reports: list[Row], *options: object) -> Path:
        validating = round(len(reports) * VALIDATION_SHARE)
        site = self.table(name, {"val": reports[:validating], "train": reports[validating:]})
        if not (site / method / "config.json").exists():
            start = ["--recipe", "fine-tune", "--from", f"{method}-starter", *options]
            self.run("train", method, "--data", site, "--out", site / method, "--resume", *start)
        return site / method

    def calls(self, model: object, films: Path, record: Path) -> NDArray:
        """Whether each film has each finding, and whether its draft would state it: (films, findings, 2)."""
        if not record.exists():
            self.run("eval", "sight", "--data", films, "--split", "test", "--model", model, "--predictions", record)
        lines = map(json.loads, record.read_text(encoding="utf-8").splitlines())
        truths = ((line["stated"], {it["finding"]: it["reference"] for it in line["findings"]}) for line in lines)
        return numpy.array([[[truth[it], it in stated] for it in FINDINGS] for stated, truth in truths], dtype=float)

    def seeing(self, pool: list[Row], size: int) -> NDArray:
        """The calls on every film of the pool, each by a model that learned from `size` reports of the other folds."""
        calls = []
        for fold in range(FOLDS):
            films = self.table(f"fold-{fold}", {"test": pool[fold::FOLDS]})
            others = [row for place, row in enumerate(pool) if place % FOLDS != fold]
            random.Random(fold).shuffle(others)
            model = self.fine_tune("sight", f"fold-{fold}-{size}", others[:size]) if size else "sight-starter"
            calls.append(self.calls(model, films, films / f"{size}.jsonl"))
        return numpy.concatenate(calls)

    def drafting(self, pool: list[Row], size: int) -> dict[str, Scores]:
        """The scores on the test split of both models, fine-tuned on `size` reports."""
        record = self.work / f"drafts-{size}.json"
        if not record.exists():
            sight, drafter = "sight-starter", "hergen-starter"
            if size:
                sight = self.fine_tune("sight", f"site-{size}", pool[:size])
                drafter = self.fine_tune("hergen", f"site-{size}", pool[:size], "--sight", sight)
            scored = self.run(
                "eval", "hergen", "--data", self.data, "--split=test", "--model", drafter, "--sight", sight
            )
            record.write_text(json.dumps({score["name"]: score for score in scored["scores"]}), encoding="utf-8")
        return json.loads(record.read_text(encoding="utf-8"))


def macro_f1(calls: NDArray) -> NDArray:
    """On the films as they are, and then on each resample of them. The resamples are the same in every call, and so paired."""
    films = len(calls)
    drawn = numpy.random.default_rng(0).multinomial(films, numpy.full(films, 1 / films), RESAMPLES)
    weights = numpy.vstack([numpy.ones(films), drawn])
    return (2 * (weights @ calls.prod(2)) / numpy.maximum(weights @ calls.sum(2), 1)).mean(1)


def estimate(values: NDArray, baseline: float) -> Scores:
    return {"value": values[0], "interval": numpy.quantile(values[1:], [0.025, 0.975]).tolist(), "baseline": baseline}


def draw(curve: dict[int, dict[str, Scores]], path: Path) -> None:
    titles = {
        "f1": "Findings (macro F1, cross-validated)",
        "bleu_4": "Wording (BLEU-4)",
        "rouge_l": "Wording (ROUGE-L)",
    }
    figure, panels = plt.subplots(1, len(titles), figsize=(11, 3.2), layout="constrained")
    for panel, (name, title) in zip(panels, titles.items(), strict=True):
        places, scores = [str(size) for size in curve], [point[name] for point in curve.values()]
        panel.fill_between(places, *zip(*(score["interval"] for score in scores), strict=True), alpha=0.2)
        panel.plot(places, [score["value"] for score in scores], "o-", label="Fine-tuned, with its 95% interval")
        panel.axhline(scores[0]["baseline"], color="grey", linestyle="--", label="Image-blind")
        panel.set(title=title, xlabel="Reports (0 is the starter)", ylim=(0, 0.45))
    panels[1].legend(loc="upper left")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="the folder for the models, curve.json and curve.png")
    parser.add_argument("--app", default="app")
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 240, 960], help="besides none and all")
    options = parser.parse_args()
    experiment = Experiment(options.app, options.data.resolve(), options.work)
    with (options.data / "studies.csv").open(newline="", encoding="utf-8-sig") as file:
        pool = [row for row in csv.DictReader(file) if row["split"] != "test"]
    random.Random(0).shuffle(pool)

    starter = experiment.seeing(pool, 0)
    always = macro_f1(numpy.maximum(starter, [0, 1]))[0]
    curve = {}
    for size in [0, *options.sizes, len(pool)]:
        f1 = macro_f1(experiment.seeing(pool, size))
        seeing = {"f1": estimate(f1, always), "f1_gain": estimate(f1 - macro_f1(starter), 0)}
        curve[size] = experiment.drafting(pool, size) | seeing
    (options.work / "curve.json").write_text(json.dumps(curve, indent=1), encoding="utf-8")
    draw(curve, options.work / "curve.png")


if __name__ == "__main__":
    main()
