"""What ordinary commits cost, beside the driver's own cache kept from run to run."""
import pathlib
import shutil
import subprocess
from typing import Callable

from edits import LICENCE, building
from harness import CLKILN, FETCHED, HERE, Bench, Words, print_table

# Debian's PyOpenCL keeps a cache of binaries. That of conda-forge leaves caching to PoCL.
PYTHONS = [pathlib.Path("/usr/bin/python3"), FETCHED / "silx/bin/python"]
BUILDS_WITH_PYOPENCL = ("import sys, pyopencl as cl; "
                        "cl.Program(cl.create_some_context(False), open(sys.argv[1]).read()).build(sys.argv[2])")


def replace_in(file: pathlib.Path, old: str, new: str) -> None:
    text = file.read_text()
    if old not in text:
        raise SystemExit(f"{file} lacks {old}")
    file.write_text(text.replace(old, new, 1))


def row(name: str, bare: float, ours: float) -> list[str]:
    return [name, f"{bare:.2f}", f"{ours:.2f}", f"{bare / ours:.2f}"]


def report_darktable(driver: str, kernels: pathlib.Path) -> None:
    """Its programs are built and asked for their binaries, as it does."""
    bench = Bench(driver)
    folder, home, cache, site = bench.folder() / "kernels", bench.folder(), bench.folder(), bench.folder()
    shutil.copytree(kernels, folder)
    basic, options = folder / "basic.cl", f"-w -I {folder}"
    lines = (folder / "programs.conf").read_text().splitlines()
    everything = building([folder / line.split()[0] for line in lines if ".cl" in line], options, True)
    one = building([basic], options, True)
    python: Words = ["/usr/bin/python3", "-c", BUILDS_WITH_PYOPENCL, basic, options]

    def ours(words: Words, its_cache: pathlib.Path, **variables: str) -> float:
        return bench.run([CLKILN, "run", "--", *words], cache=its_cache, more=variables).wall

    rows = [[f"darktable on {driver}, seconds", "bare", "clkiln", "times faster"],
            row("a first run of all programs", bench.run(everything, home).wall, ours(everything, cache))]
    remote = {"CLKILN_REMOTE": f"file://{site}/remote", "CLKILN_TRUSTED_KEYS": f"{site}/site.pub"}
    imported, of_python = bench.folder(), bench.folder()
    bench.run([CLKILN, "keygen", site / "site"])
    bench.run([CLKILN, "push"], cache=cache, more={**remote, "CLKILN_SIGNING_KEY": f"{site}/site.key"})
    bench.run([CLKILN, "export", site / "bundle"], cache=cache)
    bench.run([CLKILN, "import", site / "bundle"], cache=imported)
    bench.run(python, home)
    ours(python, of_python)

    replace_in(basic, "((pixel - black ) * scale)", "((pixel + black ) * scale)")
    bare = bench.run(one, home).wall
    print_table([*rows, row("basic.cl, after an edit to one kernel", bare, ours(one, cache)),
                 row("the same, from a bundle", bare, ours(one, imported)),
                 row("the same, from a remote", bare, ours(one, bench.folder(), **remote)),
                 row("the same, under Debian's PyOpenCL", bench.run(python, home).wall, ours(python, of_python))])


def copy_silx(bench: Bench) -> pathlib.Path:
    """Returns a folder that has the library, and tests.py."""
    subprocess.run([HERE.parent / "scripts/fetch-drivers", "silx"], check=True)
    subprocess.run([HERE.parent / "scripts/install-packages", "silx"], check=True)
    checkout = bench.folder()
    shutil.copytree(next((FETCHED / "silx/lib").glob("python3*/site-packages/silx")), checkout / "silx")
    shutil.copy(HERE / "frameworks/silx_kernels.py", checkout / "tests.py")
    return checkout


def report_library(driver: str, python: pathlib.Path) -> None:
    """Jobs that run silx's algorithms. Each has a fresh home, which gets a copy of the cache of the job before."""
    bench = Bench(driver)
    checkout = copy_silx(bench)
    kernels, tests = checkout / "silx/resources/opencl", checkout / "tests.py"
    variables = {"PYTHONPATH": str(checkout)}
    bench.run([python, tests], more=variables)  # Python compiles its own files once

    def add_comments() -> None:
        for file in kernels.rglob("*.cl"):
            file.write_text(LICENCE.format(2026) + file.read_text())

    commits: dict[str, Callable[[], object]] = {
        "a first run": lambda: None,
        "no change": lambda: None,
        "a comment in each file": add_comments,
        "one kernel": lambda: replace_in(kernels / "convolution.cl", "gidx] = sum;", "gidx] = 2 * sum;"),
        "a new test": lambda: tests.write_text(
            tests.read_text() + 'part("backprojection").Backprojection(image.shape).backprojection(image)\n')}
    home, cache = bench.folder(), bench.folder()
    times = []
    for commit in commits.values():
        commit()
        earlier_home, earlier_cache, home, cache = home, cache, bench.folder(), bench.folder()
        bare = bench.run(["cp", "-rT", earlier_home, home]).wall
        bare += bench.run([python, tests], home, more=variables).wall
        ours = bench.run(["cp", "-rT", earlier_cache, cache]).wall
        ours += bench.run([CLKILN, "run", "--", python, tests], cache=cache, more=variables).wall
        times.append((bare, ours))
    print_table([[f"silx on {driver} under {python}, seconds", "`~/.cache` kept", "clkiln", "times faster"],
                 *(row(name, *pair) for name, pair in zip(commits, times)),
                 row("the four later jobs", sum(pair[0] for pair in times[1:]), sum(pair[1] for pair in times[1:]))])


def report_libraries(driver: str) -> None:
    for python in PYTHONS:
        report_library(driver, python)
