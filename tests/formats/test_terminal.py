import os
import pty
import subprocess

from aste import Triplet
from aste.formats.terminal import highlighted
from tests.support import ASTE


def test_extract_highlights_at_a_terminal_and_a_review_cannot_steer_it():
    screen, terminal = pty.openpty()
    command = [*ASTE, "extract", "😍 Great soup, slow service. [red]\x1b[2J", "Hi"]

    subprocess.run(command, stdout=terminal, env=os.environ | {"TERM": "xterm", "NO_COLOR": ""})

    os.close(terminal)
    with open(screen, "rb", buffering=0) as reading:
        shown = reading.read(4096).decode()
    assert "😍 \x1b[4;32mGreat\x1b[0m\x1b[32m[1+]\x1b[0m \x1b[1;32msoup" in shown
    assert "\x1b[1;31mservice" in shown
    assert "[red]" in shown and "\x1b[2J" not in shown
    assert "No opinion found." in shown


def test_links_and_sentiments_can_be_read_without_colour():
    triplets = [
        Triplet(None, "Loved", "positive", 0.9, None, None, 0, 5),
        Triplet("soup", "hot", None, 0.5, 13, 17, 9, 12),
        Triplet("soup", "salty", "negative", 0.75, 13, 17, 19, 24),
    ]

    assert highlighted("Loved it\nhot soup, salty", triplets).plain.splitlines() == [
        "Loved[1+] it hot[2] soup[2][3-], salty[3-]",
        "  [1+] (implied): Loved  positive  0.90",
        "  [2] soup: hot  0.50",
        "  [3-] soup: salty  negative  0.75",
    ]
