"""Counting tokens, numbering them, and looking up their vectors."""

from . import embedding, utils, vocab
