"""Full loads of several million rows, which show memory. To stay short they have no floor, and compare a sample of the values."""

import functools
import sqlite3
from contextlib import closing
from pathlib import Path

import verify
from data import POSTGRES_COLUMNS
from model import Contender, Setting, Workload, Wrong
from workloads import csv_postgres, csv_sqlite

EVERY = 101  # a prime, so that each repetition of the million gives other rows
SAMPLED = f"id % {EVERY} = 0"
REMARK = f"values compared in 1 row of {EVERY}"


@functools.cache
def prepare(setting: Setting) -> None:
    """Loads public.sample, by picking lines from the file itself."""
    sample = setting.data / "sample.csv"
    if not sample.exists():
        partial = setting.data / "partial-sample.csv"
        with (setting.data / "first.csv").open("rb") as lines, partial.open("wb") as file:
            file.writelines(line for key, line in enumerate(lines) if key % EVERY == 0)
        partial.rename(sample)
    commands = [f"CREATE TABLE sample ({POSTGRES_COLUMNS})", r"\copy sample FROM sample.csv CSV HEADER"]
    setting.server.psql("source", *commands, cwd=setting.data)


def every_id(setting: Setting, count: int, total: int) -> None:
    if count != setting.rows:
        raise Wrong(f"{count:,} rows, expected {setting.rows:,}")
    if total != count * (count + 1) // 2:
        raise Wrong("the ids differ")


def in_postgres(setting: Setting, contender: Contender, folder: Path) -> list[str]:
    every_id(setting, *setting.server.sql("target", "SELECT count(*), sum(id) FROM stg.orders")[0])
    verify.same(setting, f"stg.orders WHERE {SAMPLED}", "public.sample")
    return [REMARK, *verify.loose_types(setting.server, "stg.orders")]


def in_sqlite(setting: Setting, contender: Contender, folder: Path) -> list[str]:
    with closing(sqlite3.connect(folder / "target.db")) as database:
        every_id(setting, *database.execute("SELECT count(*), sum(id) FROM stg_orders").fetchone())
    return [REMARK, *verify.sqlite(setting, contender, folder, "public.sample", where=SAMPLED)]


def without_floor(contenders: list[Contender]) -> list[Contender]:
    return [contender for contender in contenders if contender.role != "floor"]


WORKLOADS = {
    "csv-postgres": Workload(prepare, in_postgres, without_floor(csv_postgres)),
    "csv-sqlite": Workload(prepare, in_sqlite, without_floor(csv_sqlite)),
}
