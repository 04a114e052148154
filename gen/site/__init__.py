"""Writes the pages of the documentation site, which MkDocs then builds."""
