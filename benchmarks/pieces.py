"""How a hit grows with the code that launches have added, and with the programs that are alive."""
import pathlib

from growth import KERNEL
from harness import FIRST_RESULT, SCRIPTED, Bench, alternate, print_table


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

    def run(count: int) -> float:
        steps = [word for n in range(count)
                 for word in ("source", f"p{n}", KERNEL, ";", "build", f"p{n}", f"-DN={n}", ";")]
        return 1000 * bench.run([SCRIPTED, *steps], home, cache).wall

    miss = run(2000) / 2000
    none, few, many = alternate(rounds, lambda: run(0), lambda: run(200), lambda: run(2000))
    return ["Mesa 22: each of 200 and of 2,000 programs that stay alive",
            *(f"{time:.2f}" for time in ((few - none) / 200, (many - none) / 2000, miss))]


def report(rounds: int) -> None:
    print_table([["ms", "hit, few", "hit, many", "miss"], hits_after_shapes(rounds), hits_beside_programs(rounds)])
