"""pyarrow as a reader of Zeek's logs. It is told the layout, which `ids` has to work out."""

from functools import partial

import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.json
from common import THREADS, Reply, fastest

HEADER_LINES = 3


def zeek_tsv(path: str) -> Reply:
    pyarrow.set_cpu_count(THREADS)
    with open(path, encoding="utf-8") as log:
        names = [next(log) for _ in range(HEADER_LINES)][-1].split()[1:]
    read = pyarrow.csv.ReadOptions(column_names=names, skip_rows=HEADER_LINES)
    parse = pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False)
    convert = pyarrow.csv.ConvertOptions(null_values=["-"])
    seconds, table = fastest(lambda: pyarrow.csv.read_csv(path, read, parse, convert))
    return {"seconds": seconds, "values": [table.num_rows]}


def zeek_json(path: str) -> Reply:
    pyarrow.set_cpu_count(THREADS)
    seconds, table = fastest(lambda: pyarrow.json.read_json(path))
    return {"seconds": seconds, "values": [table.num_rows]}


def save_and_read(source: str, name: str) -> Reply:
    pyarrow.set_cpu_count(THREADS)
    frame = pd.read_csv(source, header=None).iloc[:, :42].add_prefix("x")
    frame = frame.rename(columns={"x41": "label"})
    if name.endswith(".parquet"):
        frame.to_parquet(name)
        read = partial(pd.read_parquet, name)
    elif name.endswith(".jsonl"):
        frame.to_json(name, orient="records", lines=True)
        read = partial(pd.read_json, name, lines=True, engine="pyarrow")
    else:
        frame.to_csv(name, index=False)
        read = partial(pd.read_csv, name, engine="pyarrow")
    return {"seconds": fastest(read)[0]}
