"""Measure how de-identified export treats burnt-in text, for the table in docs/archive.md.

pip install numpy pillow
python scripts/burnt_in_text.py DATA --app PATH_OF_APP [--split test] [--films 200] [--side 2048]

Each film of the data set is exported twice: as it is, and with a made-up name or number drawn on it. It needs Debian's
fonts-dejavu, fonts-liberation, fonts-noto-core and fonts-noto-cjk.
"""

import argparse
import csv
import io
import json
import random
import string
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

LATIN_FONTS = ["DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "LiberationSans-Regular"]
LATIN_FONTS += ["LiberationSerif-Italic", "LiberationMono-Bold", "LiberationSansNarrow-Regular"]
OTHER_SCRIPTS = {
    "DejaVuSans.ttf": "абвгдежзиклмнопрстуфхцчшэюя",
    "NotoSansCJK-Regular.ttc": "見本試験山田中川木村高橋林王李張陳김이박최민서준",
    "NotoNaskhArabic-Regular.ttf": "ابتجحدرسشصعفقكلمنهوي",
    "NotoSansDevanagari-Regular.ttf": "कखगचजटडतदनपबमयरलवशसह",
}
# Ink that differs from the film by less, of 255, cannot be read.
VISIBLE = 20


@dataclass
class Drawn:
    picture: Image.Image
    ink: NDArray[numpy.bool_]
    kinds: list[str]


def made_up(choose: random.Random) -> tuple[str, str, str]:
    """The kind of text, a font for it, and the text."""

    def word(letters: str, shortest: int, longest: int) -> str:
        return "".join(choose.choices(letters, k=choose.randint(shortest, longest)))

    if choose.random() < 0.25:
        font, letters = choose.choice(list(OTHER_SCRIPTS.items()))
        lengths = (2, 2) if "CJK" in font else (4, 7)
        return "other scripts", font, f"{word(letters, *lengths)} {word(letters, *lengths)}"
    name = f"{word(string.ascii_lowercase, 4, 9)}, {word(string.ascii_lowercase, 3, 7)}"
    number, day = word(string.digits, 6, 10), f"{choose.randint(1, 28):02}.{choose.randint(1, 12):02}.1950"
    text = choose.choice([name.upper(), name.title(), number, f"{name.upper()}\nID {number}\n{day}"])
    return "Latin", choose.choice(LATIN_FONTS) + ".ttf", text


def draw(film: Image.Image, choose: random.Random) -> Drawn:
    script, font, text = made_up(choose)
    size = round(9 * (max(film.size) / 14 / 9) ** choose.random())
    face = ImageFont.truetype(font, size)
    stencil = Image.new("L", (20 * size, 8 * size))
    pen = ImageDraw.Draw(stencil)
    pen.fontmode = choose.choice(["L", "L", "1"])
    pen.text((size, size), text, fill=255, font=face)
    angle = choose.choice([0] * 7 + [90, 270, choose.uniform(-15, 15)])
    stencil = stencil.rotate(angle, Image.Resampling.BILINEAR, expand=True)
    stencil = stencil.crop(stencil.getbbox())
    free = [max(side - taken, 0) for side, taken in zip(film.size, stencil.size, strict=True)]
    place = [choose.randint(0, room) for room in free]
    is_marginal = choose.random() < 0.5
    if is_marginal:
        inset = choose.randint(0, free[1] // 12)
        place[1] = choose.choice([inset, free[1] - inset])
    cover = Image.new("L", film.size)
    cover.paste(stencil, tuple(place))

    # Whoever burns text in takes a grey that can be read there.
    under = numpy.asarray(film)[numpy.asarray(cover) > 0].mean()
    grey = choose.choice([it for it in [255, 255, 255, 0, 0, 200, 160, 120, 60] if abs(it - under) >= 50])
    picture = Image.composite(Image.new("L", film.size, grey), film, cover)
    ink = abs(numpy.asarray(picture, int) - numpy.asarray(film, int)) >= VISIBLE
    if choose.random() < 0.3:
        picture.save(lossy := io.BytesIO(), "JPEG", quality=80)
        picture = Image.open(lossy)
    kinds = ["all", script, "in the margin" if is_marginal else "anywhere", "turned" if angle else "level"]
    return Drawn(picture, ink, [*kinds, "white or black" if grey in (0, 255) else "grey"])


def films(data: Path, split: str, count: int, side: int | None) -> list[Image.Image]:
    with open(data / "studies.csv", encoding="utf-8") as table:
        paths = [data / row["image"] for row in csv.DictReader(table) if split in ("all", row["split"])]
    chosen = [Image.open(path).convert("L") for path in random.Random(0).sample(paths, min(count, len(paths)))]
    if side is None:
        return chosen
    sizes = [tuple(length * side // max(film.size) for length in film.size) for film in chosen]
    return [film.resize(size, Image.Resampling.BICUBIC) for film, size in zip(chosen, sizes, strict=True)]


def exported(app: str, pictures: list[Image.Image]) -> list[NDArray[numpy.uint8]]:
    """One patient's numbered studies, so that each picture can be found again. One that was left out is black."""
    with tempfile.TemporaryDirectory() as scratch:
        source, out = Path(scratch, "set"), Path(scratch, "out")
        source.mkdir()
        for number, picture in enumerate(pictures):
            picture.save(source / f"{number}.png", compress_level=1)
        rows = [f"one,{number},{number}.png,{number}\n" for number in range(len(pictures))]
        (source / "studies.csv").write_text("patient_id,study_id,image,order\n" + "".join(rows))
        command = [app, "--data-dir", f"{scratch}/data"]
        subprocess.run([*command, "import", source], check=True, capture_output=True)
        subprocess.run([*command, "patient", "export", "--all", "--out", out], check=False, capture_output=True)
        results = [numpy.zeros_like(picture) for picture in pictures]
        with open(out / "studies.csv", encoding="utf-8") as table:
            for row in csv.DictReader(table):
                results[int(row["order"]) - 1] = numpy.asarray(Image.open(out / row["image"]))
        return results


def is_hidden(drawn: Drawn, result: NDArray[numpy.uint8]) -> bool:
    """Less than a twentieth of its ink is left, which is about one letter. Black ink hides only among black."""
    is_black = numpy.pad(result == result.min(), 2, constant_values=True)
    among_black = numpy.lib.stride_tricks.sliding_window_view(is_black, (5, 5))[drawn.ink].all(axis=(1, 2))
    return among_black.mean() > 0.95


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--app", required=True)
    parser.add_argument("--split", default="test", help="or all")
    parser.add_argument("--films", type=int, default=200)
    parser.add_argument("--side", type=int, help="scales each film to this many pixels first")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    clean = films(arguments.data, arguments.split, arguments.films, arguments.side)
    choose = random.Random(arguments.seed)
    drawn = [draw(film, choose) for film in clean]

    hidden = defaultdict(list)
    for one, result in zip(drawn, exported(arguments.app, [one.picture for one in drawn]), strict=True):
        for kind in one.kinds:
            hidden[kind].append(is_hidden(one, result))
    lost = [numpy.asarray(film) != result for film, result in zip(clean, exported(arguments.app, clean), strict=True)]
    # The middle three fifths each way hold the lungs and the heart, and seldom a marker.
    middles = [it[len(it) // 5 : -len(it) // 5, it.shape[1] // 5 : -it.shape[1] // 5] for it in lost]
    figures = {
        "hidden": {kind: f"{sum(each)} of {len(each)}" for kind, each in sorted(hidden.items())},
        "pixels_lost": float(numpy.mean([it.mean() for it in lost])),
        "pixels_lost_in_the_middle": float(numpy.mean([it.mean() for it in middles])),
        "films_touched_in_the_middle": f"{sum(it.any() for it in middles)} of {len(middles)}",
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
