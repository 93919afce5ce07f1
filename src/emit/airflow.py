"""An Airflow DAG that runs the plan beside it. `bimlc export airflow` writes this file anew each time.

A worker's BIMLC names the program, if that is not on PATH. Its BIMLC_FLAGS holds further flags, such as `--base-dir /data`.
"""

import os
import shlex
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

from airflow.sdk import DAG, BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException

PLAN = Path(__file__).absolute().with_name("plan.json")
WRONG_USAGE = 2


class Bimlc(BaseOperator):
    """Runs one command on the plan. It has no template fields and starts no shell, so that names stay text."""

    process: subprocess.Popen[str] | None = None

    def __init__(self, *, command: str, flags: list[str], **settings: object) -> None:
        super().__init__(**settings)
        self.command, self.flags = command, flags

    def execute(self, context: Context) -> None:
        arguments = [os.environ.get("BIMLC", "bimlc"), self.command, str(PLAN), *self.flags]
        arguments += shlex.split(os.environ.get("BIMLC_FLAGS", ""))
        # The run log would go beside the plan, which may be read-only. No later task needs it.
        with tempfile.TemporaryDirectory(prefix="bimlc-") as scratch:
            self.process = subprocess.Popen(
                [*arguments, "--output", scratch] if self.command == "run" else arguments,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
            for line in self.process.stdout or ():
                self.log.info("%s", line.rstrip())
            status = self.process.wait()
        if status != 0:
            failure = AirflowFailException if status == WRONG_USAGE else RuntimeError
            raise failure(f"bimlc exited with {status}")

    def on_kill(self) -> None:
        """bimlc rolls back on SIGTERM."""
        if self.process:
            self.process.terminate()


def make_dag(dag_id: str, retry_seconds: int, **settings: object) -> DAG:
    defaults = {"retry_delay": timedelta(seconds=retry_seconds)}
    return DAG(dag_id, catchup=False, max_active_runs=1, default_args=defaults, tags={"bimlc"}, **settings)
