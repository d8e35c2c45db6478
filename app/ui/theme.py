"""Luna's colours and type."""

import flet as ft

from engine.review.confidence import Band

READING_WIDTH = 720
MUTED = ft.Colors.ON_SURFACE_VARIANT
PANEL = ft.Colors.SURFACE_CONTAINER_LOW
MODES = {"system": ft.ThemeMode.SYSTEM, "light": ft.ThemeMode.LIGHT, "dark": ft.ThemeMode.DARK}
_SEED, AMBER, _RED = "#5B57D1", "#E89B00", "#EF4B4B"
_FALLBACK = ["Emoji", "CJK", "monospace"]
BAND_COLOURS = {
    Band.SURE: ft.Colors.PRIMARY,
    Band.LIKELY: ft.Colors.PRIMARY,
    Band.UNSURE: AMBER,
    Band.GUESS: _RED,
}


def style(size: float | None = None, *, family: str = "Roboto", height: float | None = None) -> ft.TextStyle:
    ink = ft.Colors.ON_SURFACE  # without one, a theme's text is black in the dark too
    return ft.TextStyle(size, height, color=ink, font_family=family, font_family_fallback=_FALLBACK)


def band_style(band: Band, *, selected: bool = False) -> ft.TextStyle:
    """Each band has an underline of its own, so that colour is never the only sign."""
    look = ft.TextStyle(color=ft.Colors.ON_SURFACE)
    if band is Band.LIKELY:
        look.color = ft.Colors.with_opacity(0.68, ft.Colors.ON_SURFACE)
        look.decoration_style, look.decoration_color = ft.TextDecorationStyle.DOTTED, ft.Colors.OUTLINE
    elif band is not Band.SURE:
        look.bgcolor = ft.Colors.with_opacity(0.22, BAND_COLOURS[band])
        look.decoration_color = BAND_COLOURS[band]
        wavy = band is Band.GUESS
        look.decoration_style = ft.TextDecorationStyle.WAVY if wavy else ft.TextDecorationStyle.SOLID
    if band is not Band.SURE:
        look.decoration, look.decoration_thickness = ft.TextDecoration.UNDERLINE, 1.6
    if selected:
        look.color, look.bgcolor = ft.Colors.ON_PRIMARY, ft.Colors.PRIMARY
    return look


def doubtful_style() -> ft.TextStyle:
    return ft.TextStyle(
        decoration=ft.TextDecoration.UNDERLINE,
        decoration_style=ft.TextDecorationStyle.WAVY,
        decoration_color=AMBER,
        decoration_thickness=2,
    )


def apply(page: ft.Page, mode: str) -> None:
    page.fonts = {"monospace": "fonts/DejaVuSansMono.ttf"}
    if page.web:  # a native client falls back on the system's fonts; the web one would ask Google
        page.fonts |= {"Emoji": "fonts/NotoColorEmoji.ttf", "CJK": "fonts/wqy-microhei.ttc"}
    page.theme, page.dark_theme = _theme(), _theme()
    page.theme_mode = MODES.get(mode, ft.ThemeMode.SYSTEM)


def _theme() -> ft.Theme:
    roles = [
        f"{role}_{size}"
        for role in ("body", "label", "title", "headline")
        for size in ("small", "medium", "large")
    ]
    return ft.Theme(
        color_scheme_seed=_SEED,
        text_theme=ft.TextTheme(**{role: style() for role in roles}),
        visual_density=ft.VisualDensity.STANDARD,
    )
