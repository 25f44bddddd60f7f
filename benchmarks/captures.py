"""Launches of real applications are captured and replayed, and `replay` is asked about changes of known size."""
import json
import math
import pathlib
import shutil
import subprocess
import time
from typing import Any

import applications
from harness import BUILD, CLKILN, FIRST_RESULT, HERE, STEADY_STATE, Bench, Words, alternate, print_table

NAMES = ["ffmpeg", "clFFT", "CLBlast", "OpenCV", "PyOpenCL"]
LOAD = "import numpy, sys; [numpy.load(name)['arr_0'] for name in sys.argv[1:]]"
WORK = """#ifndef ROUNDS
#define ROUNDS 100
#endif
kernel void scale(global float* out, global const float* in, float factor) {
  const size_t i = get_global_id(0);
  float x = in[i];
  for (int j = 0; j < ROUNDS * 20; ++j) x = x * factor + 1;
  out[i] = x < 0 ? x : in[i] * factor;
}
"""
# Each tile and each unrolling gives other code, and the same result.
TILED = """kernel void scale(global float* out, global const float* in, float factor) {
  const size_t i = get_global_id(0);
  float tile[TILE], sum = 0;
  #pragma unroll
  for (int j = 0; j < TILE; ++j) tile[j] = sin(in[(i + j) % 1024]);
  #pragma unroll
  for (int j = 0; j < UNROLL; ++j) sum += cos(tile[j % TILE] * j);
  out[i] = sum > 1e6f ? sum : in[i] * factor;
}
"""


def replay(bench: Bench, folder: pathlib.Path, cache: pathlib.Path, *options: Any) -> Any:
    words: Words = ["sh", "-c", '"$@" || [ $? = 1 ]', "-", CLKILN, "replay", "--json", folder, *options]
    return json.loads(bench.run(words, cache=cache).output)["devices"][0]["variants"]


def capture_applications(folder: pathlib.Path) -> None:
    """On PoCL, and no more than three launches of each kernel."""
    bench = Bench("pocl")
    for name in NAMES:
        variables = applications.APPLICATIONS[name].variables
        words = applications.words_of(name, bench)
        bench.run([CLKILN, "run", "--capture", "*", "--capture-dir", folder / name, "--", *words],
                  cache=bench.folder(), more=variables)
    for launch in list(folder.glob("*/*")):
        if int(launch.name.rpartition("-")[2]) > 3:
            shutil.rmtree(launch)
    subprocess.run(["/usr/bin/python3", "-c", LOAD, *folder.rglob("*.npz")], check=True)


def words_for(originals: list[Any]) -> str:
    wrong = [output for one in originals for output in one["outputs"] if output["differing"]]
    results = sorted(one["result"].replace("right", "equal") for one in originals)
    words = ", ".join(f"{results.count(result)} {result}" for result in dict.fromkeys(results))
    ulp = max((output["largest_ulp"] or 0 for output in wrong), default=0)
    steps = max((output["largest_absolute"] for output in wrong if output["largest_ulp"] == 0), default=0)
    return words + (f", by up to {ulp:.0f} ULP" if ulp else "") + (f", integers by up to {steps:.0f}" if steps else "")


def report(drivers: list[str], folder: pathlib.Path) -> None:
    """It fills `folder` if that is missing, so that another machine can take the captures."""
    if not folder.exists():
        capture_applications(folder)
    rows = [["launches", *drivers]] + [[name] for name in NAMES]
    for driver in drivers:
        bench = Bench(driver)
        cache = bench.folder()
        for row in rows[1:]:
            launches = sorted((folder / row[0]).iterdir())
            row.append(words_for([replay(bench, launch, cache, "--rounds", "1")[0] for launch in launches]))
    print_table(rows)


def plain_capture(bench: Bench, source: str) -> pathlib.Path:
    """That of a small kernel, with this source in the place of its own."""
    folder = bench.folder()
    bench.run([CLKILN, "run", "--capture", "scale", "--capture-dir", folder, "--",
               BUILD / "bin/launching_application", "plain"], cache=bench.folder())
    next((folder / "scale-1").glob("*.cl")).write_text(source)
    return folder / "scale-1"


def report_verdicts(driver: str) -> None:
    bench = Bench(driver)
    folder, cache = plain_capture(bench, WORK), bench.folder()
    rows = [[f"verdicts on {driver}", "no clear difference", "slower", "faster"]]
    for name, rounds, tries in (("the same kernel", 100, 20), ("20 % more work", 120, 10)):
        verdicts = [replay(bench, folder, cache, f"--options=-DROUNDS={rounds}")[1]["verdict"] for _ in range(tries)]
        rows.append([name, *(str(verdicts.count(verdict)) for verdict in rows[0][1:])])
    print_table(rows)


def report_sweep(driver: str, rounds: int) -> None:
    """Against one process that builds and launches the same variants on the bare driver, once each."""
    bench = Bench(driver)
    folder = plain_capture(bench, "#ifndef TILE\n#define TILE 1\n#define UNROLL 1\n#endif\n" + TILED)
    options = [f"-DTILE={tile} -DUNROLL={unroll}" for tile in range(1, 11) for unroll in range(1, 11)]
    outputs = []

    def sweep(cache: pathlib.Path) -> float:
        ran = bench.run([CLKILN, "replay", "--json", folder, "--sweep", "TILE=1..10", "--sweep", "UNROLL=1..10"],
                        cache=cache)
        outputs.append(ran.output)
        return ran.wall

    def after_another_run() -> float:
        cache = bench.folder()
        bench.run([CLKILN, "run", "--", FIRST_RESULT, "source", HERE / "kernel.cl"], cache=cache)
        return sweep(cache)

    one_by_one, *swept = alternate(
        rounds, lambda: bench.run([STEADY_STATE, "variants", next(folder.glob("*.cl")), *options]).wall,
        lambda: sweep(bench.folder()), after_another_run)
    ranked = sum("median_ns" in one for one in json.loads(outputs[-1])["devices"][0]["variants"][1:])
    titles = ["an empty cache", "a cache that another program has used"]
    print_table([[f"100 variants on {driver}, seconds", "one after another", "`--sweep`", "ratio", "ranked"],
                 *([title, f"{one_by_one:.1f}", f"{time:.2f}", f"{one_by_one / time:.1f}", str(ranked)]
                   for title, time in zip(titles, swept))])


def report_xaxpy(driver: str) -> None:
    """The winner of a sweep then takes turns with that of CLBlast's own tuner, which has the same grid."""
    bench = Bench(driver)
    folder, cache = bench.folder(), bench.folder()
    tuner: Words = ["clblast_tuner_xaxpy", "-precision", "32"]
    tuned = bench.run(tuner)
    bench.run([CLKILN, "run", "--capture", "Xaxpy*", "--capture-launch", "1", "--capture-dir", folder, "--", *tuner],
              cache=bench.folder())
    capture, sizes = next(folder.iterdir()), ["--local", "WGS", "--global", "n/WPT/VW"]
    start = time.perf_counter()
    variants = replay(bench, capture, cache, "--sweep", "WGS=64,128,256,512,1024,2048", "--sweep", "WPT=1,2,4,8",
                      "--sweep", "VW=1,2,4,8", *sizes)[1:]
    seconds = time.perf_counter() - start
    winners = [tuned.output.partition("Best parameters: PRECISION=32 ")[2].splitlines()[0],
               min(variants, key=lambda one: float(one.get("median_ns", math.inf)))["name"]]
    options = ",".join("-D" + winner.replace(" ", " -D") for winner in winners)
    again = replay(bench, capture, cache, "--sweep", "options=" + options, "--rounds", "201", *sizes)[1:]
    print_table([[f"xaxpy on {driver}", "seconds", "winner", "result", "its median, us", "spread"],
                 *([name, f"{wall:.1f}", winner, one["result"], f"{one['median_ns'] / 1000:.0f}",
                    f"{one['spread']:.0%}"]
                   for name, wall, winner, one in zip(["CLBlast's tuner", "`--sweep`"], [tuned.wall, seconds], winners,
                                                      again))])
