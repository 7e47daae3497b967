"""Rules as boxes in the input space, for proofs about every possible input."""
