"""What pyproject.toml cannot say: the optional C extension, and `native/` inside the package."""

import sys

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["crafter_debug*"]), "crafter_debug._native"],
    package_dir={"crafter_debug": "crafter_debug", "crafter_debug._native": "native"},
    package_data={
        "crafter_debug": ["py.typed", "_cli/guide.md"],
        "crafter_debug._inspector": ["page/*", "page/*/*"],
        "crafter_debug._native": ["*.c", "*.h"],
    },
    cffi_modules=[] if sys.platform == "win32" else ["native/build_tee.py:builder"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
