"""Tools for the authors of rules: lint, format, reference, language server, and running a program on fact files."""
