"""Compiled models."""
