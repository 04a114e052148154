"""Further layers and tools for Gluon."""

from . import cnn, data, estimator, nn, rnn
