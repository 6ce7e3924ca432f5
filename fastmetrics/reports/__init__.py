"""Many metrics of one model at once, as text, a dict or a web page."""
