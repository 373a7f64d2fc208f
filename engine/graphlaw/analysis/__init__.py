"""Joins graphs and rules: facts, built-ins, passes, findings and explanations."""
