"""What web pages that need no other file are made with."""

import base64

import jinja2


def template(path: str) -> jinja2.Template:
    """By its path in the package. Whatever it is given stays text."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("rigd", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template(path)


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
