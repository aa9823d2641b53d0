"""Progress bars, on standard error."""

import sys
from collections.abc import Iterable

lazy from tqdm import tqdm


def show_progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on standard error, if that is a terminal and the work takes over a second."""
    return create_progress_bar(label, total, items) if sys.stderr and sys.stderr.isatty() else items


def create_progress_bar(label: str, total: int | None, items: Iterable | None = None) -> tqdm:
    units = {"unit": " words", "unit_scale": True} if items is None else {}
    return tqdm(items, label, total, leave=False, disable=None, delay=1, **units)
