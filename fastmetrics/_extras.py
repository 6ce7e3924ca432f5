"""Libraries that only some features need."""

import importlib
from typing import Any


def optional(module: str, purpose: str) -> Any:
    """Import `module`, or say how to get it."""
    library = module.partition(".")[0]
    try:
        importlib.import_module(library)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {library}. Install it with: pip install {library}", name=library) from error
    return importlib.import_module(module)
