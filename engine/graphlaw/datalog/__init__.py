"""The logic database: plans and evaluates checked rules over integers. It knows no graphs."""
