"""Many processes and machines: a test suite, ranks that start together, remotes, and warming."""
import json
import pathlib
import socket
import subprocess
import time
from typing import Callable, Optional, Union

import applications
import distance
from harness import CLKILN, FIRST_RESULT, HERE, SCRIPTED, Bench, Variables, Words, alternate, print_table

NGINX = """daemon off; master_process off; pid pid; events {} http { access_log off; log_not_found off; root .;
client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
dav_methods PUT; create_full_put_path on; server { listen 127.0.0.1:%d; } }"""


def many(count: int, width: int, options: str) -> Words:
    return ["sh", "-c", f'seq {count} | xargs -P {width} -I % "$0" source "$1" {options}', FIRST_RESULT,
            HERE / "kernel.cl"]


def suite(driver: str, rounds: int) -> None:
    bench = Bench(driver)
    tests, home, cache = many(24, 2, "-DTEST=%"), bench.folder(), bench.folder()
    cold = bench.run(tests, home).wall
    first = bench.run([CLKILN, "run", "--", *tests], cache=cache).wall

    def restored(folder: pathlib.Path, ours: bool) -> float:
        copy = bench.folder()
        restoring = bench.run(["cp", "-rT", folder, copy]).wall
        return restoring + (bench.run([CLKILN, "run", "--", *tests], cache=copy) if ours
                            else bench.run(tests, copy)).wall

    own, hit = alternate(rounds, lambda: restored(home, False), lambda: restored(cache, True))

    def ranks(cache: Optional[pathlib.Path]) -> float:
        wall = bench.run(many(16, 16, "-DRANKS"), cache=cache).wall
        bench.flush(cache or bench.folder())
        return wall

    bare, ours = alternate(3, lambda: ranks(None), lambda: ranks(bench.folder()))
    print_table([[f"{driver}, seconds", "bare", "clkiln"],
                 ["24 tests, 2 at a time, cold (`flush` included)", f"{cold:.2f}", f"{first:.2f}"],
                 ["the same after restoring the cache's folder", f"{own:.2f}", f"{hit:.2f}"],
                 ["16 processes at once on one cold program", f"{bare:.2f}", f"{ours:.2f}"]])


def savings(drivers: list[str]) -> None:
    """What `run` says that it saved, against a bare run, for a suite that builds each of 6 programs 4 times."""
    rows = [["seconds", "bare", "all hits", "measured", "claimed"]]
    for driver in drivers:
        bench = Bench(driver)
        cache, stats = bench.folder(), bench.folder() / "stats"
        tests: Words = ["sh", "-c", 'for n in $(seq 24); do "$0" source "$1" -DTEST=$((n % 6)); done', FIRST_RESULT,
                        HERE / "kernel.cl"]
        bare = bench.run(tests).wall
        bench.run([CLKILN, "run", "--", *tests], cache=cache)
        hits = bench.run([CLKILN, "run", "--stats-file", stats, "--", *tests], cache=cache).wall
        claimed = json.loads(stats.read_text())["saved_ms"] / 1000
        rows.append([driver, *(f"{time:.2f}" for time in (bare, hits, bare - hits, claimed))])
    print_table(rows)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def remote_row(bench: Bench, url: str, rounds: int) -> list[str]:
    keys, full = bench.folder(), bench.folder()
    bench.run([CLKILN, "keygen", keys / "k"])
    remote: Variables = {"CLKILN_REMOTE": url, "CLKILN_SIGNING_KEY": str(keys / "k.key"), "no_proxy": "*",
                         "CLKILN_COMPILER": "driver"}
    words: list[Union[str, pathlib.Path]] = [SCRIPTED]
    for n in range(6):
        words += ["file", "p", HERE / "kernel.cl", ";", "build", "p", f"-DV={n}", ";"]
    bench.run(words, cache=full, more=remote)
    bench.flush(full, remote)

    def hits(cache: pathlib.Path) -> list[float]:
        log = bench.folder() / "log"
        bench.run(words, cache=cache, more={**remote, "CLKILN_LOG": str(log)})
        return [float(line.split(" hit build of k in ")[1].split()[0]) for line in log.read_text().splitlines()]

    return [url.split(":")[0], *(f"{ms:.1f}" for ms in alternate(
        rounds, lambda: hits(full)[0], lambda: hits(bench.folder())[0], lambda: hits(full)[-1],
        lambda: hits(bench.folder())[-1]))]


def distant_row(bench: Bench, scheme: str, port: int, rounds: int) -> list[str]:
    """36 programs, through a relay that adds nothing and through one that adds 20 ms."""
    keys, sources = bench.folder(), bench.folder()
    bench.run([CLKILN, "keygen", keys / "k"])
    words: list[Union[str, pathlib.Path]] = [SCRIPTED]
    for n in range(36):
        (sources / f"{n}.cl").write_text(f"// {n}\n" + (HERE / "kernel.cl").read_text())
        words += ["file", "p", sources / f"{n}.cl", ";", "build", "p", "", ";"]

    def through(round_trip: float, build_ahead: str) -> Callable[[], float]:
        remote = {"CLKILN_REMOTE": f"{scheme}://127.0.0.1:{distance.relay(port, round_trip)}", "no_proxy": "*",
                  "CLKILN_SIGNING_KEY": str(keys / "k.key"), "CLKILN_COMPILER": "driver",
                  "CLKILN_BUILD_AHEAD": build_ahead, "CLKILN_REMOTE_TIMEOUT": "10s"}
        return lambda: 1000 * bench.run([CLKILN, "run", "--", *words], cache=bench.folder(), more=remote).wall

    through(0, "on")()
    near, far, one_by_one = alternate(rounds, through(0, "on"), through(0.02, "on"), through(0.02, "off"))
    return [scheme, f"{near:.0f}", f"{far:.0f}", f"{(far - near) / 20:.1f}", f"{one_by_one:.0f}"]


def remotes(rounds: int) -> None:
    bench = Bench("intel-gpu")
    folder, redis, nginx = bench.folder(), free_port(), free_port()
    (folder / "nginx.conf").write_text(NGINX % nginx)
    servers = [subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL) for words in (
        ["redis-server", "--bind", "127.0.0.1", "--port", str(redis)],
        ["/usr/sbin/nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"])]
    try:
        time.sleep(1)
        print_table([["hit, ms", "first program, local", "remote", "a further one, local", "remote"], *(
            remote_row(bench, url, rounds) for url in
            (f"redis://127.0.0.1:{redis}", f"http://127.0.0.1:{nginx}", f"file://{bench.folder()}"))])
        print_table([["36 programs, whole run, ms", "near", "20 ms away", "round trips", "20 ms away, without plans"],
                     distant_row(bench, "redis", redis, rounds), distant_row(bench, "http", nginx, rounds)])
    finally:
        for server in servers:
            server.kill()


def warming() -> None:
    bench = Bench("pocl")
    cache, bundle = bench.folder(), bench.folder() / "bundle"
    bench.run([CLKILN, "run", "--", *applications.words_of("darktable", bench)], cache=cache)
    bench.run([CLKILN, "export", bundle], cache=cache)
    one, two = (bench.run([CLKILN, "warm", "-j", jobs, bundle], cache=bench.folder()).wall for jobs in "12")
    print_table([["`warm` on darktable's programs, seconds", "-j 1", "-j 2", "ratio"],
                 ["PoCL", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"]])
