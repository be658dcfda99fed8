"""Result rows, their files and their summaries."""
