"""Measurements of speed, memory and tokens. See README.md."""
