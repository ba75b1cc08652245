"""All that the commands print. Ids, labels and file names come from users' files, and must not steer a terminal."""

import logging

import regex
import typer

STEERING = regex.compile(r"(?![\n\t])[\p{Cc}\p{Bidi_Control}]")


def printable(text: str) -> str:
    return STEERING.sub("\N{REPLACEMENT CHARACTER}", text)


def echo(text: object = "", err: bool = False) -> None:
    typer.echo(printable(str(text)), err=err)


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))
