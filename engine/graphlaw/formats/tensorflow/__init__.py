"""TensorFlow's graphs."""
