"""Convolutional and projected cells, variational dropout, and unrolling inside one operator."""

from . import conv_rnn_cell, rnn_cell
from .conv_rnn_cell import *
from .rnn_cell import *
