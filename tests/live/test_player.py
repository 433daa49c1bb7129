"""The MCP App in Chromium, inside a small stand-in for a host."""

import asyncio
import html
import json

from playwright.sync_api import expect

from tests.chromium import launched_chromium

HOST = """<iframe sandbox="allow-scripts" allow="autoplay" srcdoc="{page}" width="500"></iframe>
<script>
  const player = document.querySelector("iframe").contentWindow;
  const send = (message) => player.postMessage({{ jsonrpc: "2.0", ...message }}, "*");
  addEventListener("message", async ({{ data: {{ id, method, params }} }}) => {{
    if (method === "ui/initialize") send({{ id, result: {{ hostContext: {{ theme: "dark" }} }} }});
    if (method === "ui/notifications/initialized") send({{ method: "ui/notifications/tool-result", params: {result} }});
    if (method === "tools/call") send({{ id, result: {{ structuredContent: JSON.parse(await relay(params)) }} }});
    if (method === "ui/open-link") window.opened = params.url;
  }});
</script>"""


def from_server(owner, ask):
    async def run():
        async with owner.server.mcp(owner.key) as client:
            return await ask(client)

    return asyncio.run(run())


def test_the_prompt_carries_the_scenes(owner):
    prompt = from_server(owner, lambda client: client.get_prompt("narrate_video", {"scenes": "1. Dawn."}))
    assert prompt.messages[0].content.text.endswith("1. Dawn.")


def test_the_player_waits_for_its_take_and_plays_it_with_captions(owner):
    tools = {tool.name: tool for tool in from_server(owner, lambda client: client.list_tools()).tools}
    assert tools["import_voice_reference"].meta == {"openai/fileParams": ["file"]}
    uri = tools["generate_voiceover"].meta["ui"]["resourceUri"]
    [app] = from_server(owner, lambda client: client.read_resource(uri)).contents
    [origin] = app.meta["ui"]["csp"]["resourceDomains"]
    assert (app.mime_type, origin) == ("text/html;profile=mcp-app", owner.server.url)
    pending = owner.voiceover("Pay $45 <b>now</b>. Then walk home slowly.", wait_seconds=0, normalize=False)

    def relay(call):
        return owner.http.get("/api/requests/{request_id}?wait_seconds=5".format(**call["arguments"])).text

    policy = f"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; media-src {origin}"
    meta = f'<meta http-equiv="Content-Security-Policy" content="{policy}; connect-src {origin}">'
    with launched_chromium() as chromium:
        page = chromium.new_page()
        page.expose_function("relay", relay)
        page.goto(f"{origin}/healthz")
        page.set_content(
            HOST.format(page=html.escape(meta + app.text), result=json.dumps({"structuredContent": pending}))
        )
        player = page.frame_locator("iframe")
        expect(player.locator("#caption")).to_have_text("Pay $45 <b>now</b>.")
        player.get_by_role("button", name="Open the recording").click()
        page.wait_for_function("window.opened?.includes('/tts/artifacts/')")
        player.locator("audio").evaluate("audio => { audio.playbackRate = 4; return audio.play(); }")
        expect(player.locator("mark")).to_have_text("slowly.")
