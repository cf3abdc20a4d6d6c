"""pyarrow as a reader of Zeek's logs. It is told the layout, which `ids` has to work out."""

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
