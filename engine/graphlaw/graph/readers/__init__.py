"""One reader for each file format. Each gives a GE ModelDef."""
