"""Phone screens laid out like X and WhatsApp."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageOps

SIZE = (1080, 2200)
TEXT = "A rocket stands on its launch pad at dusk, 2 hours before the flight to the space station"


def x_screen(photo, dark):
    ground, ink, faint = ("#000000", "#e7e9ea", "#71767b") if dark else ("#ffffff", "#0f1419", "#536471")
    screen = Image.new("RGB", SIZE, ground)
    draw = ImageDraw.Draw(screen)
    draw.ellipse((40, 270, 160, 390), "#1d9bf0")
    for place, text, colour in [
        ((60, 30), "9:41", ink),
        ((930, 30), "87%", ink),
        ((200, 150), "Post", ink),
        ((190, 275), "Space Watch Daily", ink),
        ((190, 335), "@spacewatchdaily", faint),
        ((870, 300), "Follow", ink),
        ((40, 1440), "10:32 AM · Mar 4, 2025 · 1.2M Views", faint),
        ((40, 1550), "312 Reposts   48 Quotes   5,120 Likes", faint),
        ((190, 1720), "Night Owl @nightowl · 2h", faint),
        ((190, 1780), "What a view that must be from the beach", ink),
    ]:
        draw.text(place, text, colour, font_size=42)
    draw.text((40, 440), textwrap.fill(TEXT, 42), ink, font_size=48, spacing=14)
    return screen, pasted(screen, photo, (40, 650, 1040, 1400))


def whatsapp_screen(photo, dark):
    ground, bar, bubble, ink = (
        ("#0b141a", "#1f2c34", "#202c33", "#e9edef") if dark else ("#efeae2", "#008069", "#ffffff", "#111b21")
    )
    screen = Image.new("RGB", SIZE, ground)
    draw = ImageDraw.Draw(screen)
    for x, y in np.random.default_rng(0).random((300, 2)) * SIZE:  # the wallpaper's doodles
        draw.ellipse((x, y, x + 50, y + 40), outline="#162026" if dark else "#e2dbd0", width=3)
    draw.rectangle((0, 0, 1080, 240), bar)
    for box in (30, 400, 860, 1400), (30, 1450, 700, 1560), (20, 2060, 920, 2180):
        draw.rounded_rectangle(box, 24, bubble)
    for place, text, colour, size in [
        ((60, 30), "9:41", "white", 40),
        ((200, 130), "Family group", "white", 46),
        ((470, 300), "Today", "#8696a0", 36),
        ((60, 420), "Neighbour", "#d3396d", 40),
        ((60, 475), "Forwarded many times", "#8696a0", 36),
        ((740, 1345), "10:32", "#8696a0", 32),
        ((60, 1480), "Is this real?", ink, 44),
        ((120, 2095), "Message", "#8696a0", 44),
    ]:
        draw.text(place, text, colour, font_size=size)
    draw.text((60, 1170), textwrap.fill(TEXT, 36), ink, font_size=44, spacing=12)
    return screen, pasted(screen, photo, (42, 535, 848, 1145))


def pasted(screen, photo, box):
    """Returns the photo's edges as shares of the screen."""
    size = box[2] - box[0], box[3] - box[1]
    corners = Image.new("L", size)
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *size), 28, 255)
    screen.paste(ImageOps.fit(photo, size), box[:2], corners)
    return (np.array(box) / np.tile(SIZE, 2)).tolist()
