"""Every measurement of speed, memory and the photo lookup. A wheel carries this folder inside `postlens`."""
