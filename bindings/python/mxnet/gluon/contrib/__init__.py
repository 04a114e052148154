"""Further layers and tools for Gluon."""

from . import cnn, rnn
