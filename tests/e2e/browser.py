"""A headless browser on a page of the html exporter, opened as a file."""

import json
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.ui import Select, WebDriverWait

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
]
ROW_HEIGHT = 20
PATIENCE = 120
IS_READY = (
    "return location.protocol === 'file:' && document.readyState === 'complete' &&"
    " !document.querySelector('body[aria-busy]')"
)


class Browser:
    """Chromium."""

    def __init__(self, *flags):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [*FLAGS, *flags, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.set_script_timeout(PATIENCE)
        self.opened = set()
        self.resize(1280, 800)

    def close(self):
        self.driver.quit()

    def resize(self, width, height, scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, path, fragment=""):
        """Loads the page afresh, even if only the fragment differs."""
        address = Path(path).resolve().as_uri()
        self.opened.add(address)
        self.driver.get("about:blank")
        self.driver.get(f"{address}#{fragment}" if fragment else address)
        # A browser that has just started can return before it has loaded the page.
        self.wait(lambda: self.run(IS_READY))

    def wait(self, condition):
        WebDriverWait(self.driver, PATIENCE, poll_frequency=0.05).until(lambda _: condition())

    def wait_until_drawn(self):
        """Waits until the page has taken what is queued for it, and has drawn."""
        self.driver.execute_async_script(
            "setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(arguments[0])))"
        )

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return " ".join(self.one(selector).text.split())

    def _click(self, element):
        # The driver's own scrolling can leave it under a table's headings.
        self.run("arguments[0].scrollIntoView({block: 'nearest'})", element)
        element.click()
        self.wait_until_drawn()

    def click(self, selector):
        self._click(self.one(selector))

    def follow(self, selector, text):
        self._click(self.one(selector).find_element(By.PARTIAL_LINK_TEXT, text))

    def choose(self, selector, start):
        """Picks the choice of a menu whose text starts so."""
        menu = Select(self.one(selector))
        menu.select_by_index([one.text.startswith(start) for one in menu.options].index(True))

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.wait_until_drawn()

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def tab_back(self):
        actions = ActionChains(self.driver).key_down(Keys.SHIFT)
        actions.send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        self.wait_until_drawn()

    def back(self):
        self.driver.back()
        self.wait_until_drawn()

    def fragment(self):
        return self.driver.current_url.partition("#")[2]

    def rows(self, selector):
        """The texts of the cells of the tables in an element."""
        return self.run(
            "return [...arguments[0].querySelectorAll('tbody tr')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))",
            self.one(selector),
        )

    def table(self, selector):
        """The rows of a table, each by the headings of its columns."""
        headings = [cell.get_property("textContent") for cell in self.all(f"{selector} th")]
        return [dict(zip(headings, row)) for row in self.rows(selector)]

    def _place(self, depth, part):
        """Where a frame is on the canvas, from its row and a part of the width."""
        canvas = self.one("#flame canvas")
        top = self.one("#flame").get_property("scrollTop")
        return canvas, round(part * canvas.rect["width"]), round((depth + 0.5) * ROW_HEIGHT - top)

    def point(self, depth, part):
        """Moves the pointer to a frame, and returns the actions to go on with."""
        canvas, x, y = self._place(depth, part)
        box = self.run("return arguments[0].getBoundingClientRect()", canvas)
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(box["x"] + x, box["y"] + y)
        actions.w3c_actions.key_action.pause()
        return actions

    def colour(self, depth, part):
        """The red, green, blue and alpha of a frame, above its text."""
        canvas, x, y = self._place(depth, part)
        return self.run(
            "const copy = new OffscreenCanvas(1, 1).getContext('2d');"
            "copy.drawImage(arguments[0], -arguments[1], -arguments[2]);"
            "return [...copy.getImageData(0, 0, 1, 1).data]",
            canvas,
            x,
            y - 8,
        )

    def complaints(self):
        """Since the last call: all that the console said, and every request but for the page."""
        said = [entry["message"] for entry in self.driver.get_log("browser")]
        events = [
            json.loads(one["message"])["message"] for one in self.driver.get_log("performance")
        ]
        requests = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"].startswith("file:")
        ]
        return said + [
            url for url in requests if url not in self.opened and not url.startswith("data:")
        ]


class Firefox(Browser):
    def __init__(self, geckodriver, log):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.add_argument("-headless")
        options.set_preference("ui.prefersReducedMotion", 1)
        options.set_preference("devtools.console.stdout.content", True)
        service = FirefoxService(str(geckodriver), log_path=str(log))
        self.driver = webdriver.Firefox(service=service, options=options)
        self.driver.set_script_timeout(PATIENCE)
        self.opened = set()
        self.log, self.lines_read = log, 0

    def resize(self, width, height):
        self.driver.set_window_size(width, height + 100)

    def prefer(self, scheme):
        assert scheme == "light", "Firefox is told this only when it starts"

    def complaints(self):
        """Its console goes to the driver's log."""
        lines = self.log.read_text(errors="replace").splitlines()
        said, self.lines_read = lines[self.lines_read :], len(lines)
        return [line for line in said if any(address in line for address in self.opened)]
