"""A headless Chromium that talks to nothing but the page."""

import io
import os

import numpy as np
from PIL import Image
from selenium import webdriver

from tests.outputs.samples import program

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # Given the driver's path, Selenium downloads nothing.
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def emulate(browser, width, height, scheme="light", scale=1):
    screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": width < 720}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def touch(browser, kind, *fingers):
    """`kind` is Start, Move or End. An End names the fingers that lift, or none for all."""
    points = [{"id": number, "x": x, "y": y} for number, (x, y) in enumerate(fingers)]
    event = {"type": f"touch{kind}", "touchPoints": points}
    browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)


def screenshot(browser):
    """RGB, from 0 to 1."""
    return np.asarray(Image.open(io.BytesIO(browser.get_screenshot_as_png())).convert("RGB")) / 255


def contrast(one, other):
    """The ratio of two colours' luminances, as WCAG defines it."""
    linear = [np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4) for c in (one, other)]
    darker, lighter = sorted(colour @ (0.2126, 0.7152, 0.0722) + 0.05 for colour in linear)
    return lighter / darker
