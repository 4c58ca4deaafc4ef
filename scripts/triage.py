"""Measure how much sooner the worklist reaches ill films when it is sorted by suspicion, for docs/department.md.

python scripts/triage.py DATA --app PATH_OF_APP

DATA is a data set with labels. Its test films are imported unread into a scratch archive, and `app studies` sorts them.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

RESAMPLES = 2000


@dataclass
class Film:
    patient: str
    labels: set[str]
    place: int
    marked: bool


Kind = Callable[[Film], bool]
KINDS: dict[str, Kind] = {
    "pneumothorax": lambda film: "Pneumothorax" in film.labels,
    "any finding": lambda film: bool(film.labels),
    "no finding": lambda film: not film.labels,
}


def sorted_films(app: str, data: Path) -> list[Film]:
    with (data / "studies.csv").open(newline="", encoding="utf-8") as file:
        rows = {row["study_id"]: row for row in csv.DictReader(file) if row["split"] == "test"}
    with tempfile.TemporaryDirectory() as work:
        # Without labels or reports, so that every film is unread and the archive knows nothing but its pixels.
        with (Path(work) / "studies.csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.DictWriter(file, ["patient_id", "study_id", "image", "order"], extrasaction="ignore")
            table.writeheader()
            table.writerows({**row, "image": (data / row["image"]).resolve()} for row in rows.values())
        command = [app, "--data-dir", f"{work}/data"]
        subprocess.run([*command, "import", f"{work}/studies.csv"], check=True, stdout=subprocess.DEVNULL)
        listing = subprocess.run(
            [*command, "studies", "--worklist", "suspicion", "--json"], check=True, stdout=subprocess.PIPE
        )
    listed = json.loads(listing.stdout)
    if len(listed) != len(rows):
        raise SystemExit(f"The worklist has {len(listed)} of the {len(rows)} test films.")
    kinds = [entry["suspicion"]["kind"] for entry in listed]
    print(f"{len(listed)} films, of which {kinds.count('not_assessed')} were not assessed.")
    films = []
    for place, (entry, kind) in enumerate(zip(listed, kinds, strict=True)):
        row = rows[entry["study"]]
        labels = set(row["labels"].split("|")) - {"", "No Finding"}
        films.append(Film(row["patient_id"], labels, place, kind == "critical"))
    return films


def shares_ahead(films: list[Film], kind: Kind) -> list[float]:
    """For each film of this kind, the share of the others that are read before it."""
    in_turn = sorted(films, key=lambda film: film.place)
    return [turn / (len(films) - 1) for turn, film in enumerate(in_turn) if kind(film)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--app", required=True)
    arguments = parser.parse_args()
    films = sorted_films(arguments.app, arguments.data)

    patients: dict[str, list[Film]] = {}
    for film in sorted(films, key=lambda film: film.patient):
        patients.setdefault(film.patient, []).append(film)
    generator = random.Random(0)
    resamples = [
        [film for patient in generator.choices(list(patients.values()), k=len(patients)) for film in patient]
        for _ in range(RESAMPLES)
    ]
    print("Share of the list that is read first. In an order of arrival that ignores the image, it is 50% on average.")
    for name, kind in KINDS.items():
        shares = shares_ahead(films, kind)
        means = [statistics.mean(drawn) for sample in resamples if (drawn := shares_ahead(sample, kind))]
        low, *_, high = statistics.quantiles(means, n=40)
        print(
            f"{name}: {len(shares)} films, {statistics.mean(shares):.1%} (95% interval {low:.1%} to {high:.1%}); "
            f"{(len(shares) - 1) / 2 / (len(films) - 1):.1%} if they all came first; "
            f"{sum(share > 0.5 for share in shares)} in the later half, the last at {max(shares):.0%}"
        )
    marked = [film for film in films if film.marked]
    print(
        f"{len(marked)} films were marked, and {sum(map(KINDS['pneumothorax'], marked))} of them have a pneumothorax."
    )


if __name__ == "__main__":
    main()
