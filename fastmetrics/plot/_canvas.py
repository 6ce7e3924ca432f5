"""What all plots share: their Axes, their look, and the handling of users' text."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from .._extras import optional
from .._inputs.columns import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any

Models: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]
Name: TypeAlias = str | None

GREY = "#7a828c"
SIZE = (5.2, 4.0)  # inches


def matplotlib(submodule: str = "") -> Any:
    return optional(f"matplotlib.{submodule}".rstrip("."), "Plotting")


def axes(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    return matplotlib("pyplot").subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def named(models: Models, label: Name) -> list[tuple[Name, ArrayLike]]:
    if not isinstance(models, Mapping):
        return [(None if label is None else str(label), models)]
    if label is not None:
        raise ValueError("label is for a single model. The keys of a dict already name theirs.")
    if not models:
        raise ValueError("The dict of models is empty.")
    return [(str(name), values) for name, values in models.items()]


def literal(text: str) -> str:
    """Text that matplotlib draws as it is, also in a legend that the user makes later."""
    if matplotlib().rcParams["text.parse_math"]:
        text = text.replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text  # legends skip a leading underscore


def caption(name: Name, detail: str = "") -> Name:
    parts = f"{name} ({detail})" if name and detail else name or detail
    return literal(parts) if parts else None


def is_new(ax: Axes, key: str) -> bool:
    return all(line.get_gid() != key for line in ax.lines)


def guide(ax: Axes, key: str, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """A reference line, drawn once however many models share the Axes."""
    if is_new(ax, key):
        ax.plot(x, y, gid=key, color=GREY, linewidth=1, linestyle=(0, (4, 3)), zorder=1.8, **style)


def dress(ax: Axes, xlabel: str, ylabel: str, loc: Any = "best", **legend: Any) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(which="both", color=GREY, labelsize="small")
    ax.grid(color=GREY, alpha=0.18, linewidth=0.7)
    if handles := ax.get_legend_handles_labels()[0]:
        handles.sort(key=lambda handle: handle.get_gid() is not None)  # models first, then guides
        ax.legend(handles=handles, loc=loc, fontsize="small", edgecolor="none", framealpha=0.85, **legend)
    return ax
