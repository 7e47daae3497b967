"""The rows are in memory: sorted lists and count tables, searched by kernels."""
