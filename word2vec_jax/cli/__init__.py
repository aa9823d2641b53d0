"""The commands: their wrapper, their flags and their printed reports."""
