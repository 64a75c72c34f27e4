"""Reading URLs. Nothing here connects."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from objectives.errors import FewestError
from studies.storage.location import connection_options, locate, without_password

conninfo = pytest.importorskip("psycopg.conninfo")


def read(text):
    address, shown = locate(text)
    return connection_options(address), shown


@given(st.text("abc@:/#&%é? ", min_size=1).map("XYZ{}XYZ".format))
def test_a_password_is_used_but_never_shown(password):
    plain = "postgresql://me@host:5433/name"
    wanted = {"user": "me", "password": password, "host": "host", "port": "5433", "dbname": "name"}
    for typed in (quote(password, safe=""), password.replace("%", "%25")):
        assert read(f"postgresql://me:{typed}@host:5433/name") == (wanted, plain)
    assert read(f"{plain}?password={quote(password, safe='')}&sslmode=require") == (
        wanted | {"sslmode": "require"},
        f"{plain}?sslmode=require",
    )


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://h:5432/db?user=me@corp.com",
        "postgresql://h1:5432,h2:5433/db?target_session_attrs=read-write",
        "postgresql://me:XYZ@h1:5432,h2:5433/db?application_name=a@b",
        "postgres://me%40corp:XYZ@[::1]:5433/my%20db",
        "postgresql:///db?host=/var/run/postgresql&sslpassword=XYZ",
        "postgresql://%2Fvar%2Frun/db?options=-c%20search_path%3Dmine",
        "postgresql://h:5432/db?user=me@corp.com&password=XYZ@1",
        "postgresql://",
    ],
)
def test_a_url_means_what_it_means_to_libpq(url):
    options, shown = read(url)
    assert options == conninfo.conninfo_to_dict(url)
    assert read(shown)[0] == {key: value for key, value in options.items() if "XYZ" not in value}


@pytest.mark.parametrize(
    "place",
    [
        "mysql://me:XYZ@host/a",
        "postgresql:/me:XYZ@host/a",
        "host=a password=XYZ",
        "postgresql://me:XYZ@host:port/a",
        "postgresql://me:XYZ@host/a?colour=red",
        "postgresql://host/a?password=XYZ%",
    ],
)
def test_a_mistyped_url_is_refused_and_its_password_not_shown(place):
    with pytest.raises(FewestError, match=r"neither|libpq") as refusal:
        read(place)
    assert "XYZ" not in str(refusal.value) + without_password(f"--db={place}")
