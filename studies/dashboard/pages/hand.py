"""Try a hand: the network's answer for five cards, beside the true one."""

import random
from typing import Any

import numpy as np
from flask import Blueprint, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from objectives.network import NO_CLASS, Network, choose
from objectives.poker.dealing import deal
from objectives.poker.hands import CLASSES, card_names, classify, hands_from
from studies.dashboard.query import choice, chosen_trial, current_study, here, number
from studies.dashboard.subjects import CARD_CODES, hand_code
from studies.storage import ranking
from studies.storage.details import load_network

pages = Blueprint("hand", __name__)
_DECK = list(CARD_CODES)


@pages.get("/hand")
def page() -> ResponseReturnValue:
    study, trial = current_study(), number("trial")
    if pages.name not in g.subject.tabs:
        abort(404, "This study is of a table, which has no cards.")
    if kind := choice("deal", CLASSES):
        dealt = deal([int(name == kind) for name in CLASSES], random.getrandbits(32))
        return redirect(here(deal=None, cards=hand_code(card_names(dealt.x[0]))))
    if trial is None:
        entry = ranking.leader(study) or ranking.closest(study)
    else:
        entry = chosen_trial(trial).entry
    cards, answer = _cards(), None
    if entry and entry.network_id is None:
        entry = None
    if entry and len(cards) == 5:
        answer = _answer(load_network(study, entry).network, cards)
    return render_template("hand.html", entry=entry, deck=_DECK, cards=cards, answer=answer)


def _cards() -> list[str]:
    codes = request.args.get("cards", "").upper().replace("-", " ").split()
    names = {code: name for name, code in CARD_CODES.items()}
    if len(codes) > 5 or len(set(codes) & set(names)) < len(codes):
        abort(400, "Give at most five different cards, as in cards=10H-JH-QH-KH-AH.")
    return [names[code] for code in codes]


def _answer(network: Network, cards: list[str]) -> dict[str, Any]:
    hand = hands_from(np.array([[_DECK.index(card) for card in cards]]))
    logits = network.logits(hand)
    called, chances = int(choose(logits)[0]), np.zeros(len(CLASSES))
    if called != NO_CLASS:
        chances = np.exp(logits[0] - np.logaddexp.reduce(logits[0].astype(float)))
    return {
        "inputs": hand[0].tolist(),
        "true": CLASSES[classify(hand)[0]],
        "called": (*CLASSES, "no class")[called],
        "chances": dict(zip(CLASSES, chances.tolist(), strict=True)),
    }
