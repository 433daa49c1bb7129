import pytest

from speech import jobs
from tests.accounts.apps import visitor
from tests.dashboard.browser.steps import LONG_SCRIPT

LISTEN = """query => new Promise(resolve => {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/dashboard/live?${query}`);
  const heard = [];
  socket.onmessage = ({ data }) => heard.push(JSON.parse(data).status);
  socket.onclose = ({ code }) => resolve([...heard, code]);
})"""


def test_only_its_owner_hears_of_a_request(browse, owner, outsider):
    request_id = owner.voiceover()["request_id"]
    for somebody, heard in [(owner, ["completed", 4000]), (outsider, [4404]), (None, [4401])]:
        page = browse(somebody)
        page.goto("/sign-in/")
        assert page.evaluate(LISTEN, f"request_id={request_id}") == heard


def test_the_latest_of_a_kind_is_ones_own(browse, owner, outsider):
    owner.voiceover(LONG_SCRIPT, wait_seconds=0)
    page = browse(outsider)
    page.goto("/sign-in/")
    assert page.evaluate(LISTEN, "kind=speech") == [4404]

    page = browse(owner)
    page.goto("/sign-in/")
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda _: jobs.cancel(owner.jobs.get().id))
    )
    assert page.evaluate(LISTEN, "kind=speech")[-2:] == ["cancelled", 4000]


@pytest.mark.parametrize(("origin", "status"), [("own", 101), ("https://elsewhere.example", 403), ("", 403)])
def test_a_socket_opens_only_for_our_own_pages(server, owner, origin, status):
    headers = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Cookie": visitor(owner.user).cookies.output(attrs=[], header="").strip(),
    } | ({"Origin": server.url if origin == "own" else origin} if origin else {})
    with server.http() as http, http.stream("GET", "/dashboard/live?request_id=x", headers=headers) as reply:
        assert reply.status_code == status
