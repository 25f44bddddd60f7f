"""`clkiln run` beside the bare driver on hosts that are busy, and what it says that it has saved there."""
import contextlib
import json
import os
import pathlib
import statistics
import subprocess
import threading
from typing import Iterator, Optional

from harness import CLKILN, SCRIPTED, Bench, print_table

NOBODY = 65534
LOADS = {"idle": 0, "busy": 1, "twice oversubscribed": 2}
STATES = ["cold", "with a plan", "hits"]


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


class Suite:
    """One process that builds and launches five programs, as a small test suite does."""

    def __init__(self, driver: str, user: Optional[int]) -> None:
        self.bench = Bench(driver, user)
        folder = self.bench.folder()
        self.words = [str(SCRIPTED)]
        for number in range(5):
            source = folder / f"{number}.cl"
            source.write_text(f"kernel void k(global int* v) {{ v[get_global_id(0)] = {number} + "
                              "sin(tgamma((float)*v)); }\n")
            self.words += ["file", "p", str(source), ";", "build", "p", "", ";", "run", "p", ";", "release", "p", ";"]
        cache, self.plan = self.bench.folder(), folder / "plan"
        self.layered(cache)
        self.bench.run([CLKILN, "export", "--recipes-only", self.plan], cache=cache)

    def layered(self, cache: pathlib.Path) -> tuple[float, float]:
        """The seconds that it took, and those that it claims to have saved."""
        figures = self.bench.folder() / "figures"
        wall = self.bench.run([CLKILN, "run", "--stats-file", figures, "--", *self.words], cache=cache).wall
        return wall, json.loads(figures.read_text())["saved_ms"] / 1000

    def round(self) -> tuple[float, list[tuple[float, float]]]:
        """The bare time, and the times of each state. The bare run comes between them."""
        cache, planned = self.bench.folder(), self.bench.folder()
        self.bench.run([CLKILN, "import", self.plan], cache=planned)
        cold = self.layered(cache)
        bare = self.bench.run(self.words).wall
        return bare, [cold, self.layered(planned), self.layered(cache)]


def report(driver: str, rounds: int) -> None:
    rows = [["user", "cores", "bare, s", "state", "time / bare", "worst round", "saved, s", "claimed, s",
             "error / bare"]]
    for user in [None, NOBODY] if os.geteuid() == 0 else [None]:
        suite = Suite(driver, user)
        for load, loops in LOADS.items():
            with busy_loops(loops * len(os.sched_getaffinity(0))):
                results = [suite.round() for _ in range(rounds)]
            bare = statistics.median(time for time, _ in results)
            for index, state in enumerate(STATES):
                walls, claims = zip(*(states[index] for _, states in results))
                wall, claimed = statistics.median(walls), statistics.median(claims)
                worst = max(states[index][0] / time for time, states in results)
                rows.append(["root" if os.geteuid() == 0 and user is None else "other", load, f"{bare:.2f}", state,
                             f"{wall / bare:.2f}", f"{worst:.2f}", f"{bare - wall:.2f}", f"{claimed:.2f}",
                             f"{(claimed - bare + wall) / bare:+.2f}"])
    print_table(rows)


def peak_of_finisher(cache: pathlib.Path) -> int:
    """In KiB, and zero if none is running."""
    for process in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if b"\0finish\0" in (process / "cmdline").read_bytes() and \
                    f"={cache}\0".encode() in (process / "environ").read_bytes():
                return int((process / "status").read_text().split("VmHWM:")[1].split()[0])
    return 0


def report_tuner(driver: str) -> None:
    """The first run ends abruptly, so that the finisher makes its plan. The second has that built ahead."""
    bench = Bench(driver)
    cache, source = bench.folder(), bench.folder() / "large.cl"
    source.write_text(f"/* {os.urandom(500_000).hex()} */\nkernel void k(global int* v) {{ *v = N; }}\n")

    def peak_during(builds: int, options: str) -> str:
        words: list[str] = []
        for number in range(builds):
            words += ["file", "p", str(source), ";", "build", "p", f"-DN={number}{options}", ";", "release", "p", ";"]
        tuner = threading.Thread(target=bench.run, args=([SCRIPTED, *words, "end-abruptly"], None, cache))
        tuner.start()
        peak = 0
        while (present := peak_of_finisher(cache)) or tuner.is_alive():
            peak = max(peak, present)
            threading.Event().wait(0.05)
        return f"{peak / 1024:.0f}"

    print_table([["2,000 builds of a 1 MB source", "the finisher's peak, MiB"],
                 ["making the plan", peak_during(2000, "")], ["following it", peak_during(50, " -DEDIT")]])
