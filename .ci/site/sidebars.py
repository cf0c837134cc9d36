"""Sidebars that find new pages by themselves."""

from pathlib import PurePosixPath
from typing import Any


def expand(sidebars: list[Any], pages: list[str]) -> list[Any]:
    "Replace each pattern with the `pages` that match it and are not listed earlier."
    left = list(pages)

    def fill(entries: list[Any]) -> list[Any]:
        filled = []
        for entry in entries:
            if isinstance(entry, str):
                matches = [page for page in left if PurePosixPath("/", page).match(f"/{entry}")]
                left[:] = [page for page in left if page not in matches]
                filled += matches
            elif contents := fill(entry["contents"]):
                filled.append(entry | {"contents": contents})
        return filled

    return fill(sidebars)


def first_page(entry: Any) -> str:
    return entry if isinstance(entry, str) else first_page(entry["contents"][0])
