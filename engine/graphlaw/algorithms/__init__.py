"""Orders, reachability and the nearest members of a set, on columns of integers. Imports nothing else of graphlaw."""
