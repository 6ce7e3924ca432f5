"""Run the benchmarks and print ours beside each peer.

python -m benchmarks              everything; rewrites the tables and the chart of docs/performance.md
python -m benchmarks -k "AUC"     some cases; any argument goes to pytest, and nothing is written
"""

import json
import sys
import tempfile
from pathlib import Path

import pytest

from . import publish
from .cases import CASES


def main(arguments):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "times.json")
        options = ["-q", "--tb=short", "--benchmark-quiet", "--benchmark-disable-gc", f"--benchmark-json={output}"]
        status = pytest.main([str(Path(__file__).with_name("test_speed.py")), *options, *arguments])
        run = json.loads(output.read_text() or "{}")
    times = {}
    for each in run.get("benchmarks", []):
        times.setdefault(each["extra_info"]["case"], {})[each["extra_info"]["contender"]] = each["stats"]["min"]
    results = [
        publish.Result(CASES[index], own.pop("fastmetrics"), own) for index, own in times.items() if len(own) > 1
    ]
    text = publish.tables(results)
    print(text)
    if status == 0 and not arguments:
        publish.replace("cases", f"{publish.machine(run['machine_info']['cpu']['brand_raw'])}\n\n{text}")
        publish.chart(results)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
