"""Fitting a table into a terminal's width, giving up the least useful thing first."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len

from evalfolio.render.document import Cell, Column

GAP = 2
BAR_WIDTH = 20

_SHORT_ID = 16
_SHORT_DETAIL = 8
_WRAP_AT = 24
_HEADING_WORD = 12


@dataclass
class Fit:
    """Where each column goes, by its index. One that is in none of these is empty."""

    widths: dict[int, int] = field(default_factory=dict)
    same: list[int] = field(default_factory=list)
    """Equal in every row, so said once."""
    beneath: list[int] = field(default_factory=list)
    """On a line under each row."""
    remarks: list[int] = field(default_factory=list)
    """Under the rows that have them, with the column's name."""
    details_beneath: list[int] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)


def fit_table(columns: Sequence[Column], rows: Sequence[Sequence[Cell]], width: int) -> Fit:
    cells = {index: [row[index] for row in rows] for index, column in enumerate(columns) if not column.graphic}
    wanted = {index: max(cell_len(columns[index].name), _widest(each)) for index, each in cells.items()}
    if _total(wanted) <= width:
        return Fit(wanted)
    fit = Fit()
    # Each of these steps takes the columns that it has dealt with out of `cells`.
    _set_aside_constant(fit, columns, cells)
    if _total({index: _widest(each) for index, each in cells.items()}) > width:
        _move_ids_beneath(fit, columns, cells, width)
        _move_remarks_beneath(fit, columns, cells)
    fit.details_beneath = [index for index, each in cells.items() if _needs_details_beneath(fit, each)]
    content = {index: _widest(each, details=index not in fit.details_beneath) for index, each in cells.items()}
    least = {index: _least_width(columns[index], each, content[index]) for index, each in cells.items()}
    _choose_columns(fit, columns, least, width)
    _widen(fit, content, width)
    _widen(fit, {index: max(content[index], cell_len(columns[index].name)) for index in cells}, width)
    return fit


def _needs_details_beneath(fit: Fit, cells: Sequence[Cell]) -> bool:
    has_long_details = _widest(cells) > _widest(cells, details=False) + _SHORT_DETAIL
    return has_long_details and (bool(fit.beneath) or _has_rare_asides(cells))


def _least_width(column: Column, cells: Sequence[Cell], content: int) -> int:
    """Text and headings may wrap. Numbers and bars may not."""
    heading = min(_HEADING_WORD, max(map(cell_len, column.name.split()), default=1))
    unbroken = _widest(cells, details=False) if column.numeric or _has_bars(cells) else 0
    return max(heading, unbroken, min(content, _WRAP_AT))


def _has_rare_asides(cells: Sequence[Cell]) -> bool:
    """An aside in brackets on a few rows should not widen them all. Other details belong to the value, and stay."""
    details = [cell.detail for cell in cells if cell.detail]
    return 2 * len(details) <= len(cells) and all(detail.startswith("(") for detail in details)


def _set_aside_constant(fit: Fit, columns: Sequence[Column], cells: dict[int, list[Cell]]) -> None:
    """Empty columns go, and minor ones that are equal in every row are said once."""
    for index, each in list(cells.items()):
        texts = {cell.plain for cell in each}
        if texts == {""}:
            del cells[index]
        elif len(texts) == 1 and len(each) > 1 and columns[index].minor and not columns[index].variant:
            fit.same.append(index)
            del cells[index]


def _move_remarks_beneath(fit: Fit, columns: Sequence[Column], cells: dict[int, list[Cell]]) -> None:
    """Long sentences, and long texts that only some rows have. The first column always stays."""
    for index, each in list(cells.items())[1:]:
        is_occasional = not columns[index].numeric and not all(cell.plain for cell in each)
        if (is_occasional or columns[index].holds == "sentences") and _widest(each, details=False) > _WRAP_AT:
            fit.remarks.append(index)
            del cells[index]


def _move_ids_beneath(fit: Fit, columns: Sequence[Column], cells: dict[int, list[Cell]], width: int) -> None:
    """Ids stay whole, because they get typed. Minor words share their line, the first of them last."""
    ids = [index for index in cells if columns[index].holds == "ids" and _widest(cells[index]) > _SHORT_ID]
    if not ids or len(cells) <= 2:
        return
    words = [index for index in cells if columns[index].minor and not columns[index].numeric and index != ids[0]]
    used = [0] * len(cells[ids[0]])
    for index in [ids[0], *words[1:], *words[:1]]:
        longer = [length + GAP + cell_len(cell.plain) for length, cell in zip(used, cells[index], strict=True)]
        if index == ids[0] or max(longer) <= width:
            used = longer
            fit.beneath.append(index)
            del cells[index]


def _fit_major_columns(columns: Sequence[Column], least: dict[int, int], width: int) -> dict[int, int]:
    """Their widths. If they do not fit, the widest text wraps more, and then the last column goes."""
    chosen = {index: size for index, size in least.items() if not columns[index].minor}
    while _total(chosen) > width:
        wrapping = [index for index, size in chosen.items() if not columns[index].numeric and size > _HEADING_WORD]
        if wrapping:
            chosen[max(wrapping, key=chosen.__getitem__)] -= 1
        elif len(chosen) > 1:
            chosen.popitem()
        else:
            break
    return chosen


def _choose_columns(fit: Fit, columns: Sequence[Column], least: dict[int, int], width: int) -> None:
    """The major ones, and as many minor ones as still fit at their `least` widths, intervals first."""
    chosen = _fit_major_columns(columns, least, width)
    for index, size in sorted(least.items(), key=lambda item: columns[item[0]].holds != "intervals"):
        if columns[index].minor and _total(chosen | {index: size}) <= width:
            chosen[index] = size
    fit.widths = dict(sorted(chosen.items()))
    fit.dropped = [index for index in least if index not in chosen]
    fit.details_beneath = [index for index in fit.details_beneath if index in chosen]


def _widen(fit: Fit, wanted: dict[int, int], width: int) -> None:
    """Spare room goes first to the columns that lack least, so that as few as possible wrap."""
    for index in sorted(fit.widths, key=lambda index: wanted[index] - fit.widths[index]):
        fit.widths[index] += max(0, min(wanted[index] - fit.widths[index], width - _total(fit.widths)))


def _widest(cells: Sequence[Cell], *, details: bool = True) -> int:
    return max(
        cell_len(cell.text)
        + (cell_len(cell.detail) + 1 if details and cell.detail else 0)
        + (0 if cell.bar is None else BAR_WIDTH + 1)
        for cell in cells
    )


def _has_bars(cells: Sequence[Cell]) -> bool:
    return any(cell.bar is not None for cell in cells)


def _total(widths: dict[int, int]) -> int:
    return sum(widths.values()) + GAP * (len(widths) - 1)
