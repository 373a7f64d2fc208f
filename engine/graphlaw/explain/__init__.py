"""Proofs and failures in terms of a graph: its names, its paths, and the phases that changed it."""
