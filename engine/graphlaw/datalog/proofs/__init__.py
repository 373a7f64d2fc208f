"""Why a row is in a relation, or is not. Nothing here is recorded during evaluation: it is all found when asked for."""
