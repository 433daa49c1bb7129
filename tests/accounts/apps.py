"""An OAuth app and its user's browser. Both speak through Django's test client or through httpx2."""

import base64
import hashlib
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client

from accounts.bearer import authenticate

ORIGIN = "http://localhost"
CALLBACK = "http://localhost/callback"
VERIFIER = "v" * 64
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
METADATA = {
    "client_name": "Assistant",
    "redirect_uris": [CALLBACK],
    "grant_types": ["authorization_code", "refresh_token"],
    "token_endpoint_auth_method": "none",
}


class Form(HTMLParser):
    """What a page's fields hold before anyone touches them."""

    def __init__(self, page):
        super().__init__()
        self.offered, self.fields = [], {"scope": []}
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag != "input" or "name" not in attributes:
            return
        if attributes["name"] != "scope":
            self.fields[attributes["name"]] = attributes.get("value") or ""
            return
        self.offered.append(attributes["value"])
        if "checked" in attributes:
            self.fields["scope"].append(attributes["value"])


def visitor(user=None, **options):
    client = Client(headers={"Host": "localhost"}, **options)
    if user:
        client.force_login(user)
    return client


def register(**metadata):
    return visitor().post("/oauth/register", METADATA | metadata, content_type="application/json")


def answer_in(reply):
    """What a redirect tells the app."""
    assert reply.status_code == 302, reply.text
    return dict(parse_qsl(urlsplit(reply.headers["Location"]).query))


def caller_of(tokens, path="/mcp", origin=ORIGIN):
    return authenticate(f"Bearer {tokens['access_token']}", origin=origin, resource_path=path)


def _encoded(parameters):
    return urlencode({name: value for name, value in parameters.items() if value is not None}, doseq=True)


@dataclass
class App:
    browser: object
    client_id: str
    redirect_uri: str = CALLBACK
    backend: object = field(default_factory=visitor)

    @classmethod
    def registered(cls, browser, **metadata):
        reply = register(**metadata)
        assert reply.status_code == 201, reply.text
        return cls(browser, reply.json()["client_id"], reply.json()["redirect_uris"][0])

    def url(self, **parameters):
        usual = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "state": "a b&c=d/+",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
        }
        return f"/oauth/authorize?{_encoded(usual | parameters)}"

    def ask(self, **parameters):
        return self.browser.get(self.url(**parameters))

    def approve(self, *, untick=(), cap=None, **parameters):
        page = self.ask(**parameters)
        assert page.status_code == 200, page.text or page.headers["Location"]
        fields = Form(page).fields | {"allow": "true"} | ({} if cap is None else {"monthly_cap": cap})
        fields["scope"] = [scope for scope in fields["scope"] if scope not in untick]
        return self.browser.post(self.url(**parameters), data=fields)

    def code(self, **choices):
        return answer_in(self.approve(**choices))["code"]

    def post(self, path, headers=None, **parameters):
        body = _encoded({"client_id": self.client_id} | parameters)
        kind = "application/x-www-form-urlencoded"
        if isinstance(self.backend, Client):
            return self.backend.post(path, body, content_type=kind, headers=headers)
        return self.backend.post(path, content=body, headers={"Content-Type": kind} | (headers or {}))

    def exchange(self, code, **parameters):
        usual = {
            "grant_type": "authorization_code",
            "redirect_uri": self.redirect_uri,
            "code_verifier": VERIFIER,
        }
        return self.post("/oauth/token", code=code, **usual | parameters)

    def connect(self, **choices):
        reply = self.exchange(self.code(**choices))
        assert reply.status_code == 200, reply.text
        return reply.json()

    def renew(self, tokens, **parameters):
        return self.post(
            "/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **parameters
        )
