"""Only for pickles: those that version 0.1.0 wrote look for `FileResult` here."""

from graphlaw.analysis.file_result import FileResult

__all__ = ["FileResult"]
