"""The Models screen."""

import flet as ft

from app.downloads import Download
from app.ui.models import dialogs
from app.ui.models.calibration import calibration_card
from app.ui.models.hub import find_on_hub
from app.ui.models.state import Models, Offer, Shelf
from app.ui.parts import Handler, card, component, heading, menu, muted, page_of, present, problem, stack, tag
from app.ui.session import Layout
from engine.files import size_text
from engine.models.catalogue import SEARCH, VOICE, catalogue


@component
def ModelsScreen(models: Models, shelf: Shelf, layout: Layout) -> ft.Control:
    chat = [offer for offer in shelf.offers if offer.model.role == "chat"]
    groups = {
        "On this device": [
            offer
            for offer in chat
            if (offer.model.installed or not offer.model.entry) and not offer.model.server
        ],
        "Model servers": [offer for offer in chat if offer.model.server],
        "To download": sorted(
            (offer for offer in chat if offer.model.entry and not offer.model.installed),
            key=lambda offer: not offer.recommended,
        ),
        "For searching": [offer for offer in shelf.offers if offer.model.role in SEARCH],
        "For voice": [offer for offer in shelf.offers if offer.model.role in VOICE],
    }
    controls: list[ft.Control | None] = []
    for title, offers in groups.items():
        if offers:
            controls += [heading(title), *(offer_card(models, offer) for offer in offers)]
        if title == "On this device":
            serve = models.session.on(dialogs.add_server, models)
            server = ft.TextButton("Use a model server", ft.Icons.DNS_OUTLINED, on_click=serve, height=48)
            find = models.session.on(find_on_hub, models)
            hub = ft.TextButton("Find on Hugging Face", ft.Icons.SEARCH, on_click=find, height=48)
            controls.append(ft.Row([hub, own_model_button(models), server], wrap=True, run_spacing=0))
            controls.append(calibration_card(models, shelf))
    return page_of(
        "Models", layout.body_width, controls, back=models.session.on(models.session.go, "settings")
    )


def own_model_button(models: Models) -> ft.Control:
    add = models.session.on(dialogs.add_own, models)
    return ft.TextButton("Use your own GGUF file", ft.Icons.FOLDER_OPEN_OUTLINED, on_click=add, height=48)


def offer_card(models: Models, offer: Offer) -> ft.Control:
    shelf, name = models.shelf, offer.model.name
    download = shelf.download if shelf.download and shelf.download.name == name else None
    chatting = shelf.current is not None and shelf.current.name == name
    in_use = offer.model.installed and (chatting or offer.model.path == shelf.embedder)
    return ModelCard(models, offer, in_use, download, key=name)


@component
def ModelCard(models: Models, offer: Offer, current: bool, download: Download | None) -> ft.Control:
    model, on = offer.model, models.session.on
    tags = {"In use": current, "Recommended": offer.recommended, "Tiny": model.starter}
    title = ft.Row(
        [ft.Text(model.title, size=17), *(tag(text) for text, applies in tags.items() if applies)],
        wrap=True,
        run_spacing=4,
    )
    about = model.entry.about if model.entry else model.name if model.server else str(model.path)
    size = " · ".join([size_text(model.bytes), *([model.entry.licence] if model.entry else [])])
    words = stack(
        [
            title,
            muted(about, 14),
            muted("What you say to her is sent there." if model.server else size, 12),
            ft.Text(offer.outlook, size=14) if offer.outlook and not offer.problem else None,
        ],
        4,
    )
    words.expand = True
    running = download is not None and download.running
    actions = []
    if model.installed and model.role == "chat":
        actions.append((ft.Icons.TUNE, "Tune", on(dialogs.tune, models, model)))
    if (model.installed or offer.resumable or model.entry not in catalogue()) and not running:
        actions.append((ft.Icons.DELETE_OUTLINE, "Remove", on(dialogs.remove, models, model)))
    more = menu(f"Options for {model.title}", actions) if actions else None
    trouble = (download.error if download else "") or offer.problem
    return card(
        ft.Row(present([words, more]), vertical_alignment=ft.CrossAxisAlignment.START),
        problem(trouble) if trouble and not running else None,
        download_progress(download, on(models.downloads.pause))
        if download and running
        else _buttons(models, offer, current),
    )


def _buttons(models: Models, offer: Offer, current: bool) -> ft.Control | None:
    model, on = offer.model, models.session.on
    buttons: list[ft.Control] = []
    if model.installed and model.role in ("chat", "embedder") and (not current or offer.problem):
        use = on(models.change, models.library.use, model.name)
        buttons.append(ft.FilledTonalButton("Try it again" if current else "Use", on_click=use, height=48))
    if model.entry and (offer.problem if model.installed else not offer.problem) and offer.download_bytes:
        kind = ft.FilledButton if offer.recommended else ft.FilledTonalButton
        label = "Resume download" if offer.resumable else f"Download {size_text(offer.download_bytes)}"
        start = on(models.download, model.name, offer.download_bytes)
        buttons.append(kind(label, ft.Icons.DOWNLOAD, on_click=start, height=48))
    return ft.Row(buttons, wrap=True) if buttons else None


def download_progress(download: Download, pause: Handler) -> ft.Control:
    now = download.progress
    words = stack(
        [
            ft.ProgressBar(now.share if now and now.share else None, border_radius=2),
            muted(download.words),
        ]
    )
    words.expand = True
    return ft.Row([words, ft.TextButton("Pause", on_click=pause, height=48)])
