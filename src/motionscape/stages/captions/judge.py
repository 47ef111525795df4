"""What CLIP judges better than a small captioner: whether a window is wanted, its weather, and its light."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from motionscape.core.arrays import Array, ArrayRecord
from motionscape.models.clip import LOGIT_SCALE
from motionscape.records.caption_windows import Weather

PLACES = ("a photo of a landscape", "an aerial photo of a city", "a drone photo taken", "a photo of a coast")
ROOMS = ("a room", "a warehouse", "a hall", "an office", "an abandoned building", "a corridor", "a parking garage")
CONDITIONS: dict[Weather, tuple[str, ...]] = {
    "sunny": ("on a sunny day", "in bright sunshine with sharp shadows", "under a clear blue sky", "in low sun"),
    "overcast": ("on an overcast day", "under a grey cloudy sky", "in dull flat light", "on a cloudy evening"),
    "rainy": ("in the rain", "on a rainy day, with raindrops on the lens"),
    "snowy": ("covered in snow", "on a snowy winter day"),
    "foggy": ("in thick fog", "on a foggy, misty day"),
    "night": ("at night", "in the dark, lit by lamps at night"),
}
WEATHER_PROMPTS = {
    weather: [f"{place} {condition}." for place in PLACES for condition in conditions]
    for weather, conditions in CONDITIONS.items()
}
WEATHER_PROMPTS["indoor"] = [f"a photo taken indoors, inside {room}." for room in ROOMS]
# Log odds. Blur looks like rain to CLIP and distance like fog, so the rarer kinds must win by a margin.
WEATHER_PRIOR = {"rainy": -1.5, "foggy": -1.0, "night": -1.0, "indoor": -1.0, "snowy": -0.5}
LEAST_WEATHER_CHANCE = 0.35

# For each weather, what CLIP is asked and what the caption then says.
LIGHTS: dict[Weather, dict[str, str]] = {
    "sunny": {
        "a photo taken at midday in bright sunshine.": "The scene is in bright daylight.",
        "a photo taken in the warm golden light of the evening.": "The sunlight is low and warm.",
        "a photo of a sunset, with the sun on the horizon.": "The sun is near the horizon and the light is warm.",
        "a photo taken against the sun, with lens flare.": "The scene is backlit by the sun.",
    },
    "overcast": {
        "a photo taken on a cloudy day.": "The daylight is soft under a cloudy sky.",
        "a dim photo taken at twilight.": "The light is soft and dim.",
    },
    "rainy": {"rain.": "The light is dull, and it is wet."},
    "snowy": {
        "a photo of snow on a sunny day, with a blue sky and long shadows.": "Sunlight falls on the snow.",
        "a photo of snow on a grey overcast day.": "The light on the snow is flat and even.",
    },
    "foggy": {"fog.": "Fog diffuses the light and fades the distance."},
    "night": {
        "a photo of bright lamps and lights at night.": "It is dark, and artificial lights stand out.",
        "a photo of an unlit landscape at night.": "It is night, and the light is faint.",
    },
    "indoor": {
        "a photo of a brightly lit interior.": "The interior is well lit.",
        "a photo of a dark, dimly lit interior.": "The interior is dimly lit.",
    },
}
LIGHT_ROWS = [(weather, sentence) for weather, lights in LIGHTS.items() for sentence in lights.values()]

FLIGHTS = (
    "an aerial view of a landscape.",
    "an aerial view of a city.",
    "an aerial view at night.",
    "an aerial view of a crowd or an event.",
    "a view straight down from a drone.",
    "a view of the sea and coast from the air.",
    "a view of mountains and rocks.",
    "a snowy landscape from above.",
    "fog and clouds seen from the air.",
    "a tilted, blurred view from an FPV drone flying fast and low.",
    "a view from a drone flying close to a building or bridge.",
    "a view from a drone flying among trees.",
    "a view from a drone flying through a building.",
    "a wide view of the inside of a room or hall.",
    "a 3D rendering of a landscape from the air.",
)
OTHER_FOOTAGE = (
    "a person talking to the camera.",
    "a close-up of a face.",
    "a close-up of hands at work.",
    "a title card with text.",
    "a logo.",
    "a presentation slide.",
    "a screenshot of a computer program.",
    "a screenshot of a map.",
    "a cartoon.",
    "a black screen.",
    "a dashcam view from a car on a road.",
    "a quadcopter seen from the ground.",
    "a product on a table.",
    "people at a party.",
)
ABOUT_FLIGHT = re.compile(r"\b(?:drones?|aerial|fpv|uavs?|flights?|flying)\b", re.IGNORECASE)
FLIGHT_LOG_ODDS = -1.0  # relevance has dropped the plain cases, so a doubtful window gets the benefit
OWN_WORDS_LOG_ODDS = -3.5  # the user's one sentence stands against all those above, some of which are true too


@dataclass(frozen=True)
class Judge(ArrayRecord):
    """Embedded prompts. Its methods take a window's frame embeddings (N,D), or their mean."""

    weathers: Array
    lights: Array
    wanted: Array
    unwanted: Array
    least_log_odds: Array

    def is_valid(self, frames: Array) -> bool:
        wanted, unwanted = (
            np.logaddexp.reduce(LOGIT_SCALE * frames @ texts.T, axis=1) for texts in (self.wanted, self.unwanted)
        )
        return bool(np.median(wanted - unwanted) >= self.least_log_odds)

    def weather(self, picture: Array) -> Weather:
        logits = LOGIT_SCALE * self.weathers @ picture + [WEATHER_PRIOR.get(name, 0) for name in WEATHER_PROMPTS]
        chance = 1 / np.exp(logits - logits.max()).sum()
        return list(WEATHER_PROMPTS)[logits.argmax()] if chance >= LEAST_WEATHER_CHANCE else "unknown"

    def light(self, picture: Array, weather: Weather) -> str:
        rows = [row for row, (name, _) in enumerate(LIGHT_ROWS) if name == weather]
        return LIGHT_ROWS[max(rows, key=lambda row: self.lights[row] @ picture)][1] if rows else ""


def make_judge(embed_texts: Callable[[list[str]], Array], validity: str) -> Judge:
    weathers = np.stack([_unit(embed_texts(prompts).mean(axis=0)) for prompts in WEATHER_PROMPTS.values()])
    lights = embed_texts([prompt for lights in LIGHTS.values() for prompt in lights])
    kinds = embed_texts([*FLIGHTS, *OTHER_FOOTAGE])
    if ABOUT_FLIGHT.search(validity):
        # No one sentence matches fog, a blurred dive and a city from above, so any flight counts.
        return Judge(weathers, lights, kinds[: len(FLIGHTS)], kinds[len(FLIGHTS) :], np.array(FLIGHT_LOG_ODDS))
    own = _unit(embed_texts([validity, f"a photo of {validity}.", f"a frame from a video of {validity}."]).mean(axis=0))
    return Judge(weathers, lights, own[None], kinds, np.array(OWN_WORDS_LOG_ODDS))


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)
