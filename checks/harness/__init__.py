"""What all checks and benchmarks use: the binary, a browser, loopback sites, an MCP client and a runner of cases."""
