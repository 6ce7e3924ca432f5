"""Small, mergeable stand-ins for many rows. Every array in them has a leading batch axis, with an item per segment."""
