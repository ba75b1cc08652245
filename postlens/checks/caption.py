"""What do the file's own caption, credit and place say?"""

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
        # Coordinates can give a home away, and a finding is saved and passed on.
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
