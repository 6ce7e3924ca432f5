import argparse

from ._commands.demo import demo
from ._commands.warmup import warmup

parser = argparse.ArgumentParser(prog="python -m fastmetrics")
parser.add_argument(
    "command",
    nargs="?",
    default="demo",
    choices=["demo", "warmup"],
    help="demo: evaluate millions of generated predictions; warmup: compile the common kernels into the disk cache",
)
if __name__ == "__main__":
    {"demo": demo, "warmup": warmup}[parser.parse_args().command]()
