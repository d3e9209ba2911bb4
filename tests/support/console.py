"""The console in a browser's tab."""

from playwright.sync_api import Locator, Page, Request, expect

from tests.support.growler import Growler
from tests.support.system import TIMEOUT_S

expect.set_options(timeout=TIMEOUT_S * 1000)


class Console:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.title = page.locator("#page h1")
        self.commits = page.locator("#commits li")
        self.liveness = page.locator("#liveness")
        self.tree = page.locator("#tree a:visible")
        self.origin = ""
        self.requests: list[Request] = []
        self.violations: list[str] = []  # What the Content-Security-Policy has stopped.
        page.context.on("request", lambda request: self.requests.append(request))
        page.expose_function("reportViolation", lambda rule: self.violations.append(rule))
        page.add_init_script(
            "addEventListener('securitypolicyviolation',"
            " (event) => reportViolation(event.effectiveDirective))"
        )

    def strays(self) -> list[str]:
        """The requests that went to another origin, or did more than read and sign in."""
        return [
            f"{each.method} {each.url}"
            for each in self.requests
            if not each.url.startswith(f"{self.origin}/")
            or (each.method != "GET" and not each.url.endswith("/oauth/tokens"))
        ]

    def open(self, growler: Growler, place: str | None = None) -> None:
        """Goes to a place such as `default/main/db/table:t`, signed in with that view's key."""
        self.load(growler.http_url, "/ui/" if place is None else f"/ui/#/{place}")
        if growler.token:
            self.sign_in(growler.token)
        self._await_page()

    def load(self, origin: str, path: str = "/") -> None:
        self.origin = origin
        self.page.goto(origin + path)

    def sign_in(self, secret: str) -> None:
        self.page.get_by_label("API key or token").fill(secret)
        self.page.get_by_role("button", name="Sign in").click()

    def go(self, place: str) -> None:
        """As when the address is edited. It must differ from the present one."""
        self.page.evaluate(
            """(place) => new Promise((done) => {
                addEventListener("hashchange", () => done(), { once: true });
                location.hash = `#/${place}`;
            })""",
            place,
        )
        self._await_page()

    def follow(self, link: Locator) -> None:
        self.page.evaluate(
            "() => { window.moved = new Promise((done) => addEventListener('hashchange', done)) }"
        )
        link.click()
        self.page.evaluate("async () => { await window.moved }")
        self._await_page()

    def _await_page(self) -> None:
        expect(self.page.locator("#page .card").first).to_be_visible()

    def section(self, title: str) -> Locator:
        heading = self.page.get_by_role("heading", name=title)
        return self.page.locator("#page section", has=heading)

    def rows(self, title: str) -> list[list[str]]:
        """The cells of a section's grid."""
        rows = self.section(title).locator("tbody tr").all()
        return [row.locator("td").all_text_contents() for row in rows]

    def facts(self, within: Locator | None = None) -> dict[str, str]:
        """Labels and their values, by default of the whole page."""
        within = within or self.page.locator("#page")
        labels, values = (within.locator(tag).all_text_contents() for tag in ("dt", "dd"))
        return dict(zip(labels, values, strict=True))
