"""How results show in a terminal and in a notebook."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from . import _frames


class Result:
    """A result that has the keys of the command's `--json` as attributes, and prints as the command does."""

    _table_key: str
    """The key whose records are the result's table."""

    def __init__(self, fields: dict[str, Any], text: str, **attributes: Any) -> None:
        self._fields, self._text = fields, text
        vars(self).update(attributes)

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
        return [flat(record) for record in self._fields[self._table_key]]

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


def flat(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record without `counts`, and with its other tables' keys joined to theirs, as in `gain_mean`."""
    row: dict[str, Any] = {}
    for key, value in record.items():
        if not isinstance(value, Mapping):
            row[key] = value
        elif key != "counts":
            row |= {f"{key}_{inner}": item for inner, item in flat(value).items()}
    return row


def text_table(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(len(cell) for cell in column) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def html_table(lines: Sequence[Sequence[str]]) -> str:
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in line) for line in lines)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>" if lines else ""


def html_figure(svg: str, alt: str) -> str:
    return f'<img alt="{escape(alt)}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"/>'
