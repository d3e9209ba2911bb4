"""What the end-to-end suites and the benchmarks share. `fixtures` offers it to pytest."""
