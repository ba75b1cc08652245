"""Peak memory and time of the slowest explanation on the longest text, with start-up.

From the root of a clone, on Linux: .venv/bin/python -m benchmarks.explanation_memory [--json]
"""

from postlens.app.analyse.examples import EXAMPLES
from postlens.post import MAX_TEXT_CHARACTERS

from .reporting import cost_of_command, print_rows

if __name__ == "__main__":
    example = EXAMPLES[0]
    text = (f"{example.text} " * MAX_TEXT_CHARACTERS)[:MAX_TEXT_CHARACTERS]
    options = "--checkpoint=bsean-reddit", "--method=integrated-gradients", f"--image={example.path}"
    print_rows([cost_of_command(["explain", f"--text={text}", *options])], "{megabytes:.0f} MB, {seconds:.0f} s".format)
