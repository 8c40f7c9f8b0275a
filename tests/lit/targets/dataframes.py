"""Usage: dataframes.py FOLDER IDLE_THREADS. A pandas job that reads, joins and sums up orders."""

import io

import pandas as pd
import timed_rounds

ORDERS = "customer,item,count,price\n" + "".join(
    f"{n % 50},item {n % 17},{n % 5 + 1},{n % 90 + 0.5}\n" for n in range(1000)
)
CUSTOMERS = pd.DataFrame({"customer": range(50), "region": [f"area {n % 6}" for n in range(50)]})


def report():
    orders = pd.read_csv(io.StringIO(ORDERS)).merge(CUSTOMERS, on="customer")
    orders["total"] = orders["count"] * orders["price"]
    orders["item"] = orders["item"].str.upper()
    totals = orders.groupby(["region", "item"])["total"].agg(["sum", "mean"])
    largest = totals.sort_values("sum").tail(20)
    return largest.apply(lambda row: row["sum"] / row["mean"], axis=1).to_json()


timed_rounds.repeat(report)
