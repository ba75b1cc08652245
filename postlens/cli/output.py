"""Printing without control characters: ids, labels and file names from users' files must not control a terminal."""

import logging

import regex
import typer

CONTROL_CHARACTERS = regex.compile(r"(?![\n\t])[\p{Cc}\p{Bidi_Control}]")


def printable(text: str) -> str:
    return CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def echo(text: object = "", err: bool = False) -> None:
    typer.echo(printable(str(text)), err=err)


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))
