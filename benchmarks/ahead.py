"""Cold starts: `clkiln run`, its flush included, against the bare driver. The driver's own cache is always empty."""
import json
import os
import pathlib
import shutil
from typing import Callable, Optional

import applications
from harness import CLKILN, DRIVERS, FIRST_RESULT, HERE, SCRIPTED, Bench, Variables, Words, alternate, print_table

SIX_KERNELS = "six kernels"
NAMES = [SIX_KERNELS, "ffmpeg", "OpenCV", "CLBlast", "hashcat", "darktable"]


class Start:
    """One application on one driver."""

    def __init__(self, name: str, driver: str, before: Words = ()) -> None:
        self.bench, self.before = Bench(driver), before
        self.name = name
        self.words: Words = [FIRST_RESULT, "source", HERE / "library.cl"]
        if name != SIX_KERNELS:
            self.words = applications.words_of(name, self.bench)
        self.variables: Variables = {} if name == SIX_KERNELS else applications.APPLICATIONS[name].variables
        self.cache = self.bench.folder()

    def run(self, cache: Optional[pathlib.Path] = None) -> float:
        if self.name == "hashcat":  # it keeps binaries in its own folder
            self.words = applications.words_of(self.name, self.bench)
        runner: Words = [CLKILN, "run", "--"] if cache else []
        return self.bench.run([*self.before, *runner, *self.words], cache=cache, more=self.variables).wall

    def bare(self) -> float:
        return self.run()

    def layered(self, bundle: Optional[pathlib.Path] = None) -> float:
        """On a cache that holds nothing but `bundle`."""
        self.cache = self.bench.folder()
        if bundle:
            self.bench.run([CLKILN, "import", bundle], cache=self.cache)
        return self.run(self.cache)

    def plan(self) -> pathlib.Path:
        """That of the latest run."""
        bundle = self.bench.folder() / "plan"
        self.bench.run([CLKILN, "export", "--recipes-only", bundle], cache=self.cache)
        return bundle

    def stats(self) -> dict[str, int]:
        counters: dict[str, int] = json.loads(self.bench.run([CLKILN, "stats", "--json"], cache=self.cache).output)
        return counters

    def limit(self, bare: float, cores: int) -> float:
        """What is left of `bare` if all compiling is spread evenly, or else done in the time of the longest program."""
        rest = self.run(self.cache)
        return rest + max((bare - rest) / cores, self.longest_build())

    def longest_build(self) -> float:
        lines = self.bench.run([CLKILN, "explain", "-n", "9999"], cache=self.cache).output.splitlines()
        times = [line.split("building it took ")[1].split()[:2] for line in lines if "building it took " in line]
        return max(float(number) * {"ms": 0.001, "s": 1, "min": 60}[unit] for number, unit in times)


def report(names: list[str], drivers: list[str], rounds: int, cores: int) -> None:
    rows = [["best time / bare", "driver", "nothing known", "with a plan", "limit", "used / built"]]
    for driver in drivers:
        for name in names:
            start = Start(name, driver)
            first = start.layered()
            if start.stats()["entries"] == 0:
                print(f"{name} builds nothing on {driver}")
                continue
            plan = start.plan()
            measures: list[Callable[[], float]] = [start.bare, lambda: start.layered(plan)]
            bare, planned = alternate(1, *measures)
            counters, limit = start.stats(), start.limit(bare, cores)
            if rounds > 1:
                more = alternate(rounds - 1, start.layered, *measures, pick=min)
                first, bare, planned = (min(pair) for pair in zip((first, bare, planned), more))
            rows.append([name, driver, *(f"{time / bare:.2f}" for time in (first, planned, limit)),
                         f"{counters['used_ahead']} / {counters['built_ahead']}"])
    print_table(rows)


def report_other_plans(driver: str, rounds: int) -> None:
    """Plans that are not simply right, for twelve of darktable's programs as a plain application builds them."""
    kernels = pathlib.Path("/usr/share/darktable/kernels")
    names = [line.split()[0] for line in (kernels / "programs.conf").read_text().splitlines() if ".cl" in line][5:29]
    start = Start(SIX_KERNELS, driver)
    folder = start.bench.folder() / "kernels"
    shutil.copytree(kernels, folder)

    def building(files: list[str]) -> Words:
        words: list[str] = []
        for file in files:
            words += ["file", "p", str(folder / file), ";", "build", "p", f"-w -I {folder}", ";"]
            words += ["save", "p", "p.bin", ";"]
        return [SCRIPTED, *words]

    def plan_of(files: list[str], on: str) -> pathlib.Path:
        other = Start(SIX_KERNELS, on)
        other.words = building(files)
        other.layered()
        return pathlib.Path(shutil.copy(other.plan(), start.bench.folder()))

    def after_edit() -> float:
        with open(folder / "common.h", "a") as header:
            header.write(f"constant int edit_{os.urandom(4).hex()} = 1;\n")
        return start.run(full)

    start.words = building(names[:12])
    right, wrong = plan_of(names[:12], driver), plan_of([names[0], *names[12:]], driver)
    other_driver = "intel-gpu" if driver != "intel-gpu" else "pocl"
    has_other = pathlib.Path(DRIVERS[other_driver]["OCL_ICD_VENDORS"]).exists()
    foreign = plan_of(names[:12], other_driver) if has_other else right
    start.layered()
    full = start.cache
    one_core = Start(SIX_KERNELS, driver, ["taskset", "-c", "0"])
    one_core.words = start.words
    bare, *times = alternate(rounds, start.bare, lambda: start.layered(right), after_edit,
                             lambda: start.layered(foreign), lambda: start.layered(wrong), one_core.bare,
                             lambda: one_core.layered(right), pick=min)
    titles = ["its own plan", "after an edit to a shared header", "a plan from another driver", "a wholly wrong plan"]
    print_table([["best seconds", "bare", "clkiln", "ratio"],
                 *([title, f"{bare:.2f}", f"{time:.2f}", f"{time / bare:.2f}"] for title, time in zip(titles, times)
                   if has_other or title != titles[2]),
                 ["its own plan, on one core", f"{times[4]:.2f}", f"{times[5]:.2f}", f"{times[5] / times[4]:.2f}"]])
