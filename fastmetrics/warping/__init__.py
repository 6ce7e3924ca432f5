"""Dynamic time warping: distances, paths, neighbours, search and averages."""
