"""What web pages that need no other file are made with."""

import base64

import jinja2


def template(package: str, name: str) -> jinja2.Template:
    """Whatever it is given stays text."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template(name)


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
