"""Runs the `.test` statements of rule files. docs/testing.md explains them."""
