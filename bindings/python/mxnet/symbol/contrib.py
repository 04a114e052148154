"""The operators whose full names start with `_contrib_`."""

from _mxnet.symbol.contrib import *  # noqa: F403

from ._contrib_functions import *  # noqa: F403
from ._control_flow import *  # noqa: F403
