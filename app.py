"""The entry point of a Hugging Face Space, and of `python app.py`."""

import sys

from postlens.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "app")
    main()
