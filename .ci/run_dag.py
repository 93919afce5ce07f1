"""run_dag.py BIMLC: has Airflow's scheduler and LocalExecutor run an exported DAG, and checks what they did."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil
import psycopg

LOOPBACK = "127.0.0.1"
PATIENCE = 240  # seconds
AIRFLOW = str(Path(sys.executable).with_name("airflow"))
ODD_NAME = 'it\'s "{{ 1/0 }}" $(false) *'

# Sequences ignore transactions, so a load that is rolled back or still open leaves its mark in them.
FUNCTIONS = """
CREATE SEQUENCE arrivals;
CREATE PROCEDURE meet_another_task() LANGUAGE plpgsql AS $$ BEGIN
  PERFORM nextval('arrivals');
  FOR tick IN 1..900 LOOP
    IF (SELECT last_value FROM arrivals) > 1 THEN RETURN; END IF;
    PERFORM pg_sleep(0.1);
  END LOOP;
  RAISE 'no other task ran beside this one';
END $$;
CREATE SEQUENCE attempts;
CREATE PROCEDURE fail_once() LANGUAGE plpgsql AS $$ BEGIN
  IF nextval('attempts') = 1 THEN RAISE 'the first attempt fails'; END IF;
END $$;
CREATE TABLE totals (total bigint);
"""
FILE = {"file": "rows.csv", "columns": {"id": "int"}}
METADATA = {
    "connections": {"warehouse": {"type": "postgres", "url": "${WAREHOUSE_URL}"}},
    "sources": {
        "s": {
            "target": "warehouse",
            "tables": {
                "east": FILE | {"after_sql": "CALL meet_another_task()"},
                "west": FILE | {"after_sql": "CALL meet_another_task()"},
                "flaky": FILE | {"load": "append", "after_sql": "CALL fail_once()"},
                ODD_NAME: FILE,
            },
        },
        "mart": {
            "connection": "warehouse",
            "target": "warehouse",
            "tables": {"sides": {"query": "SELECT id FROM views.sides", "columns": {"id": "int"}}},
        },
    },
    "views": {
        "views.sides": {"connection": "warehouse", "sql": "SELECT id FROM s.east UNION ALL SELECT id FROM s.west"},
        "views.total": {"connection": "warehouse", "sql": "SELECT SUM(id) AS total FROM mart.sides"},
    },
    "projects": {"all": {"packages": {"report": True}}},
    "packages": {
        "report": {
            "tasks": {
                "Sum": {"type": "execute_sql", "connection": "warehouse", "sql": "INSERT INTO totals SELECT * FROM views.total"}
            },
        }
    },
}


def rows(url: str, sql: str) -> list[tuple[Any, ...]]:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def database() -> Iterator[str]:
    server, name = os.environ["BIMLC_TEST_POSTGRES"], f"bimlc_airflow_{secrets.token_hex(4)}"
    rows(server, f"CREATE DATABASE {name}")
    try:
        yield f"{server}/{name}"
    finally:
        rows(server, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def service(home: Path, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    with (home / f"{arguments[0]}.log").open("w") as log:
        process = subprocess.Popen([AIRFLOW, *arguments], stdout=log, stderr=log, start_new_session=True)
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def wait_for(what: str, has_happened: Callable[[], object], services: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not has_happened():
        assert all(process.poll() is None for process in services), f"a service ended before {what}"
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)


def listeners() -> set[str]:
    """The addresses on which this process's descendants listen."""
    ours = {process.pid for process in psutil.Process().children(recursive=True)}
    return {found.laddr.ip for found in psutil.net_connections() if found.pid in ours and found.status == psutil.CONN_LISTEN}


def configure(home: Path, own_database: str) -> None:
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "core__executor": "LocalExecutor",
        "core__parallelism": 4,
        "core__load_examples": False,
        "core__dags_are_paused_at_creation": False,
        "core__execution_api_server_url": f"http://{LOOPBACK}:{port}/execution/",
        "core__hostname_callable": "socket.gethostname",
        "database__sql_alchemy_conn": own_database.replace("postgres://", "postgresql+psycopg://"),
        "api__host": LOOPBACK,
        "api__port": port,
        "api_auth__jwt_secret": secrets.token_hex(64),
        "scheduler__enable_health_check": False,
        "metrics__statsd_on": False,
        "metrics__otel_on": False,
        "traces__otel_on": False,
        "sentry__sentry_on": False,
    }
    os.environ.update({f"AIRFLOW__{key.upper()}": str(value) for key, value in settings.items()})
    os.environ.update(AIRFLOW_HOME=str(home), DO_NOT_TRACK="1", OTEL_SDK_DISABLED="true", NO_PROXY=LOOPBACK)


def run_dag(home: Path, own_database: str) -> None:
    def airflow(*arguments: str) -> None:
        with (home / "commands.log").open("a") as log:
            subprocess.run([AIRFLOW, *arguments], stdout=log, stderr=log, check=True, timeout=PATIENCE)

    airflow("db", "migrate")
    with service(home, "api-server", "--apps", "execution") as api, service(home, "scheduler", "--skip-serve-logs") as scheduler:
        airflow("dags", "reserialize")
        assert not (errors := rows(own_database, "SELECT stacktrace FROM import_error")), errors
        wait_for("the API server's start", listeners, [api, scheduler])
        airflow("dags", "trigger", "bimlc")
        ended = "SELECT 1 FROM dag_run WHERE state IN ('success', 'failed')"
        wait_for("the run's end", lambda: rows(own_database, ended), [api, scheduler])
        assert listeners() == {LOOPBACK}, listeners()


def check(own_database: str, warehouse: str) -> None:
    found = rows(own_database, "SELECT task_display_name, state, try_number, start_date, end_date FROM task_instance")
    names = ["s.east", "s.west", f"s.{ODD_NAME}", "mart.sides", "deploy", "report"]
    assert {task[0]: task[1:3] for task in found} == dict.fromkeys(names, ("success", 1)) | {"s.flaky": ("success", 2)}, found
    start, end = ({task[0]: task[column] for task in found} for column in (3, 4))
    order = [("s.east", "mart.sides"), ("s.west", "mart.sides"), ("mart.sides", "deploy"), ("s.flaky", "deploy")]
    for first, then in [*order, ("deploy", "report")]:
        assert end[first] <= start[then], f"{then} started before {first} ended"
    assert start["s.east"] < end["s.west"] and start["s.west"] < end["s.east"], "the tasks did not overlap"

    odd_table = ODD_NAME.replace('"', '""')
    for table in ["east", "west", "flaky", f'"{odd_table}"']:
        assert rows(warehouse, f"SELECT id FROM s.{table} ORDER BY id") == [(1,), (2,), (3,)], table
    assert rows(warehouse, "SELECT total FROM totals") == [(12,)]
    attempts = rows(warehouse, "SELECT status FROM _bimlc.loads WHERE table_name = 's.flaky' ORDER BY load_id")
    assert attempts == [("failed",), ("succeeded",)], attempts


def main(bimlc: str) -> None:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        own_database, warehouse = stack.enter_context(database()), stack.enter_context(database())
        rows(warehouse, FUNCTIONS)
        project, feeds, dags = home / "project.yaml", home / "the feeds", home / "dags"
        project.write_text(json.dumps(METADATA).replace("{{", r"\x7b\x7b"))  # past bimlc's own templates
        subprocess.run([bimlc, "export", "airflow", project, "--locked", "--retry-delay", "1", "-o", dags], check=True)
        # A worker has neither the metadata nor the folders of the machine that exported it.
        project.unlink()
        feeds.mkdir()
        (feeds / "rows.csv").write_text("id\n1\n2\n3\n")
        os.environ.update(BIMLC=bimlc, BIMLC_FLAGS=f"--base-dir '{feeds}'", WAREHOUSE_URL=warehouse)
        configure(home, own_database)
        exported = set(dags.iterdir())
        try:
            run_dag(home, own_database)
            check(own_database, warehouse)
        except Exception:
            for log in home.rglob("*.log"):
                print(f"--- {log.relative_to(home)}", *log.read_text().splitlines()[-15:], sep="\n", file=sys.stderr)
            raise
        assert set(dags.iterdir()) - {dags / "__pycache__"} == exported, "a task wrote into the DAG folder"
    print("airflow: the rows, the order, the overlap and the retry are as they should be")


if __name__ == "__main__":
    main(sys.argv[1])
