import os


def pytest_configure(config):
    """Keeps the tests' many policies out of the user's own cache, on systems that honour this variable."""
    if hasattr(config, "cache"):
        os.environ["XDG_CACHE_HOME"] = str(config.cache.mkdir("graphlaw"))
