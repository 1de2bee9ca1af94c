import pytest
from pydantic import TypeAdapter, ValidationError

from app.api.periods import Time


@pytest.mark.parametrize("typed", ["2027", "20270102", " 1.5 "])
def test_a_bare_number_is_refused_and_not_read_as_seconds(typed):
    with pytest.raises(ValidationError, match="bare number"):
        TypeAdapter(Time).validate_python(typed)


def test_an_offset_whose_plus_became_a_space_is_restored():
    assert TypeAdapter(Time).validate_python("2027-01-02T10:00 02:00").isoformat() == "2027-01-02T10:00:00+02:00"
