"""Workloads that run a Biml package: a data flow, a loop over files, and a sort."""

import itertools
import shlex
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import biml
import large
import verify
from data import NAMES, POSTGRES_COLUMNS, SQLITE_COLUMNS, STATUSES, is_repeated
from model import Contender, Setting, Workload, Wrong
from workloads import CREATE, LARGE_PAGES, bimlc, duckdb, duckdb_csv, into_sqlite, load_source, psql, staged_csv


def package(text: str, warehouse: str | None = None, setup: str | None = None) -> Contender:
    connection = f' --connection "DW={warehouse}"' if warehouse else ""
    return Contender("bimlc", "bimlc", f'"$BIMLC" run .{connection}', {"bench.biml": text}, setup=setup)


def prepare_orders(setting: Setting) -> None:
    load_source(setting, "orders", "first")


# A flat file, three derived columns and two lookups. A table's name starts with `stg.`, or on SQLite with `stg_`.

ADDED = "total numeric(18,2), status_code varchar(10), modified_year integer, customer_key integer, status_key integer"
STATUS_KEYS = {status: key for key, status in enumerate(STATUSES, 1)}
MISCALCULATED = f"""
    round(total, 2) IS DISTINCT FROM round(amount * quantity, 2)
    OR status_code IS DISTINCT FROM upper(status)
    OR CAST(modified_year AS text) IS DISTINCT FROM substr(CAST(modified_at AS text), 1, 4)
    OR customer_key IS DISTINCT FROM 500000 - customer_id
    OR status_key IS DISTINCT FROM CASE status {" ".join(f"WHEN '{s}' THEN {key}" for s, key in STATUS_KEYS.items())} END"""


def flow_tables(stg: str, columns: str) -> list[str]:
    return [
        f"CREATE TABLE {stg}orders ({columns}, {ADDED})",
        f"CREATE TABLE {stg}customers (customer_id integer, customer_key integer)",
        f"INSERT INTO {stg}customers SELECT value, 500000 - value FROM generate_series(1, 200000) AS value",
        f"CREATE TABLE {stg}statuses (status varchar(10), status_key integer)",
        f"INSERT INTO {stg}statuses VALUES {', '.join(map(str, STATUS_KEYS.items()))}",
    ]


def duckdb_flow(stg: str, year: str, **types: str) -> list[str]:
    """The lookups are fetched first: DuckDB hangs on a statement that both reads and writes a SQLite file."""
    return [
        *(f"CREATE TABLE {table} AS FROM target.{stg}{table}" for table in ("customers", "statuses")),
        f"INSERT INTO target.{stg}orders SELECT o.*, amount * quantity, upper(o.status), {year}, customer_key, status_key"
        f" FROM {duckdb_csv(**types)} o JOIN customers USING (customer_id) JOIN statuses USING (status)",
    ]


def verify_flow_postgres(setting: Setting, contender: Contender, folder: Path) -> list[str]:
    if contender.role != "floor" and setting.server.sql("target", f"SELECT 1 FROM stg.orders WHERE {MISCALCULATED} LIMIT 1"):
        raise Wrong("a derived or looked-up value differs")
    return verify.full(setting, contender, folder)


def verify_flow_sqlite(setting: Setting, contender: Contender, folder: Path) -> list[str]:
    with closing(sqlite3.connect(folder / "target.db")) as database:
        if contender.role != "floor" and database.execute(f"SELECT 1 FROM stg_orders WHERE {MISCALCULATED}").fetchone():
            raise Wrong("a derived or looked-up value differs")
    return verify.sqlite(setting, contender, folder)


def staged(contender: Contender) -> Contender:
    return replace(contender, name="bimlc-staged", role="floor", note="the plain staged load of the 12 columns")


IN_POSTGRES = psql(*flow_tables("stg.", POSTGRES_COLUMNS), "ANALYZE")
IN_SQLITE = f"{LARGE_PAGES}sqlite3 -bail target.db {shlex.join(flow_tables('stg_', SQLITE_COLUMNS))}"
SQLITE_FLOW = duckdb_flow("stg_", "modified_at[:4]::integer", ordered_on="text", modified_at="text", guid="text")

flow_postgres = [
    staged(bimlc(staged_csv())),
    Contender("duckdb", "peer", duckdb(*duckdb_flow("stg.", "year(modified_at)")), setup=IN_POSTGRES),
    package(biml.FLOW, "$TARGET", IN_POSTGRES),
]

flow_sqlite = [
    staged(into_sqlite()),
    Contender("duckdb", "peer", duckdb(*SQLITE_FLOW, attach="sqlite"), setup=IN_SQLITE),
    package(biml.FLOW, "sqlite:target.db", IN_SQLITE),
]


# A loop over small files

LOOP_FILES = [f"{number:04}.csv" for number in range(1000)]
ROWS_PER_FILE = 20


def prepare_loop(setting: Setting) -> None:
    prepare_orders(setting)
    (setting.data / "inbox").mkdir(exist_ok=True)
    with (setting.data / "first.csv").open("rb") as lines:
        header = next(lines)
        for name in LOOP_FILES:
            (setting.data / "inbox" / name).write_bytes(header + b"".join(itertools.islice(lines, ROWS_PER_FILE)))


def verify_loop(setting: Setting, contender: Contender, folder: Path) -> list[str]:
    verify.same(setting, "stg.orders", f"public.orders WHERE id <= {len(LOOP_FILES) * ROWS_PER_FILE}")
    [(commits,)] = setting.server.sql("target", "SELECT count(DISTINCT xmin::text) FROM stg.orders")
    [(sessions,)] = setting.server.sql("postgres", "SELECT sessions FROM pg_stat_database WHERE datname = 'target'")
    return [f"{commits:,} commits", f"{sessions:,} sessions, with those that set up and check"]


INBOX = f'cp -r "$DATA/inbox" .; {psql(CREATE)}'

file_loop = [
    Contender(
        "floor",
        "floor",
        'psql -Xq -vON_ERROR_STOP=1 "$TARGET" -f load.sql',
        {"load.sql": "".join(f"\\copy stg.orders FROM inbox/{name} CSV HEADER\n" for name in LOOP_FILES)},
        setup=INBOX,
    ),
    package(biml.LOOP, "$TARGET", INBOX),
]


# A sort into a file


def prepare_sort(setting: Setting) -> None:
    (large.prepare if is_repeated(setting.rows) else prepare_orders)(setting)


def verify_sort(setting: Setting, contender: Contender, folder: Path) -> list[str]:
    sampled = is_repeated(setting.rows)
    every = large.EVERY if sampled else 1
    last, count, total = (-1, -1), 0, 0
    with (folder / "sorted.csv").open("rb") as lines, (folder / "compared.csv").open("wb") as compared:
        next(lines, None)
        for line in lines:
            fields = line.split(b",", 4)
            key = int(fields[0])
            place = (int(fields[3]), key)
            if place <= last:
                raise Wrong(f"row {count + 1:,} is out of order")
            last, count, total = place, count + 1, total + key
            if key % every == 0:
                compared.write(line)
    large.every_id(setting, count, total)
    # A flat file writes NULL text as "", and no text in the data is empty.
    setting.server.psql("target", CREATE, rf"\copy stg.orders FROM compared.csv (FORMAT csv, FORCE_NULL ({NAMES}))", cwd=folder)
    verify.same(setting, "stg.orders", "public.sample" if sampled else "public.orders")
    return [large.REMARK] if sampled else []


sort = [
    Contender("duckdb", "peer", duckdb(f"COPY (FROM {duckdb_csv()} ORDER BY serial_no, id) TO 'sorted.csv'")),
    package(biml.SORT),
]

WORKLOADS = {
    "flow-postgres": Workload(prepare_orders, verify_flow_postgres, flow_postgres),
    "flow-sqlite": Workload(prepare_orders, verify_flow_sqlite, flow_sqlite),
    "file-loop": Workload(prepare_loop, verify_loop, file_loop),
    "sort": Workload(prepare_sort, verify_sort, sort),
}
