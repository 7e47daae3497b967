"""Each module gathers one kind of evidence. None judges it or words it."""
