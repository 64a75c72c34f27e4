"""UCI's own files, downloaded once and checked against a checksum."""

import zipfile

import pooch

from objectives.challenge import Rows
from objectives.errors import FewestError
from objectives.poker.files import read_hands

URL = "https://archive.ics.uci.edu/static/public/158/poker+hand.zip"
SHA256 = "c18333f541b344effb8f446c30f398634d1d045e7b991f3c3399e69af940c4c9"
TRAIN, TEST = "poker-hand-training-true.data", "poker-hand-testing.data"


def fetch_uci(url: str = URL, sha256: str = SHA256) -> tuple[Rows, Rows]:
    pooch.get_logger().setLevel("WARNING")
    try:
        path = pooch.retrieve(url, f"sha256:{sha256}", "poker-hand.zip", pooch.os_cache("fewest"))
    except (OSError, ValueError) as error:
        unreachable = isinstance(error, OSError)
        cause = f"it failed with {type(error).__name__}" if unreachable else "its checksum is wrong"
        raise FewestError(
            f"Cannot use the download of {url}: {cause}. Fetch and unpack it yourself, "
            f"then pass --train {TRAIN} --test {TEST}."
        ) from None
    with zipfile.ZipFile(path) as archive:
        return read_hands(zipfile.Path(archive, TRAIN)), read_hands(zipfile.Path(archive, TEST))
