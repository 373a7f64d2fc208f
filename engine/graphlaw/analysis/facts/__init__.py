"""Base facts: those of a graph, of kernel stores and of the caller."""
