"""Fetching a published model when the host asks for it, and saying how that is going."""

import threading
from dataclasses import dataclass, field

from gptcore.figures.chart import Fact
from gptcore.published import fetching
from gptcore.published.catalogue import OFFERS
from pages.ui.runs import Activity

DOWNLOAD = "Download"


@dataclass
class _Progress:
    received: int = 0
    error: str = ""
    ended: threading.Event = field(default_factory=threading.Event)


_begun: dict[str, _Progress] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Missing:
    """A model that a view needs and this machine does not have."""

    name: str
    is_host: bool

    @property
    def finding(self) -> str:
        title = OFFERS[self.name].title
        if self.is_host:
            return f"{title} has not been downloaded. Nothing is fetched until you ask."
        return f"{title} is not on this server. Its host can run: gptcore download {self.name}"

    @property
    def facts(self) -> list[Fact]:
        offer = OFFERS[self.name]
        action = DOWNLOAD * (self.is_host and not self.activity.poll_ms)
        return [
            Fact("From huggingface.co", offer.repository),
            Fact("Licence", offer.licence),
            Fact("Size", f"{offer.megabytes} MB", action=action),
        ]

    @property
    def activity(self) -> Activity:
        if (
            not (progress := _begun.get(self.name))
            or progress.ended.is_set()
            and not progress.error
        ):
            return Activity()
        if progress.error:
            return Activity(f"✗ {progress.error}", None, "Retry") if self.is_host else Activity()
        done, size = progress.received / 1e6, OFFERS[self.name].megabytes
        return Activity(f"{done:.0f} of {size} MB", min(1, done / size), "", 300)

    def start(self) -> None:
        if not self.is_host:
            raise ValueError(self.finding)
        with _lock:
            if self.activity.poll_ms:
                return
            progress = _begun[self.name] = _Progress()

        def count(received: int) -> None:
            progress.received += received

        def fetch() -> None:
            try:
                fetching.fetch(self.name, count)
            except ValueError as error:
                progress.error = str(error)
            progress.ended.set()

        threading.Thread(target=fetch, daemon=True).start()
