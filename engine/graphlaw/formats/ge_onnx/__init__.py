"""GE's dumps in ONNX's messages."""
