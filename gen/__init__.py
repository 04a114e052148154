"""Generates C, SWIG, Python, reference pages and test cases from spec/."""
