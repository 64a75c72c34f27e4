"""Reading the pages with no browser."""

import html
import json
import re


def get(client, path, status=200, **query):
    while (response := client.get(path, query_string=query or None)).status_code == 202:
        pass
    assert response.status_code == status, response.text
    return response


def words(client, path, status=200, **query):
    """A page's text, without its tags."""
    text = re.sub(r"<[^>]*>", " ", get(client, path, status, **query).text)
    return " ".join(html.unescape(text).split())


def traces(client, path, **query):
    """Each chart of a page, as its traces by name, and its layout."""
    figures = re.findall(r"data-figure='([^']*)'", get(client, path, **query).text)
    return [
        {trace.get("name"): trace for trace in figure["data"]} | {"layout": figure["layout"]}
        for figure in map(json.loads, figures)
    ]


def listed(client, **query):
    """The trials on the leaderboard's page, in order."""
    page = get(client, "/leaderboard", **query).text
    return [int(number) for number in re.findall(r'name="trial" value="(\d+)"', page)]
