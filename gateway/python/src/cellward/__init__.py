"""Cellward for Python. The rules that a cell keeps are in cellward.laws."""
