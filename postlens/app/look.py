"""The page's appearance: its colours, fonts, style sheets and scripts."""

from importlib.resources import files
from typing import Any

import gradio as gr

from postlens.render import views

# Orange and blue mean fake and real, and green would read as "true", so whatever can be clicked is violet.
PALETTE = {  # name: (light theme, dark theme)
    "paper": ("#f7f5f0", "#15141b"),
    "card": ("#ffffff", "#1f1e28"),
    "ink": ("#1e1b2b", "#ecebf2"),
    "muted": ("#5c586b", "#aeabbd"),
    "line": ("#dcd8ce", "#393746"),
    "edge": ("#8d889a", "#77738a"),
    "violet": ("#4d35a8", "#b9a8ff"),
    "deep violet": ("#3b2785", "#d3c8ff"),
    "pale violet": ("#eeeafb", "#2e2949"),
}
THEME_VARIABLES = {  # the Gradio theme variables that take each colour
    "paper": ["body_background_fill", "background_fill_secondary"],
    "card": [
        *("background_fill_primary", "block_background_fill", "input_background_fill", "input_background_fill_focus"),
        *("button_secondary_background_fill", "checkbox_label_background_fill", "checkbox_background_color"),
        *("button_primary_text_color", "button_primary_text_color_hover", "block_label_background_fill"),
    ],
    "ink": ["body_text_color", "checkbox_label_text_color", "checkbox_label_text_color_selected"],
    "muted": ["body_text_color_subdued", "input_placeholder_color", "block_label_text_color", "block_title_text_color"],
    "line": ["border_color_primary"],
    "edge": ["input_border_color", "checkbox_border_color", "button_secondary_border_color"],
    "violet": [
        *("button_primary_background_fill", "button_primary_border_color", "button_secondary_text_color"),
        *("input_border_color_focus", "checkbox_background_color_selected", "slider_color", "link_text_color"),
    ],
    "deep violet": ["button_primary_background_fill_hover", "button_secondary_text_color_hover"],
    "pale violet": [
        *("color_accent_soft", "button_secondary_background_fill_hover", "checkbox_label_background_fill_hover"),
        "checkbox_label_background_fill_selected",
    ],
}


def look() -> dict[str, Any]:
    """Options for `launch`. Gradio scopes the rules of `css` to the inside of the page, and not those of `head`."""
    scripts = str(views.SCRIPT) + _static("page.js", "paste.js", "diagram.js")
    return {
        "theme": _theme(),
        "css": f"{views.STYLE}{_static('diagram.css')}",
        "head": f"<style>{_static('page.css')}</style><script>{scripts}</script>",
    }


def _theme() -> gr.themes.Base:
    # Gradio bundles this font, so no other host is contacted. Its weight 600 lacks most letters.
    font: list[Any] = [gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"]
    colours: dict[str, Any] = {
        variable + suffix: shade
        for name, variables in THEME_VARIABLES.items()
        for variable in variables
        for suffix, shade in zip(("", "_dark"), PALETTE[name], strict=True)
    }
    theme = gr.themes.Base(primary_hue="violet", radius_size="lg", font=font, font_mono=["monospace"])
    return theme.set(
        **colours,
        input_radius="*radius_md",
        block_radius="*radius_md",
        input_border_width="1px",
        button_border_width="1px",
        checkbox_label_border_width="1px",
    )


def _static(*names: str) -> str:
    return "".join((files(__package__) / "static" / name).read_text(encoding="utf-8") for name in names)
