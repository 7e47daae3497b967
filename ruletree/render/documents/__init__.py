"""A Document as Markdown, HTML, LaTeX or PDF."""
