"""Whether `clkiln test` finds what is planted in a real library, whose kernels it knows only from captures."""
import pathlib
import random
import re
import subprocess
from typing import Iterator

from commits import PYTHONS, copy_silx, replace_in
from harness import CLKILN, Bench, Ran, Words, print_table

MORE_ALGORITHMS = """
show(part("backprojection").Backprojection(image.shape).backprojection(image))
show(part("linalg").LinAlg(image.shape).divergence(numpy.array([image, image.T]), return_to_host=True))
show(part("image").ImageProcessing(template=image).histogram(image, 32)[0])
show(part("convolution").Convolution(image.shape, numpy.arange(9, dtype="f").reshape(3, 3))(image))
"""
SLIPS = {" + ": " - ", " - ": " + ", " * ": " + ", " += ": " -= ", " < ": " > ", "min(": "max(", "max(": "min("}


def slips_in(file: pathlib.Path, kernels: set[str]) -> Iterator[tuple[pathlib.Path, str]]:
    """The file's text with one slip, for each place in the bodies of these kernels."""
    text = file.read_text()
    for body in re.finditer(r"kernel\s+void\s+(\w+)\s*\([^{]*\{(.*?)^\}", text, re.S | re.M):
        for slip in re.finditer("|".join(map(re.escape, SLIPS)), body[2] if body[1] in kernels else ""):
            start, end = body.start(2) + slip.start(), body.start(2) + slip.end()
            if not re.search(r"//|^\s*/?\*", text[text.rfind("\n", 0, start) + 1:start]):
                yield file, text[:start] + SLIPS[slip[0]] + text[end:]


def report(driver: str, wanted: int = 30) -> None:
    bench = Bench(driver)
    checkout, home, cache = copy_silx(bench), bench.folder(), bench.folder()
    tree, captures, tests = checkout / "silx/resources/opencl", checkout / "captures", checkout / "tests.py"
    tests.write_text(tests.read_text() + MORE_ALGORITHMS)
    application: Words = ["env", f"PYTHONPATH={checkout}", "timeout", "30", PYTHONS[1], tests]
    bench.run([CLKILN, "run", "--capture", "*", "--capture-dir", captures, "--source-tree", tree, "--", *application],
              cache=cache)

    def whatever_its_status(words: Words, its_cache: pathlib.Path | None) -> Ran:
        return bench.run(["sh", "-c", '"$@" || true', "-", *words], home, its_cache)

    def test(*options: str) -> Ran:
        return whatever_its_status([CLKILN, "test", captures, "--timeout=10s", *options], cache)

    unedited = [test("--max-slowdown=20") for _ in range(20)]
    results = whatever_its_status(application, None).output
    if whatever_its_status(application, None).output != results:
        raise SystemExit("the application's results vary by themselves")
    kernels = {folder.name.rpartition("-")[0] for folder in captures.iterdir()}
    files = [file for file in sorted(tree.rglob("*.cl")) if "sift" not in file.parts]
    slips = [slip for file in files for slip in slips_in(file, kernels)]
    random.Random(1).shuffle(slips)
    planted = found = 0
    for file, text in slips:
        original = file.read_text()
        file.write_text(text)
        # The application on the bare driver says whether a slip counts.
        if planted < wanted and whatever_its_status(application, None).output != results:
            planted += 1
            if "FAILED" in test().output:
                found += 1
            else:
                subprocess.run(["diff", "-U1", "-", file], input=original, text=True)
        file.write_text(original)

    loop = "for (int jx = 0; jx <= hR+hL; jx++)"
    replace_in(tree / "convolution.cl", loop, "for (volatile int i = 0; i < 2 && !(sum *= 0); i++) " + loop)
    slowed = [line for line in test("--max-slowdown=20").output.splitlines() if "FAILED" in line]
    size = sum(file.stat().st_size for file in captures.rglob("*") if file.is_file())
    print_table([[f"silx on {driver}", "result"],
                 ["captures", f"{len(list(captures.iterdir()))}, of {len(kernels)} kernels, in {size / 1e6:.1f} MB"],
                 ["runs with no edit that pass", f"{sum(' 0 failed' in ran.output for ran in unedited)} of 20"],
                 ["seconds for such a run", f"{min(ran.wall for ran in unedited):.2f}"],
                 ["slips that change a result, and are found", f"{found} of {planted}"],
                 ["a kernel that does its work twice", "; ".join(line.rpartition("/")[2] for line in slowed)]])
