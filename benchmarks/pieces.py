"""How a hit grows with the code that launches have added, and with the programs that are alive."""
import pathlib
import re
import statistics

from growth import KERNEL
from harness import CLKILN, FIRST_RESULT, SCRIPTED, Bench, alternate, print_table


def hits_after_shapes(rounds: int) -> list[str]:
    bench = Bench("pocl")
    source = bench.folder() / "k.cl"
    source.write_text(KERNEL)

    def first_result(cache: pathlib.Path) -> float:
        return float(bench.run([FIRST_RESULT, "source", source], cache=cache).output.split()[0])

    few, many = bench.folder(), bench.folder()
    launches = [word for size in range(1, 1001) for word in ("run", "p", str(size), str(size), ";")]
    bench.run([SCRIPTED, "source", "p", KERNEL, ";", "build", "p", "", ";", *launches], cache=many)
    for cache in (few, many):
        first_result(cache)
    times = alternate(rounds, lambda: first_result(few), lambda: first_result(many),
                      lambda: first_result(bench.folder()))
    return ["PoCL: 1 and 1,000 shapes of launch on record", *(f"{time:.2f}" for time in times)]


def hits_beside_programs(rounds: int) -> list[str]:
    bench = Bench("rusticl")
    home, cache = bench.folder(), bench.folder()

    def last_builds(count: int) -> float:
        """The application asks about each live program at each build, so only the builds' own times count."""
        steps = [word for n in range(count)
                 for word in ("source", f"p{n}", KERNEL, ";", "build", f"p{n}", f"-DN={n}", ";")]
        bench.run([SCRIPTED, *steps], home, cache)
        lines = bench.run([CLKILN, "explain", "-n", "50"], cache=cache).output
        return statistics.mean(float(time) for time in re.findall(r" (?:hit|miss) +([\d.]+) ms", lines))

    miss = last_builds(1000)
    few, many = alternate(rounds, lambda: last_builds(100), lambda: last_builds(1000))
    return ["Mesa 22: the last of 100 and of 1,000 programs that stay alive",
            *(f"{time:.2f}" for time in (few, many, miss))]


def report(rounds: int) -> None:
    print_table([["ms", "hit, few", "hit, many", "miss"], hits_after_shapes(rounds), hits_beside_programs(rounds)])
