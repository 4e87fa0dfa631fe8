"""The side-by-side benchmark of browser tools for agents. See benchmarks/README.md."""
