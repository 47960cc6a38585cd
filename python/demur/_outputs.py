"""The files that deciding may write beside its result."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import _tables
from ._arguments import FilePath, given, is_path, names, plain
from ._errors import ArgumentError, DemurWarning
from ._frames import as_files
from ._tables import Source, Table


@dataclass(frozen=True)
class Outputs:
    """The keywords of `decide` that are about those files."""

    output: FilePath | None = None
    review_queue: FilePath | None = None
    review_sheet: FilePath | None = None
    audit: float | None = None
    seed: int | None = None
    show: str | Sequence[str] | None = None
    show_from: Any = None

    def check(self, data: Any) -> None:
        for name in ("audit", "seed", "show", "show_from"):
            if getattr(self, name) is not None and self.review_sheet is None:
                raise ArgumentError(f"`{name}` is about the review sheet, so it needs `review_sheet=`")
        if any(is_path(path) and plain(path) == "-" for path in (data, *self.files().values())):
            raise ArgumentError('"-" stands for a stream only on the command line; give the name of a file')

    def files(self) -> dict[str, Any]:
        return given(output=self.output, review_queue=self.review_queue, review_sheet=self.review_sheet)

    @contextmanager
    def writing(
        self, table: Table | str, data: Any, read: Mapping[str, Any]
    ) -> Iterator[tuple[Source, dict[str, Any]]]:
        """The table of `data` with its identifiers, and the arguments that write the files."""
        shown = {} if self.show is None else {"show_from": data if self.show_from is None else self.show_from}
        identified, shown = _tables.beside_files(table, shown, read)
        sheet = given(audit=self.audit, seed=self.seed, show=names(plain(self.show)))
        with TemporaryDirectory(prefix="demur-") as folder, as_files(shown) as paths:
            files = {"output": str(Path(folder, "decisions.csv"))} | self.files()
            yield identified, {**read, **files, **sheet, **paths}

    @contextmanager
    def warned_once(self) -> Iterator[None]:
        """For deciding in memory, after writing any files has issued the same warnings."""
        if not self.files():
            yield
            return
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DemurWarning)
            yield
