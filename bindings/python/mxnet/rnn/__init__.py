"""Recurrent cells that build symbols, their checkpoints, and batches of sentences by length."""

from . import io, rnn, rnn_cell
from .io import *
from .rnn import *
from .rnn_cell import *
