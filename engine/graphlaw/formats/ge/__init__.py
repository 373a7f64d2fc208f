"""GE's own ModelDef, as text or binary: dumps and .air files."""
