"""What the layer costs an application apart from its builds."""
from harness import STEADY_STATE, Bench, alternate, print_table


def row(driver: str, rounds: int) -> list[str]:
    bench = Bench(driver)
    home, cache = bench.folder(), bench.folder()
    idle, launches = (STEADY_STATE, "idle"), (STEADY_STATE, "launches")
    bench.run(launches, home, cache)
    bench.flush(cache)
    start, start_ours = alternate(10 * rounds, lambda: bench.run(idle, home).wall,
                                  lambda: bench.run(idle, home, cache).wall)
    size, size_ours = alternate(3, lambda: int(bench.run(idle, home).output),
                                lambda: int(bench.run(idle, home, cache).output))
    rate, rate_ours = alternate(3 * rounds, lambda: int(bench.run(launches, home).output),
                                lambda: int(bench.run(launches, home, cache).output))
    return [driver, f"{1000 * start:.1f}", f"{1000 * (start_ours - start):+.2f}", f"{size_ours - size:+.0f}",
            f"{rate:.0f}", f"{rate_ours / rate:.3f}"]


def report(drivers: list[str], rounds: int) -> None:
    print_table([["driver", "idle run, ms", "with the layer, ms", "with the layer, KiB", "launches a second",
                  "with the layer, ratio"], *(row(driver, rounds) for driver in drivers)])
