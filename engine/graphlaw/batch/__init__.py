"""The same work on many files, and on the dumps of one graph."""
