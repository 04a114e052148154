"""Has `make` build the wheel's package `_mxnet`, for pip and any other PEP 517 front end."""

import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativePackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("to work on a checkout, run `make` and `. build/activate`")
        subprocess.run(["make", "wheel-contents"], cwd=self.root, check=True)
        build_data["force_include"][str(Path(self.root, "build/portable/_mxnet"))] = "_mxnet"
        build_data.update(pure_python=False, tag="cp311-abi3-manylinux_2_28_x86_64")
