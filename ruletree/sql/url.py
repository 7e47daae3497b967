"""Database URLs. One prints without its password, and can strike that from any other text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from ruletree.errors import RuleTreeError

# People leave @, /, ? and # unescaped in passwords, so the host follows the last @ that can precede one.
_URL = re.compile(
    r"(?P<scheme>[A-Za-z0-9]+)(?:\+\w+)?://"
    r"(?:(?P<user>[^:/?;]*)(?::(?P<password>(?:(?![?&;]\w*(?:password|token|user)=).)*))?@)?"
    r"(?P<host>\[[^\]]*\]|[^:/?@]*)(?::(?P<port>\d{1,5}))?(?:/(?P<path>[^?]*))?(?:\?(?P<query>.*))?",
    re.DOTALL,
)
_SECRET = re.compile("pass|pwd|token|secret|key", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class DatabaseUrl:
    """The parts of a database URL."""

    scheme: str
    user: str = ""
    password: str = ""
    host: str = ""
    port: int | None = None
    path: str = ""  # a database's name, or a file: sqlite:///here.db, sqlite:////from/the/root.db
    options: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        """Nothing but the scheme, user, host, port and path."""
        user, port = f"{self.user}@" if self.user else "", f":{self.port}" if self.port else ""
        path = f"/{self.path.partition(';')[0]}" if self.path else ""
        return f"{self.scheme}://{user}{self.host}{port}{path}"

    def settings(self, **others: str) -> dict[str, Any]:
        """A driver's keywords: those of the user, password, host, port and `others` that are given."""
        given = {
            "user": self.user,
            "password": self.password,
            "host": self.host.strip("[]"),
            "port": self.port,
        }
        return {name: value for name, value in (given | others).items() if value} | dict(self.options)

    def without_secrets(self, text: str) -> str:
        secrets = [self.password, *(value for name, value in self.options.items() if _SECRET.search(name))]
        secrets += re.findall(r";\w+=([^;]+)", self.path)
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return text


def parse_url(text: str) -> DatabaseUrl:
    found = _URL.fullmatch(str(text).strip())
    if found is None:  # the text is not shown, for there is no telling where its password is
        raise RuleTreeError(
            "The database URL is not valid. Write it as postgresql://user:password@host:5432/database, "
            "mysql://user@host/database, sqlite:///file.db, duckdb:///file.db or spark://local."
        )
    parts = {name: unquote(found[name] or "") for name in ("user", "password", "host", "path")}
    pairs = (pair.partition("=") for pair in (found["query"] or "").split("&") if pair)
    options = {unquote(name): unquote(value) for name, _, value in pairs}
    return DatabaseUrl(
        found["scheme"].lower(), port=int(found["port"] or 0) or None, options=options, **parts
    )
