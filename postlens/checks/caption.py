"""The caption check: report the caption, credit and location in the image file's metadata."""

from postlens.checks.check import Check, Context, Finding, Step

SHOWN_CHARACTERS = 200


class CaptionCheck(Check):
    name, title = "file_caption", "File's caption"
    question = "What do the file's own caption, credit and place say?"
    strength, warns = 10, False

    def run(self, context: Context) -> Finding:
        file = context.file
        fields = {"caption": file.caption, "place": file.place, "credit": file.credit}
        stated = {name: value for name, value in fields.items() if value}
        # Coordinates are never shown: they can reveal someone's home, and findings are saved and shared.
        gps = ["It holds GPS coordinates, which we leave unread."] if context.post.photo.header.has_gps else []
        if not stated:
            return self.unchecked("The file has no caption, credit or place name.", *gps)
        name, value = next(iter(stated.items()))
        shown = value if len(value) <= SHOWN_CHARACTERS else f"{value[:SHOWN_CHARACTERS]}…"
        return self.note(
            f"The file's own {name} reads “{shown}”",
            *(f"{name.capitalize()}: {value}" for name, value in stated.items()),
            *gps,
            "Anyone can edit these.",
            step=Step("Compare the file's own caption and place with what the post says.")
            if name != "credit"
            else None,
        )
