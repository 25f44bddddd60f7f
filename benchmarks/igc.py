"""Cold builds through IGC against the driver's own, on the Intel GPU driver."""
import statistics
from collections import defaultdict

from harness import BUILD, HERE, Bench, Words, print_table

APPLICATION = BUILD / "bin/scripted_application"
SMALL = "kernel void k(global int* out) { *out = V; }"
CASES: dict[str, Words] = {
    "one build": [APPLICATION, "file", "p", HERE / "kernel.cl", ";", "build", "p", ""],
    "twenty small builds": [APPLICATION, *(word for n in range(20) for word in
                                           ("source", "p", SMALL, ";", "build", "p", f"-DV={n}", ";"))],
}


def report(rounds: int) -> None:
    bench = Bench("intel-gpu")
    cache = bench.folder()
    bench.run(CASES["one build"], cache=cache, more={"CLKILN_COMPILER": "igc"})
    rows = [["whole process, ms", "driver", "IGC", "ratio"]]
    for name, words in CASES.items():
        times = defaultdict(list)
        for _ in range(rounds):
            times["driver"].append(bench.run(words).wall)
            times["igc"].append(bench.run(words, cache=cache, more={"CLKILN_MODE": "refresh"}).wall)
        driver, igc = (1000 * statistics.median(times[side]) for side in ("driver", "igc"))
        rows.append([name, f"{driver:.0f}", f"{igc:.0f}", f"{igc / driver:.3f}"])
    print_table(rows)
