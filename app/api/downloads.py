"""Replies that a browser saves under a name."""

import re
from typing import Literal
from urllib.parse import quote


def named(file_name: str, disposition: Literal["attachment", "inline"] = "attachment") -> dict[str, str]:
    """The header of RFC 6266. `curl --remote-header-name` reads only its ASCII form."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", file_name)
    encoded = f"; filename*=UTF-8''{quote(file_name, safe='')}" if plain != file_name else ""
    return {"Content-Disposition": f'{disposition}; filename="{plain}"{encoded}'}
