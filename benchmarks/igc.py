"""Cold builds through IGC against the driver's own, on the Intel GPU driver."""
from harness import HERE, SCRIPTED, Bench, Words, alternate, print_table

SMALL = "kernel void k(global int* out) { *out = V; }"
CASES: dict[str, Words] = {
    "one build": [SCRIPTED, "file", "p", HERE / "kernel.cl", ";", "build", "p", ""],
    "twenty small builds": [SCRIPTED, *(word for n in range(20) for word in
                                        ("source", "p", SMALL, ";", "build", "p", f"-DV={n}", ";"))],
}


def report(rounds: int) -> None:
    bench = Bench("intel-gpu")
    cache = bench.folder()
    bench.run(CASES["one build"], cache=cache, more={"CLKILN_COMPILER": "igc"})
    rows = [["whole process, best ms", "driver", "IGC", "ratio"]]
    for name, words in CASES.items():
        driver, igc = alternate(rounds, lambda: bench.run(words).wall,
                                lambda: bench.run(words, cache=cache, more={"CLKILN_MODE": "refresh"}).wall, pick=min)
        rows.append([name, f"{1000 * driver:.0f}", f"{1000 * igc:.0f}", f"{igc / driver:.3f}"])
    print_table(rows)
