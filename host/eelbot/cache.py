"""Where compiled code and installed tools are kept between runs."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return Path(os.environ.get("EEL_CACHE_DIR") or platformdirs.user_cache_dir("eelbot"))
