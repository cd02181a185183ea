"""The README's picture of a report, with a criticised aspect open. See `make screenshot`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser import FLAGS

report, picture = map(Path, sys.argv[1:])
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
    page = browser.new_page(viewport={"width": 1000, "height": 610})
    page.goto(report.absolute().as_uri())
    page.locator("#aspects summary:has(.count.negative:not(.none))").first.click()
    page.wait_for_selector("blockquote")
    page.mouse.move(0, 0)
    page.screenshot(path=picture)
