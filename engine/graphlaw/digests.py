"""The hash function of caches and comparisons."""

try:
    # The very class that hashlib offers. That module also loads OpenSSL, which is a tenth of a short run's memory.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

__all__ = ["blake2b"]
