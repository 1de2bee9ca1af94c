"""What a person does on a page, and what the network does to it."""

import re

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
MARKUP = "<img src=x onerror=alert(1)>"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def complaint(page, label):
    """What is said beside the field with that label."""
    return page.locator(".field", has=field(page, label)).last.locator(".complaint")


def live_picture(page):
    expect(page.locator(".viewer canvas")).to_have_attribute("data-frame", re.compile(r"\d"))
    return page.locator(".viewer canvas")


def pixel_of(page, point):
    box = page.locator(".viewer canvas").bounding_box()
    return box["x"] + point[0] * box["width"], box["y"] + point[1] * box["height"]


def mark(page, *points, touch=False):
    for point in points:
        (page.touchscreen.tap if touch else page.mouse.click)(*pixel_of(page, point))


def drag(page, start, end):
    page.mouse.move(*pixel_of(page, start))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, end), steps=3)
    page.mouse.up()


def swipe(page, start, end):
    touches = page.context.new_cdp_session(page)
    (x1, y1), (x2, y2) = pixel_of(page, start), pixel_of(page, end)
    for kind, share in ("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1):
        finger = {"x": x1 + share * (x2 - x1), "y": y1 + share * (y2 - y1)}
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def flat(points):
    return [value for point in points for value in point]


def next_refresh(page):
    """Returns once the page has read the cameras again, and has rendered what it read."""
    for _ in range(2):
        page.wait_for_event("request", lambda request: request.url.endswith("/v1/streams"))


def hold(page, pattern):
    """Requests that match get no answer until their routes, which gather in the list, are continued."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def until(page, check):
    """The first true value of `check()`. Unlike a plain sleep, this lets the page's routes and listeners run."""
    for _ in range(1200):
        if value := check():
            return value
        page.wait_for_timeout(50)
    raise AssertionError("it never came true")


def rewrite(page, pattern, change):
    """Pass the JSON replies to matching requests through `change`, for what would take hours to come about."""

    def answer(route):
        reply = route.fetch()
        route.fulfill(response=reply, **({"json": change(reply.json())} if reply.status == 200 else {}))

    page.route(pattern, answer)


def call(page, module, function, cases):
    """What a function of one of the page's modules returns for each list of arguments."""
    script = "async ([module, name, cases]) => { const m = await import(module); return cases.map(c => m[name](...c)) }"
    main = page.locator("script[type=module]").get_attribute("src")
    return page.evaluate(script, [main.replace("main.js", f"{module}.js"), function, cases])


def record_tags(page):
    """Gathers each text that is painted on a picture in `window.tags`."""
    page.add_init_script("""
        window.tags = new Set();
        const paint = CanvasRenderingContext2D.prototype.fillText;
        CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
            tags.add(text);
            paint.call(this, text, ...place);
        };
    """)


def tags(page):
    return page.evaluate("[...tags]")
