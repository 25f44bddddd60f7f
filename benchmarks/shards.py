"""How evenly `warm --shard` splits real work, and what a shard pays to find its part of a large bundle."""
import os
import pathlib
import re
import statistics
import subprocess
import time

import applications
from harness import BUILD, CLKILN, DRIVERS, Bench, print_table


def report() -> None:
    bench = Bench("pocl")
    cache, bundle = bench.folder(), bench.folder() / "bundle"
    bench.run([CLKILN, "run", "--", *applications.words_of("darktable", bench)], cache=cache)
    bench.run([CLKILN, "export", "--recipes-only", bundle], cache=cache)
    work = [bench.run([CLKILN, "warm", "-j", "1", "--shard", f"{index}/4", bundle], cache=bench.folder()).wall
            for index in range(4)]
    print_table([["darktable in 4 shards", "seconds of each", "longest / mean"],
                 ["PoCL", ", ".join(f"{one:.1f}" for one in work), f"{max(work) / statistics.mean(work):.2f}"]])


def start_of_shard(bench: Bench, bundle: pathlib.Path) -> tuple[float, float]:
    """The seconds and the peak MiB up to its first line, after which it would build."""
    variables = {**os.environ, **DRIVERS["pocl"], "CLKILN_CACHE_DIR": str(bench.folder())}
    began = time.perf_counter()
    with subprocess.Popen([CLKILN, "warm", "--shard", "7/100", bundle], env=variables, stdout=subprocess.PIPE) as shard:
        assert shard.stdout is not None and b" takes " in shard.stdout.readline()
        seconds = time.perf_counter() - began
        peak = re.findall(r"VmHWM:\s+(\d+)", pathlib.Path(f"/proc/{shard.pid}/status").read_text())[0]
        shard.kill()
    return seconds, int(peak) / 1024


def report_starts() -> None:
    bench = Bench("pocl")
    rows = [["recipes in 100 shards", "seconds to start", "peak MiB"]]
    for count in (500, 5_000, 50_000):
        bundle = bench.folder() / "bundle"
        bundle.write_bytes(subprocess.check_output([BUILD / "bin/synthetic_recipes", str(count)]))
        seconds, peak = min(start_of_shard(bench, bundle) for _ in range(3))
        rows.append([f"{count:,}", f"{seconds:.2f}", f"{peak:.0f}"])
    print_table(rows)
