"""pandas, with its calamine engine, from a workbook into SQLite."""

import sqlite3
from contextlib import closing

import pandas as pd


def main() -> None:
    # Without this, a column of whole numbers with gaps becomes floats.
    orders = pd.read_excel("input/orders.xlsx", engine="calamine", dtype={"quantity": "Int64"})
    with closing(sqlite3.connect("target.db")) as database:
        orders.to_sql("stg_orders", database, index=False)
        database.commit()


if __name__ == "__main__":
    main()
