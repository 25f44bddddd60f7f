"""Milliseconds from creating a program to its kernel's first result, on each driver."""
import pathlib
from collections import defaultdict
from typing import Optional

from harness import FIRST_RESULT, HERE, Bench, Words, print_table

COLUMNS = ["cold", "own cache", "first run", "floor, warm", "hit, warm", "floor, empty", "hit, empty"]


def measure(driver: str, rounds: int, kernels: pathlib.Path = HERE / "kernel.cl",
            repeats: int = 3) -> dict[str, float]:
    bench = Bench(driver)
    source: Words = [FIRST_RESULT, "source", kernels]
    saved = bench.folder() / "best.bin"
    binary: Words = [FIRST_RESULT, "binary", saved]
    warm, filled = bench.folder(), bench.folder()
    result = bench.run([*source, "", saved], warm).output.split()[1]
    bench.run(source, cache=filled)
    bench.flush(filled)
    bench.run(binary, warm)
    bench.run(source, warm, filled)
    times = defaultdict(list)

    def take(name: str, words: Words, home: Optional[pathlib.Path] = None,
             cache: Optional[pathlib.Path] = None) -> None:
        milliseconds, value, _ = bench.run(words, home, cache).output.split()
        if value != result:
            raise SystemExit(f"{driver}, {name}: the kernel gave {value}, not {result}")
        times[name].append(float(milliseconds))

    for _ in range(rounds):
        take("cold", source)
        empty = bench.folder()
        take("first run", source, cache=empty)
        bench.flush(empty)
        for _ in range(repeats):
            take("own cache", source, warm)
            take("floor, warm", binary, warm)
            take("hit, warm", source, warm, filled)
            take("floor, empty", binary)
            take("hit, empty", source, cache=filled)
    return {name: min(values) for name, values in times.items()}


def report(drivers: list[str], rounds: int, source: pathlib.Path) -> None:
    rows = [["driver", *COLUMNS, "first / cold", "hit - floor, warm", "hit - floor, empty"]]
    for driver in drivers:
        ms = measure(driver, rounds, source.resolve())
        rows.append([driver, *(f"{ms[name]:.1f}" for name in COLUMNS), f"{ms['first run'] / ms['cold']:.3f}",
                     *(f"{ms['hit, ' + state] - ms['floor, ' + state]:+.2f}" for state in ("warm", "empty"))])
    print_table(rows)
