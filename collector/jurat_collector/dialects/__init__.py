"""One file for each library's way of writing a span. `reading.py` lists them."""
