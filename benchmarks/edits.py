"""Runs after an edit that changes no code, and hits on Mesa."""
import itertools
import json
import pathlib
import shutil
import subprocess

import applications
from harness import CLKILN, FETCHED, HERE, SCRIPTED, Bench, Words, alternate, print_table

LICENCE = "/*\n * Copyright {}\n *\n * Permission is granted to use this file.\n */\n\n"


def figures_of(bench: Bench, words: Words, cache: pathlib.Path, **variables: str) -> tuple[float, dict[str, int]]:
    path = bench.folder() / "figures"
    wall = bench.run([CLKILN, "run", "--stats-file", path, "--", *words], cache=cache, more=variables).wall
    return wall, json.loads(path.read_text())


def building(files: list[pathlib.Path], options: str, saves: bool) -> Words:
    words: list[str] = []
    for file in files:
        words += ["file", "p", str(file), ";", "build", "p", options, ";"]
        words += ["save", "p", "p.bin", ";"] if saves else []
    return [SCRIPTED, *words]


def report_darktable(driver: str, rounds: int, kernels: pathlib.Path) -> None:
    """All of darktable's programs, built with its options and asked for their binaries as it does."""
    bench = Bench(driver)
    folder, cache = bench.folder() / "kernels", bench.folder()
    shutil.copytree(kernels, folder)
    lines = (folder / "programs.conf").read_text().splitlines()
    words = building([folder / line.split()[0] for line in lines if ".cl" in line], f"-w -I {folder}", True)
    header = folder / "common.h"
    original = header.read_text()
    compiler = {"CLKILN_COMPILER": "igc"} if driver == "intel-gpu" else {}
    outcomes: dict[str, dict[str, int]] = {}

    def after(name: str, edit: str) -> float:
        header.write_text(edit + original)
        wall, outcomes[name] = figures_of(bench, words, cache, CLKILN_BUILD_AHEAD="off", **compiler)
        return wall

    cold = after("cold", "")
    years = iter(range(1, 1 + rounds))
    plain, comment = alternate(rounds, lambda: after("no edit", ""),
                               lambda: after("a comment", LICENCE.format(next(years))), pick=min)
    macro = after("an unused macro", "#define UNUSED 1\n")
    print_table([[f"darktable's programs on {driver}", "seconds", "hits", "misses"],
                 *([name, f"{wall:.2f}", str(figures["hits"]), str(figures["misses"])]
                   for (name, figures), wall in zip(outcomes.items(), (cold, plain, comment, macro)))])


def report_library(driver: str) -> None:
    """A new licence on every kernel file of silx."""
    subprocess.run([HERE.parent / "scripts/fetch-drivers", "silx"], check=True)
    bench = Bench(driver)
    copy, cache = bench.folder(), bench.folder()
    shutil.copytree(next((FETCHED / "silx/lib").glob("python3*/site-packages/silx")), copy / "silx")
    words: Words = [FETCHED / "silx/bin/python", HERE / "frameworks/silx_kernels.py"]
    rows = [["silx", "seconds", "hits", "misses"]]
    for name in ("cold", "a new licence on each file"):
        wall, figures = figures_of(bench, words, cache, PYTHONPATH=str(copy), PYOPENCL_NO_CACHE="1")
        rows.append([name, f"{wall:.2f}", str(figures["hits"]), str(figures["misses"])])
        for file in (copy / "silx/resources/opencl").rglob("*.cl"):
            file.write_text(LICENCE.format(2026) + file.read_text())
    print_table(rows)
    print(bench.run([CLKILN, "explain", "--outcome", "miss", "-n", rows[-1][-1]], cache=cache).output
          if rows[-1][-1] != "0" else "")


def report_mesa(driver: str, rounds: int) -> None:
    """ffmpeg's filters, as a whole process."""
    bench = Bench(driver)
    words = applications.APPLICATIONS["ffmpeg"].words
    warm, cache, plan = bench.folder(), bench.folder(), bench.folder() / "plan"
    bench.run(words, warm)
    figures_of(bench, words, cache)
    bench.run([CLKILN, "export", "--recipes-only", plan], cache=cache)

    def planned() -> float:
        empty = bench.folder()
        bench.run([CLKILN, "import", plan], cache=empty)
        return figures_of(bench, words, empty)[0]

    numbers = itertools.count()

    def with_other_options() -> float:
        return figures_of(bench, words, cache, CLKILN_ADD_OPTIONS=f"-DROUND={next(numbers)}")[0]

    times = alternate(rounds, lambda: bench.run(words).wall, lambda: bench.run(words, warm).wall,
                      lambda: figures_of(bench, words, cache)[0], planned, with_other_options, pick=min)
    print_table([["ffmpeg, best seconds", "cold", "own cache warm", "hit", "only a plan", "a plan, other options"],
                 [driver, *(f"{time:.2f}" for time in times)]])
