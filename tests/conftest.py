import os


def pytest_configure(config):
    """Keeps the tests' many policies out of the user's own cache, on systems that honour this variable."""
    if hasattr(config, "cache"):
        os.environ["XDG_CACHE_HOME"] = str(config.cache.mkdir("graphlaw"))


def pytest_collection_modifyitems(items):
    """The longest test starts first, so that no worker waits for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_shipped_rules.py")
