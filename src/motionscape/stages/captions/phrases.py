"""Trimming a model's sentences to what it may be trusted with."""

import re
from collections.abc import Sequence

ENVIRONMENT_WORDS = 5
# The model may not write these at all: they say nothing about the scene, or put the camera into it.
BANNED_WORDS = (
    *("serene", "picturesque", "scenic", "beautiful", "stunning", "tranquil", "majestic", "bustling", "vibrant"),
    *("breathtaking", "peaceful", "lush", "panoramic", "drone", "image", "photo", "picture", "mix"),
)
# A sentence ends before the clause that holds one of these. Banned, they would turn into confident guesses.
HEDGES = "possibly|likely|perhaps|probably|suggest\\w*|indicat\\w*|might|may|could|appears?|seems?|resembl\\w*"
COMMENTARY = (
    "creating|showcasing|capturing|offering|giving|providing|adding|highlighting|revealing|shows|is shown|which|while"
)
SKY = "sky|skies|sunny|weather"  # the model sees a "clear blue sky" nearly everywhere; CLIP judges the light
# Things that a model likes to add, and how many of its sentences must name one. Any speck can become a person.
WITNESSES = {
    "persons?|people|m[ae]n|wom[ae]n|child|children|boys?|girls?|figures?|crowds?|hikers?|skiers?|surfers?": 3,
    "boats?|ships?|yachts?|sailboats?|vessels?": 2,
    "cars?|trucks?|vehicles?|traffic|bus|buses": 2,
    "trains?": 2,
    "planes?|airplanes?|aircraft|helicopters?": 2,
    "birds?|animals?|dogs?|horses?|cows?|sheep|cattle": 2,
}
CLAUSE_START = re.compile(
    rf",? (?=(?:with|under|where|surrounded|flanked|featuring|including|set|that|{COMMENTARY}|possibly|likely)\b)"
    r"|, (?=(?:an?|the|and)\b|\w+ing (?:an?|the)\b|\w+ed by\b)| (?=and(?: an?\b| the\b|$))"
)
AFTER_THE_NOUN = re.compile(
    r",? (?:with|under|in|on|at|over|near|by|and|that|where|during)\b"
    r"| (?:surrounded|filled|covered|shrouded|nestled|lined|located|situated)\b"
    r"| \w+ing (?=(?:through|an?|the)\b)"
)
LOOSE_END = re.compile(r"(?:,? (?:an?|the|of|and|or|with|in|on|at|by|to|near|over|under))*[,.-]*$")


def scene_candidates(endings: Sequence[str]) -> list[str]:
    """Noun phrases from the endings of "The image shows …", each with and without its last clause."""
    named = {kind: sum(bool(re.search(rf"\b(?:{kind})\b", each)) for each in endings) for kind in WITNESSES}
    doubted = [kind for kind, needed in WITNESSES.items() if named[kind] < needed]
    candidates = []
    for ending in endings:
        ending = re.sub(r"^ *an? (?:[\w-]+ ){0,2}view of ", "", ending)
        whole = trusted_part(ending, *doubted)
        shorter = trusted_part(whole)
        candidates += [whole, shorter if len(shorter.split()) > 5 else ""]
    return list(dict.fromkeys(filter(None, candidates)))


def trusted_part(ending: str, *doubted: str) -> str:
    """The whole clauses before the first doubtful word, or before the place where the text broke off."""
    ending = ending.strip()
    doubt = re.search(rf"\b(?:{'|'.join([HEDGES, COMMENTARY, SKY, *doubted])})\b", ending)
    if not doubt and ending.endswith("."):
        return LOOSE_END.sub("", ending)
    limit = doubt.start() if doubt else len(ending)
    end = max((start.start() for start in CLAUSE_START.finditer(ending) if start.start() < limit), default=0)
    kept = LOOSE_END.sub("", ending[:end])
    return re.sub(r", (?=(?:an?|the|\w+s)\b[^,]*$)", " and ", kept) if ending[end:].startswith(", and") else kept


def place_name(ending: str) -> str:
    """The first noun phrase: of "a coastal town with a church", "coastal town"."""
    return short_name(AFTER_THE_NOUN.split(ending.strip(), maxsplit=1)[0])


def short_name(words: str) -> str:
    words = re.sub(r"^(?:an?|the)(?: |$)", "", " ".join(words.lower().split()))
    return LOOSE_END.sub("", " ".join(words.split()[:ENVIRONMENT_WORDS]))
