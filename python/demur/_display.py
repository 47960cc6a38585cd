"""How results show in a terminal and in a notebook."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from . import _frames

MOST_ROWS = 10
MOST_COLUMNS = 20


class Result:
    """A result that has the keys of the command's `--json` as attributes, and prints as the command does."""

    def __init__(self, fields: dict[str, Any], text: str) -> None:
        self._fields = fields
        self._text = text

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return self._text

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return dict(self._fields)

    def to_pandas(self) -> Any:
        """The result's table."""
        return _frames.to_pandas(self._records())

    def to_polars(self) -> Any:
        """The result's table."""
        return _frames.to_polars(self._records())

    def _records(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        """Paragraphs that are laid out in columns become tables."""
        parts = []
        for paragraph in self._text.split("\n\n"):
            lines = paragraph.splitlines()
            sentences = [line for line in lines if "  " not in line]
            parts += [f"<p>{escape(sentence)}</p>" for sentence in sentences]
            parts.append(html_table(_columns([line for line in lines if "  " in line])))
        return "".join(parts)


def _columns(lines: Sequence[str]) -> list[list[str]]:
    """Cuts aligned lines wherever all have two blanks."""
    width = max(map(len, lines), default=0)
    is_blank = [all(line[at : at + 2].strip() == "" for line in lines) for at in range(width)]
    starts = [0] + [at for at in range(1, width) if is_blank[at] and not is_blank[at - 1]]
    spans = list(zip(starts, [*starts[1:], width], strict=True))
    return [[line[start:end].strip() for start, end in spans] for line in lines]


def flat(record: Mapping[str, Any], without: Iterable[str] = ()) -> dict[str, Any]:
    """A record with the keys of its inner tables joined to their own, such as `gain_mean`."""
    row: dict[str, Any] = {}
    for key, value in record.items():
        if key in without:
            continue
        if isinstance(value, Mapping):
            row |= {f"{key}_{inner}": item for inner, item in flat(value).items()}
        else:
            row[key] = value
    return row


def text_table(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(len(cell) for cell in column) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def html_table(lines: Sequence[Sequence[str]]) -> str:
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in line) for line in lines)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>" if lines else ""


def html_figure(svg: bytes, caption: str) -> str:
    return f'<img alt="{escape(caption)}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}"/>'


def first_answers(labels: Sequence[str], answers: _frames.Array, rows: _frames.Rows) -> list[list[str]]:
    """The corner of a table of answers, with ? for what is open."""
    more = ["…"] if len(labels) > MOST_COLUMNS else []
    lines = [["", *rows.columns, *labels[:MOST_COLUMNS], *more]]
    for row, codes in enumerate(answers[:MOST_ROWS, :MOST_COLUMNS]):
        name = str(row if rows.index is None else rows.index[row])
        ids = [_frames.text(column[row])[:30] for column in rows.columns.values()]
        lines.append([name, *ids, *("?" if code < 0 else str(code) for code in codes), *more])
    if len(answers) > MOST_ROWS:
        lines.append(["…"] * len(lines[0]))
    return lines
