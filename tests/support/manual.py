"""The code in the docs."""

import re

from tests.app.support.programs import ROOT


def examples(page):
    """Each block's language and text, in order."""
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
