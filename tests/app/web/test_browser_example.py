import json

from playwright.sync_api import expect

from tests.support.manual import examples


def test_the_manuals_page_follows_a_stream_from_another_origin(browser, server):
    server.add("gate", "person.mp4", loop=True)
    token = server.http.post("/v1/tokens", json={"name": "page", "role": "read"}).json()
    with browser.new_context() as context:
        page = context.new_page()
        constants = f"const [MSPW, TOKEN] = {json.dumps([server.url, token['token']])};"
        page.add_script_tag(content=constants + dict(examples("docs/api.md"))["js"])
        expect(page.locator("body")).to_have_text("In view: 1")
        server.http.delete(f"/v1/tokens/{token['id']}").raise_for_status()
        expect(page.locator("body")).to_have_text("Disconnected")
