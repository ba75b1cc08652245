"""Phone screens laid out like X, WhatsApp, Instagram and Facebook."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageOps

SIZE = (1080, 2200)
TEXT = "A rocket stands on its launch pad at dusk, 2 hours before the flight to the space station"
BUTTONS = "Like", "Comment", "Share"


def x_screen(photo, dark, text=TEXT, font=None):
    ground, ink, faint = ("#000000", "#e7e9ea", "#71767b") if dark else ("#ffffff", "#0f1419", "#536471")
    screen = Image.new("RGB", SIZE, ground)
    draw = ImageDraw.Draw(screen)
    draw.ellipse((40, 270, 160, 390), "#1d9bf0")
    for place, words, colour in [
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
        draw.text(place, words, colour, font_size=42)
    draw.text((40, 440), textwrap.fill(text, 42), ink, font, font_size=48, spacing=14)
    return screen, pasted(screen, photo, (40, 650, 1040, 1400), 44, "#2f3336" if dark else "#cfd9de")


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
    return screen, pasted(screen, photo, (42, 535, 848, 1145), 28)


def instagram_screen(photo, dark, text=TEXT):
    ground, ink, faint = ("#000000", "#f5f5f5", "#a8a8a8") if dark else ("#ffffff", "#000000", "#737373")
    screen = Image.new("RGB", SIZE, ground)
    draw = ImageDraw.Draw(screen)
    draw.ellipse((36, 270, 132, 366), "#d62976")
    for left in 40, 150, 260, 970:
        draw.ellipse((left, 1240, left + 64, 1304), outline=ink, width=6)
    caption = textwrap.wrap(f"space.watch {text}... more", 50) if text else []
    under = ["Liked by night_owl and 1,234 others", *caption, "night_owl What a view", "2 hours ago"]
    for place, words, colour in [
        ((60, 30), "9:41", ink),
        ((40, 140), "Instagram", ink),
        ((160, 268), "space.watch", ink),
        ((160, 320), "Cape Canaveral, Florida", faint),
        *(((36, 1340 + 56 * row), words, ink) for row, words in enumerate(under)),
    ]:
        draw.text(place, words, colour, font_size=40)
    return screen, pasted(screen, photo, (0, 400, 1080, 1210))


def facebook_screen(photo, dark, text=TEXT, margin=0):
    """With a `margin`, the post is a card on the page, as on a desktop."""
    page, card, ink, faint = (
        ("#18191a", "#242526", "#e4e6eb", "#b0b3b8") if dark else ("#c9ccd1", "#ffffff", "#050505", "#65676b")
    )
    screen = Image.new("RGB", SIZE, page)
    draw = ImageDraw.Draw(screen)
    for top, bottom in (0, 250), (270, 1660), (1680, 2200):
        draw.rectangle((margin, top, SIZE[0] - margin - 1, bottom), card)
    draw.ellipse((margin + 30, 300, margin + 140, 410), "#0866ff")
    for (left, top), words, colour in [
        ((30, 40), "Our bake sale raised a record sum", ink),
        ((165, 300), "Space Watch Daily", ink),
        ((165, 358), "12 March at 14:05 ·", faint),
        ((30, 450), textwrap.fill(f"{text}... See more", 46) if text else "", ink),
        ((90, 1460), "1.2K", faint),
        ((480, 1460), "56 comments   12 shares", faint),
        *(((100 + 320 * place, top), word, faint) for place, word in enumerate(BUTTONS) for top in (160, 1570)),
        ((165, 1710), "Night Owl", ink),
        ((165, 1768), "3h ·", faint),
        ((30, 1860), "Does anyone know a good plumber?", ink),
    ]:
        draw.text((margin + left, top), words, colour, font_size=42, spacing=12)
    return screen, pasted(screen, photo, (margin, 640, SIZE[0] - margin, 1420))


def link_card(photo):
    card = Image.new("RGB", (800, 540), "#f0f2f5")
    card.paste(ImageOps.fit(photo, (800, 420)))
    ImageDraw.Draw(card).text((20, 436), "NEWS.EXAMPLE", "#65676b", font_size=24)
    ImageDraw.Draw(card).text((20, 474), "Thousands flee as the river bursts its banks", "#050505", font_size=32)
    return card, [0, 0, 1, 420 / 540]


def pasted(screen, photo, box, radius=0, hairline=None):
    """Returns the photo's edges as shares of the screen."""
    size = box[2] - box[0], box[3] - box[1]
    corners = Image.new("L", size)
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *size), radius, 255)
    screen.paste(ImageOps.fit(photo, size), box[:2], corners)
    if hairline:
        ImageDraw.Draw(screen).rounded_rectangle(np.subtract(box, (0, 0, 1, 1)).tolist(), radius, None, hairline, 3)
    return (np.array(box) / np.tile(SIZE, 2)).tolist()
