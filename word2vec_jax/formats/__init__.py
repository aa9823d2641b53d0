"""Bytes on disk: compression, atomic writes, .npz archives, vector files and score files."""
