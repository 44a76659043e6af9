"""Builds HTML in which a user's text can only ever be text."""

from html import escape


class Html(str):
    """Markup that is already safe. Any other string is escaped."""

    __slots__ = ()


def tag(name: str, *children: object, css: str = "", **attributes: str) -> Html:
    """An attribute's `_` is written as `-`. Empty attributes and None children are left out."""
    named = {"class": css, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{escape(value)}"' for key, value in named.items() if value
    )
    inside = "".join(
        child if isinstance(child, Html) else escape(str(child))
        for child in children
        if child is not None
    )
    return Html(f"<{name}{written}>{inside}</{name}>")
