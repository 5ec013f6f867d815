"""Topic models of the news over a specialist's terms, following "R&D Perspective Social Issue Packaging"."""
