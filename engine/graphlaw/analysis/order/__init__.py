"""Which nodes run before which, and the total orders that agree with that."""
