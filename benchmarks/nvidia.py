"""NVIDIA: misses through its compiler, a large program's load time, and the machine code that a hit loads."""
import os
import pathlib
import shutil
import time

import ahead
import builds
from harness import CLKILN, HERE, SCRIPTED, STEADY_STATE, Bench, Words, alternate, print_table

PRODUCT = """kernel void k(global float* v) {
  const int i = get_global_id(0), row = i / 1024, column = i % 1024;
  float sum = 0;
  for (int j = 0; j < 1024; ++j) sum += (v[row * 1024 + j] + j / 7.0f) * (v[(1 << 20) + j * 1024 + column] + i * 1e-6f);
  v[(2 << 20) + i] = sum;
}"""
REGISTERS = """kernel void NAME(global float* v) {
  const int i = get_global_id(0);
  float a[96], sum = 0;
  #pragma unroll
  for (int j = 0; j < 96; ++j) a[j] = sin(v[i + j] * (i + j + SEED));
  for (int n = 0; n < 40 * v[0]; ++n) {
    #pragma unroll
    for (int j = 0; j < 96; ++j) a[j] = a[j] * a[(j + 7) % 96] * 0.4f + a[(j + 31) % 96] / 3 + 0.1f;
  }
  #pragma unroll
  for (int j = 0; j < 96; ++j) sum += a[j];
  v[(2 << 20) + i] = sum;
}
"""
HEAVY = REGISTERS.replace("NAME", "k").replace("SEED", "0")
CASES = {"matrix product": (PRODUCT, ""), "many registers": (HEAVY, ""),
         "`-cl-nv-maxrregcount=40`": (HEAVY, "-cl-nv-maxrregcount=40"),
         "`-cl-fast-relaxed-math`": (HEAVY, "-cl-fast-relaxed-math"),
         "`-cl-opt-disable`": (HEAVY, "-cl-opt-disable")}


def probe(bench: Bench, cache: pathlib.Path) -> None:
    bench.run([CLKILN, "export", "--devices-only", bench.folder() / "gpu"], cache=cache)


def kernel_row(name: str) -> list[str]:
    bench = Bench("nvidia")
    source, home, cache = bench.folder() / "k.cl", bench.folder(), bench.folder()
    source.write_text(CASES[name][0])
    words = (STEADY_STATE, "kernel", source, CASES[name][1])
    probe(bench, cache)
    bench.run(words, cache=cache)
    bench.flush(cache)
    results = set()

    def timed(ours: bool) -> float:
        milliseconds, result = bench.run(words, home, cache if ours else None).output.split()
        results.add(result)
        return float(milliseconds)

    bare, hit = alternate(3, lambda: timed(False), lambda: timed(True))
    return [name, f"{bare:.3f}", f"{hit:.3f}", f"{hit / bare:.3f}", "yes" if len(results) == 1 else "NO"]


def report() -> None:
    print_table([["kernel, ms", "bare", "hit", "ratio", "same bits"], *map(kernel_row, CASES)])
    bench = Bench("nvidia")
    large = bench.folder() / "large.cl"
    large.write_text((HERE / "kernel.cl").read_text() + "".join(
        REGISTERS.replace("NAME", f"heavy{n}").replace("SEED", str(n)) for n in range(6)))
    times = builds.measure("nvidia", 1, large, repeats=2)
    print_table([["a large program, ms", *builds.COLUMNS], ["nvidia", *(f"{times[c]:.1f}" for c in builds.COLUMNS)]])


def start_of(words: Words) -> ahead.Start:
    start = ahead.Start(ahead.SIX_KERNELS, "nvidia")
    start.words = words
    return start


def after_probe(start: ahead.Start) -> float:
    cache = start.bench.folder()
    probe(start.bench, cache)
    time.sleep(0.5)  # the probe's process holds the driver up while it ends
    return start.run(cache)


def with_plan_alone(start: ahead.Start, plan: pathlib.Path) -> float:
    """As if it came from another GPU or driver, so that the probe's result is not in it."""
    cache = start.bench.folder()
    start.bench.run([CLKILN, "import", plan], cache=cache)
    shutil.rmtree(cache / "probes")
    return start.run(cache)


def darktable_rows(kernels: pathlib.Path, rounds: int) -> list[tuple[str, float, float]]:
    start = start_of([])
    folder = pathlib.Path(shutil.copytree(kernels, start.bench.folder() / "kernels"))
    lines = (folder / "programs.conf").read_text().splitlines()
    words: list[str] = [str(SCRIPTED)]
    for name in [line.split()[0] for line in lines if ".cl" in line and not line.startswith("#")]:
        words += ["file", "p", str(folder / name), ";"]
        words += ["build", "p", f"-w -cl-fast-relaxed-math -DNVIDIA=1 -I{folder}", ";", "save", "p", "p.bin", ";"]
    start.words = words
    start.layered()
    plan, full = start.plan(), start.cache

    def after_edit() -> float:
        with open(folder / "common.h", "a") as header:
            header.write(f"constant int edit_{os.urandom(4).hex()} = 1;\n")
        return start.run(full)

    bare, *times = alternate(rounds, start.bare, lambda: with_plan_alone(start, plan), lambda: start.layered(plan),
                             after_edit, start.layered, lambda: after_probe(start))
    titles = ["only a plan", "a plan and the probe, as a bundle has them", "after an edit to the code in `common.h`",
              "nothing known", "only the probe known"]
    return [(f"darktable, {title}", bare, ours) for title, ours in zip(titles, times)]


def report_misses(kernels: pathlib.Path, rounds: int) -> None:
    """Under `clkiln run`, with its flush. The driver's own cache is always empty."""
    rows = darktable_rows(kernels, rounds)
    tiny = start_of([SCRIPTED, "result", "kernel void k(global int* out) { *out = 7; }", ""])
    bare, fresh, probed = alternate(3 * rounds, tiny.bare, tiny.layered, lambda: after_probe(tiny))
    rows += [("one tiny program, nothing known", bare, fresh), ("one tiny program, only the probe known", bare, probed)]
    tuner = start_of(["clblast_tuner_xaxpy"])
    tuner.layered()
    plan, full = tuner.plan(), tuner.cache
    bare, *times = alternate(rounds, tuner.bare, lambda: with_plan_alone(tuner, plan), lambda: tuner.layered(plan),
                             lambda: tuner.run(full))
    titles = ["only a plan", "a plan and the probe", "hits"]
    rows += [(f"CLBlast's xaxpy tuner, {title}", bare, ours) for title, ours in zip(titles, times)]
    print_table([["seconds", "bare", "clkiln", "times faster"],
                 *([title, f"{bare:.3f}", f"{ours:.3f}", f"{bare / ours:.2f}"] for title, bare, ours in rows)])
