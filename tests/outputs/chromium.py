"""A headless Chromium that talks to nothing but the page."""

import os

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
