"""Compares the client CPU of bimlc and freebcp, which bulk-load the same rows into a scratch database on SQL Server."""

import argparse
import csv
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

import data
from data import COLUMNS

DATABASE = f"bimlc_bench_{os.getpid()}"


def run(*command: str, script: str = "") -> str:
    done = subprocess.run(command, input=script, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


def login(server: SplitResult) -> list[str]:
    return ["-S", "bench", "-U", unquote(server.username or ""), "-P", unquote(server.password or "")]


def sql(server: SplitResult, database: str, statement: str) -> list[str]:
    return run("bsqldb", "-q", *login(server), "-D", database, script=f"{statement}\ngo\n").split()


def timed(command: list[str]) -> tuple[float, float]:
    """Client CPU and wall clock, in seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - start


def write_inputs(server: SplitResult, rows: Path, folder: Path) -> None:
    """freebcp knows no quoting, so its copy of the rows has tabs between the values. Both tools encrypt everything."""
    with rows.open(encoding="utf-8", newline="") as source, (folder / "orders.tsv").open("w", encoding="utf-8") as target:
        next(source)
        target.writelines("\t".join(row) + "\n" for row in csv.reader(source))
    settings = [f"host={server.hostname}", f"port={server.port or 1433}", "tds version=7.4", "encryption=require"]
    (folder / "freetds.conf").write_text("\n".join(["[bench]", *settings, "client charset=UTF-8", ""]))
    table = {"file": str(rows), "columns": {column.name: column.tsql for column in COLUMNS}}
    project = {
        "connections": {"warehouse": {"type": "sqlserver", "url": "${TARGET}"}},
        "sources": {"dbo": {"target": "warehouse", "tables": {"by_bimlc": table}}},
    }
    (folder / "bench.yaml").write_text(json.dumps(project))
    os.environ.update(FREETDSCONF=str(folder / "freetds.conf"), TARGET=server._replace(path=f"/{DATABASE}").geturl())


def measure(server: SplitResult, folder: Path, rows: int, repeat: int) -> None:
    columns = ", ".join(f"{c.name} {c.tsql}" + ("" if c.tsql.endswith("null") else " null") for c in COLUMNS)
    sql(server, DATABASE, f"CREATE TABLE dbo.by_freebcp ({columns})")
    commands = {
        "freebcp": ["freebcp", "dbo.by_freebcp", "in", str(folder / "orders.tsv"), "-c", "-b", str(rows), "-h", "TABLOCK"]
        + [*login(server), "-D", DATABASE],
        "bimlc": [os.environ["BIMLC"], "run", str(folder), "--jobs", "1", "-o", str(folder / "output")],
    }
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(repeat):
        for name, command in commands.items():
            samples[name].append(timed(command))
            # freebcp can report success when the server took no row.
            count, total = sql(server, DATABASE, f"SELECT COUNT(*), COALESCE(SUM(CAST(id AS bigint)), 0) FROM dbo.by_{name}")
            if (int(count), int(total)) != (rows, rows * (rows + 1) // 2):
                sys.exit(f"{name}: {int(count):,} rows arrived, which are not the {rows:,} that were sent")
            sql(server, DATABASE, f"TRUNCATE TABLE dbo.by_{name}")
    medians = {name: [statistics.median(values) for values in zip(*taken, strict=True)] for name, taken in samples.items()}
    print(f"{'':<10}{'rows':>12}{'client CPU':>12}{'wall s':>12}{'x freebcp CPU':>16}")
    for name, (cpu, wall) in medians.items():
        print(f"{name:<10}{rows:>12,}{cpu:>12.2f}{wall:>12.2f}{cpu / medians['freebcp'][0]:>16.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="sqlserver", description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    server = urlsplit(os.environ.get("BIMLC_TEST_SQLSERVER", ""))
    if server.scheme != "sqlserver" or not server.username:
        parser.error("set BIMLC_TEST_SQLSERVER to sqlserver://USER:PASSWORD@HOST:PORT")
    if options.rows < 1 or options.repeat < 1:
        parser.error("--rows and --repeat must be at least 1")
    files = data.prepare(Path(os.environ["BENCH_CACHE"]), options.rows, seed=1)
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(server, files / "first.csv", Path(scratch))
        sql(server, "master", f"CREATE DATABASE {DATABASE}")
        try:
            measure(server, Path(scratch), options.rows, options.repeat)
        finally:
            sql(server, "master", f"DROP DATABASE {DATABASE}")


if __name__ == "__main__":
    main()
