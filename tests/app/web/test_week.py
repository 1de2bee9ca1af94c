"""Schedules as the page shows and makes them."""

import random
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from app.domain.schedule import Day, Period, is_armed
from tests.app.support.yard import CRANE, GATE
from tests.app.web.pages import PHONE, call, field, press, record_tags, tags, until

WEEK = [str(day) for day in Day]
A_MONDAY = datetime(2030, 1, 7, tzinfo=UTC)
HALF_HOURS = [A_MONDAY + timedelta(minutes=30 * step) for step in range(7 * 48)]


def armed_half_hours(schedule):
    periods = [Period(**period) for period in schedule]
    return [is_armed(periods, time, UTC) for time in HALF_HOURS]


def test_the_week_shows_mondays_hole_and_outside_working_hours_has_none(server, visit):
    server.add("armed", "person.mp4", loop=True, fps=1, zones=[CRANE])
    page = visit("camera/armed", locale="en-US", **PHONE)
    press(page, "Edit crane")
    field(page, "When").select_option("Only at chosen hours")
    press(page, "Add hours")
    nights, weekend = page.locator(".period").all()
    for day in WEEK:
        (weekend if day in WEEK[:5] else nights).get_by_label(day).uncheck()
    weekend.get_by_label("All day").check()
    expect(page.locator(".unarmed")).to_have_text("Not armed: Mon 00:00\u201318:00; Tue\u2013Fri 06:00\u201318:00.")
    expect(page.locator("[data-day=mon] i")).to_have_count(1)
    expect(page.locator("[data-day=tue] i")).to_have_count(2)
    given_width = field(page, "From").bounding_box()["width"]
    needed = "input => ((input.style.flex = 'none'), input.offsetWidth)"
    assert field(page, "From").evaluate(needed) <= given_width, "AM or PM is cut off"

    field(page, "When").select_option("Outside working hours")
    field(page, "To").fill("17:30")
    page.get_by_text("Holidays").click()
    field(page, "Holiday").fill("2030-01-09")
    press(page, "Save")
    expect(page.locator(".rows li")).to_contain_text("outside Mon\u2013Fri 07:00\u201317:30")
    at_work = armed_half_hours([{"days": WEEK[:5], "start": "07:00", "end": "17:30"}])
    at_work[2 * 48 : 3 * 48] = [False] * 48
    assert armed_half_hours(server.stream("armed")["zones"][0]["schedule"]) == [not each for each in at_work]
    press(page, "Edit crane")
    expect(field(page, "When")).to_have_value("outside")
    expect(field(page, "To")).to_have_value("17:30")
    expect(page.get_by_role("button", name="Remove 2030-01-09")).to_be_visible()


def test_the_pages_week_agrees_with_the_services(visit):
    def period():
        start, end = (f"{rng.randrange(24):02}:{rng.choice(['00', '30'])}" for _ in range(2))
        return {"days": rng.sample(WEEK, rng.randint(1, 4)), "start": start, "end": rng.choice([end, end, start])}

    rng = random.Random(0)
    schedules = [[period() for _ in range(rng.randint(1, 3))] for _ in range(25)]
    page = visit("try")
    for schedule, rest in zip(schedules, call(page, "week", "complement", [[s] for s in schedules]), strict=True):
        unarmed = armed_half_hours(rest) if rest else [False] * (7 * 48)
        assert unarmed == [not armed for armed in armed_half_hours(schedule)], schedule

    for first, *others in schedules[:6]:
        dated = [first | {rng.choice(["dates", "except_dates"]): ["2030-01-06", "2030-01-09"]}, *others]
        cases = [[dated, f"{time:%Y-%m-%dT%H:%M}"] for time in HALF_HOURS]
        assert call(page, "week", "isArmedAt", cases) == armed_half_hours(dated), dated


def test_a_line_outside_its_hours_is_off(server, visit):
    in_three_days = WEEK[(datetime.now(UTC).weekday() + 3) % 7]
    lines = [GATE | {"schedule": [{"days": [in_three_days]}]}, GATE | {"name": "open"}]
    server.add("resting", "person.mp4", loop=True, fps=2, lines=lines)
    page = visit("camera/resting", prepare=record_tags)
    expect(page.locator(".rows .chip")).to_have_text(["0 in, 0 out, off", "0 in, 0 out"])
    until(page, lambda: {"gate · off", "open"} <= set(tags(page)))
