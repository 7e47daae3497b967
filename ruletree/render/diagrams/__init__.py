"""Diagrams of models, as DOT, Mermaid and pictures."""
