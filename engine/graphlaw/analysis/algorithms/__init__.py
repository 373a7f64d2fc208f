"""What rules cannot compute in linear time. Each takes relations and gives one, and knows no operator type."""
