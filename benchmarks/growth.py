"""How costs grow with the cache, the source and the headers. The Intel GPU driver adds the least time of its own."""
import ctypes
import json
import os
import pathlib
from typing import Callable, Optional

from harness import CLKILN, FIRST_RESULT, HERE, STEADY_STATE, Bench, Variables, alternate, print_table

KERNEL = "kernel void k(global float* v) { *v = 1; }\n"


def padding(name: str, size: int) -> str:
    return "".join(f"#define {name}_{n} (a_{n} + 1) /* a comment */\n" for n in range(size // 45))


COMPUTED = "#define S(x) #x\n#define NAME(x) S(x)\n#include NAME(none.h)\n"
# Sources that could make a scanner go over the same text again and again, by their number of pieces.
SHAPES: dict[str, Callable[[int], str]] = {
    "continued rows with a comment each": lambda n: "#define A \\\n" + "  1, /* one */ \\\n" * n + "\n",
    "comments in one directive": lambda n: "#define A " + "/* one */ 1 " * n + "\n",
    "comments before one directive": lambda n: "/* one */ " * n + "#define A\n",
    "directives in one comment": lambda n: "/*\n" + '#include "none.h" /*\n' * n + "*/\n",
    "signs in one line": lambda n: "#define A " + "# a ## b " * n + "\n",
    "quotes that do not close": lambda n: "it's a \"\n" * n,
    "escaped quotes in one string": lambda n: '#define A "' + '\\" /* ' * n + '"\n',
    "trigraphs and splices": lambda n: "??=define A ??/\n" + "a??/\n" * n + "\n",
    "tests for a header in one line": lambda n: "#if 0" + " || __has_include(<none.h>)" * n + "\n#endif\n",
    "includes of missing headers": lambda n: "".join(f'#include "none{i}.h"\n' for i in range(n)),
    "computed includes": lambda n: COMPUTED + "".join(f"#include NAME(none{i}.h)\n" for i in range(n)),
    "includes that one macro computes":
        lambda n: COMPUTED + "".join(f"#undef N\n#define N none{i}.h\n#include NAME(N)\n" for i in range(n)),
    "macros beside a computed include": lambda n: COMPUTED + "".join(f"#define M{i} M{i + 1}\n" for i in range(n)),
    "pastings": lambda n: "".join(f"#define P{i}(a) __ ## a ## _{i}\n" for i in range(n)),
}


class Growth:
    def __init__(self, rounds: int) -> None:
        self.bench, self.rounds = Bench("intel-gpu"), 3 * rounds
        self.home = self.bench.folder()
        self.rows = [["", "small", "large", "ratio"]]

    def measure(self, source: pathlib.Path, cache: pathlib.Path, more: Optional[Variables] = None) -> list[float]:
        variables = {"CLKILN_COMPILER": "driver", **(more or {})}
        words = (FIRST_RESULT, "source", source, f"-I {source.parent}")
        return list(map(float, self.bench.run(words, self.home, cache, variables).output.split()))

    def build(self, source: pathlib.Path, cache: pathlib.Path, more: Optional[Variables] = None) -> float:
        return self.measure(source, cache, more)[0]

    def add(self, title: str, small: float, large: float) -> None:
        self.rows.append([title, f"{small:.2f}", f"{large:.2f}", f"{large / small:.2f}"])

    @staticmethod
    def fill(cache: pathlib.Path, count: int) -> pathlib.Path:
        for _ in range(count):
            key = os.urandom(32).hex()
            os.makedirs(cache / "entries" / key[:2], exist_ok=True)
            (cache / "entries" / key[:2] / key).write_bytes(b"x")
        return cache

    def stats(self, cache: pathlib.Path) -> float:
        return 1000 * self.bench.run([CLKILN, "stats"], cache=cache).wall

    def entries(self) -> None:
        few, many = self.fill(self.bench.folder(), 100), self.fill(self.bench.folder(), 100_000)
        source = HERE / "kernel.cl"
        self.add("100 and 100,000 entries: `stats`, ms",
                 *alternate(5, lambda: self.stats(few), lambda: self.stats(many)))
        for title, mode in (("store, with the driver's cache warm", "refresh"), ("hit", "on")):
            more = {"CLKILN_MODE": mode}
            self.add(f"100 and 100,000 entries: {title}, ms", *alternate(
                self.rounds, lambda: self.build(source, few, more), lambda: self.build(source, many, more)))

    def listing(self) -> None:
        """Of copies of a real entry, each under a key of its own."""
        checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
        checksum.restype = ctypes.c_uint64
        cache = self.bench.folder()
        source = self.bench.folder() / "small.cl"
        source.write_text(KERNEL)
        self.build(source, cache)
        original = next(cache.glob("entries/*/*"))
        entry = original.read_bytes()
        times = []
        for count in (15_000, 135_000):
            for _ in range(count):
                key = os.urandom(32).hex()
                checked = entry[16:].replace(original.name.encode(), key.encode())
                path = cache / "entries" / key[:2] / key
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(entry[:8] + checksum(checked, len(checked)).to_bytes(8, "little") + checked)
            times += alternate(3, lambda: self.bench.run([CLKILN, "list"], cache=cache).wall)
        self.add(f"15,000 and 150,000 entries of {len(entry) // 1024} KiB: `list`, s", *times)

    def hits(self, title: str, small: str, large: str, headers: dict[str, str]) -> None:
        folder, cache = self.bench.folder(), self.bench.folder()
        for name, text in {"small.cl": small + KERNEL, "large.cl": large + KERNEL, **headers}.items():
            (folder / name).write_text(text)
        self.add(f"{title}: hit, ms", *alternate(self.rounds, lambda: self.build(folder / "small.cl", cache),
                                                 lambda: self.build(folder / "large.cl", cache)))
        if small:
            (folder / "none.cl").write_text(KERNEL)
            self.build(folder / "none.cl", cache)
            none, *peaks = (self.measure(folder / name, cache)[2] for name in ("none.cl", "small.cl", "large.cl"))
            self.add(f"{title}: hit, further MiB at the peak", *((peak - none) / 1024 for peak in peaks))

    def texts(self) -> None:
        self.hits("0.5 and 5 MB of source", padding("A", 500_000), padding("A", 5_000_000), {})
        includes = [f'#include "{n}.h"\n' for n in range(2000)]
        self.hits("200 and 2,000 headers", "".join(includes[:200]), "".join(includes),
                  {f"{n}.h": padding(f"H{n}", 2000) for n in range(2000)})
        hashcat = {path.name: path.read_text() for path in pathlib.Path("/usr/share/hashcat/OpenCL").glob("inc_*")}
        wanted = "vendor.h types.h platform.cl common.cl simd.cl hash_md5.cl rp.h rp.cl scalar.cl".split()
        used = "#define INCLUDE_PATH .\n#define XM2S(x) #x\n#define M2S(x) XM2S(x)\n#if 0\n" + "".join(
            f"#include M2S(INCLUDE_PATH/inc_{name})\n" for name in wanted) + "#endif\n"
        self.hits("no headers, and hashcat's", "", used, hashcat)

    def shapes(self) -> None:
        for title, shape in SHAPES.items():
            folder, cache = self.bench.folder(), self.bench.folder()
            for name, count in (("small.cl", 4000), ("large.cl", 40_000)):
                (folder / name).write_text(f"#if 0\n{shape(count)}#endif\n{KERNEL}")
            self.add(f"4,000 and 40,000 {title}: hit, ms", *alternate(
                self.rounds, lambda: self.build(folder / "small.cl", cache),
                lambda: self.build(folder / "large.cl", cache)))
            if json.loads(self.bench.run([CLKILN, "stats", "--json"], cache=cache).output)["entries"] != 2:
                raise SystemExit(f"{title}: a source was not cached")

    def cycles(self) -> None:
        sizes = self.bench.run([STEADY_STATE, "cycles", "100000"], self.home, self.bench.folder()).output.split()
        self.add("10,000 and 100,000 builds and releases: resident MiB", *(int(size) / 1024 for size in sizes))


def report(rounds: int) -> None:
    growth = Growth(rounds)
    growth.entries()
    growth.listing()
    growth.texts()
    growth.cycles()
    print_table(growth.rows)


def report_shapes(rounds: int) -> None:
    growth = Growth(rounds)
    growth.shapes()
    print_table(growth.rows)
