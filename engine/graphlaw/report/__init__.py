"""Results as text, records and pictures."""
