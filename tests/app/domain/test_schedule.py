from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from app.domain.schedule import Day, Period, is_armed
from app.domain.site import SiteSettings

LONDON = ZoneInfo("Europe/London")
MINUTE = timedelta(minutes=1)
minutes = st.integers(0, 1439)


def clock(minute):
    return f"{minute // 60:02}:{minute % 60:02}"


def armed_spells(period, day):
    """In UTC, from noon on that day to the next."""
    times = [datetime.fromisoformat(f"{day}T12:00Z") + step * MINUTE for step in range(1440)]
    armed = [is_armed([period], time, LONDON) for time in times]
    return [f"{time:%H:%M}" for time, now, before in zip(times, armed, [False, *armed], strict=False) if now != before]


def test_no_schedule_is_always_armed():
    assert is_armed([], datetime.now(UTC), LONDON)


@pytest.mark.parametrize(
    ("day", "start", "end", "edges"),
    [
        ("2026-01-10", "18:00", "06:00", ["18:00", "06:00"]),
        ("2026-07-11", "18:00", "06:00", ["17:00", "05:00"]),
        ("2026-03-28", "18:00", "06:00", ["18:00", "05:00"]),  # the clocks go forward at 01:00 UTC
        ("2026-03-28", "01:30", "06:00", ["01:00", "05:00"]),  # a start that never shows
        ("2026-03-28", "18:00", "01:30", ["18:00", "01:00"]),
        ("2026-10-24", "18:00", "06:00", ["17:00", "06:00"]),  # they go back at 01:00 UTC
        ("2026-10-24", "01:30", "06:00", ["00:30", "06:00"]),  # a start that shows twice
        ("2026-10-24", "18:00", "01:30", ["17:00", "01:30"]),
    ],
)
def test_a_night_is_one_unbroken_spell_across_clock_changes(day, start, end, edges):
    assert armed_spells(Period(start=start, end=end), day) == edges


@given(st.sets(st.integers(0, 6), min_size=1), minutes, minutes, st.integers(0, 7 * 1440 - 1))
def test_it_agrees_with_counting_minutes_through_the_week(days, start, end, minute):
    zone = ZoneInfo("Asia/Kathmandu")
    period = Period(days=[list(Day)[day] for day in days], start=clock(start), end=clock(end))
    expected = any((minute - day * 1440 - start) % (7 * 1440) < ((end - start) % 1440 or 1440) for day in days)
    monday = datetime(2026, 6, 1, tzinfo=zone)
    assert is_armed([period], (monday + minute * MINUTE).astimezone(UTC), zone) == expected


@pytest.mark.parametrize("typed", ["18:30", " 18.30 ", "1830", "6:30 pm", "6:30PM", "6.30 p.m.", "18:30:00", "18h30"])
def test_times_and_days_as_people_type_them(typed):
    assert Period(days=["Monday", " TUES "], start=typed, end="24:00") == Period(days=["mon", "tue"], start="18:30")


@pytest.mark.parametrize("typed", ["25:00", "24:01", "18:60", "13 pm", "", "evening", 1830, "18:30+01:00"])
def test_other_times_are_refused(typed):
    with pytest.raises(ValidationError, match="time of day"):
        Period(start=typed)


@given(st.text("0123456789:.hapm ", max_size=8))
def test_a_time_that_is_accepted_is_stored_as_itself(typed):
    try:
        period = Period(start=typed)
    except ValidationError:
        return
    assert Period.model_validate_json(period.model_dump_json()) == period


def test_time_zones_as_people_type_them():
    assert SiteSettings(time_zone=" america/new york").time_zone == "America/New_York"
    for wrong in "London", "../../etc/passwd", "+01:00", "":
        with pytest.raises(ValidationError, match="Europe/London"):
            SiteSettings(time_zone=wrong)


def test_a_holiday_is_armed_all_day_and_a_night_shift_is_left_out():
    nights = Period(days=["tue", "wed"], start="18:00", end="06:00", except_dates=["2030-12-17"])
    schedule = [nights, Period(days=["mon"], dates=[" 2030/12/25"])]
    times = "17T23", "18T05", "18T12", "18T23", "23T12", "25T12"
    armed = [is_armed(schedule, datetime.fromisoformat(f"2030-12-{time}:00Z"), LONDON) for time in times]
    assert armed == [False, False, False, True, False, True]


@pytest.mark.parametrize("typed", ["01/02/2030", "2030-02-30", 20301225])
def test_a_date_that_is_ambiguous_or_impossible_is_refused(typed):
    with pytest.raises(ValidationError, match="day"):
        Period(dates=[typed])
