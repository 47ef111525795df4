"""A Hugging Face vision-language model that looks at a picture once and finishes several sentences about it."""

import random
import re
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image as Pillow

from motionscape.core.arrays import Image
from motionscape.core.errors import RunError
from motionscape.models.compute import Compute

LEAST_LIKELY = 0.2  # a word is only drawn if it has this share of the best word's probability
# No capitals, digits or quotes: with those a small model invents place names, counts and signs.
PLAIN_WORDS = re.compile(r" ?[a-z]+|[,.-]")


@dataclass(frozen=True)
class Opening:
    """The start of a sentence, which the model has to continue."""

    words: str
    most_tokens: int
    seed: int | None = None  # None takes the likeliest word at each step


class Writer:
    def __init__(self, folder: Path, compute: Compute, banned_words: Iterable[str]) -> None:
        self.compute = compute
        self.model, self.processor = load_model(folder, compute)
        # For one new token in bfloat16, a CPU's fused attention takes three times as long as the plain one.
        self.model.set_attn_implementation({"text_config": "eager"})
        tokenizer = self.processor.tokenizer
        pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        self.pieces = [re.sub("^[Ġ▁]", " ", piece or "") for piece in pieces]  # the two spellings of a leading space
        banned = {f" {word}" for word in banned_words}
        allowed = [
            token for token, piece in enumerate(self.pieces) if PLAIN_WORDS.fullmatch(piece) and piece not in banned
        ]
        self.allowed = torch.tensor(allowed, device=compute.device)

    @torch.inference_mode()
    def finish(self, views: Sequence[Sequence[Image]], question: str, openings: Sequence[Opening]) -> list[list[str]]:
        """An ending for each view and opening, with a full stop if it was finished.

        All views have the same number of pictures, of one size.
        """
        device = self.compute.device
        inputs = chat_inputs(self.processor, views, question).to(device, self.compute.dtype)
        output = self.model(**inputs, use_cache=True, logits_to_keep=1)
        # The pictures cost most, so all the sentences about a view branch from one pass over them.
        rows = torch.arange(len(views), device=device).repeat_interleave(len(openings))
        cache, logits = output.cache, output.logits[rows, -1]
        cache.reorder_cache(rows)

        endings = [[""] * len(views) for _ in openings]
        branches = [self._branch(opening, each) for opening, each in zip(openings, endings, strict=True)]
        for branch in branches:
            next(branch)
        while True:
            if logits.isnan().any():
                raise RunError("The caption model's numbers overflowed. Set precision=float32.")
            by_branch = logits.unflatten(0, (len(views), -1)).unbind(1)
            tokens = [branch.send(each.float()) for branch, each in zip(branches, by_branch, strict=True)]
            going = [place for place, each in enumerate(tokens) if each]
            if not going:
                return [list(of_view) for of_view in zip(*endings, strict=True)]
            if len(going) < len(branches):
                cache.reorder_cache(torch.arange(len(logits), device=device).view(len(views), -1)[:, going].flatten())
                branches = [branches[place] for place in going]
            input_ids = torch.tensor([tokens[place] for place in going], device=device).T.reshape(-1, 1)
            logits = self.model(input_ids=input_ids, cache=cache, use_cache=True).logits[:, -1]

    def _branch(self, opening: Opening, endings: list[str]) -> Generator[list[int], torch.Tensor, None]:
        """Is sent the logits of each view and answers with its next token; with none once all have finished."""
        logits = yield []
        for token in self._tokens(opening.words):
            logits = yield [token] * len(endings)
        # Views share their random numbers, so that no caption depends on what else is in its batch.
        draws = random.Random(opening.seed)
        for tokens_left in reversed(range(opening.most_tokens)):
            places = _draw(logits[:, self.allowed], 0.0 if opening.seed is None else draws.random())
            tokens = self.allowed[places].tolist()
            for view, token in enumerate(tokens):
                if not endings[view].endswith("."):
                    endings[view] += self.pieces[token]
            if not tokens_left or all(ending.endswith(".") for ending in endings):
                break
            logits = yield tokens
        yield []

    def _tokens(self, words: str) -> list[int]:
        return self.processor.tokenizer.encode(f" {words}", add_special_tokens=False)


def load_model(folder: Path, compute: Compute) -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=compute.dtype)
        processor = transformers.AutoProcessor.from_pretrained(folder)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise RunError(
            f"caption.model must be an image-and-text chat model that transformers can load. {cause}"
        ) from error
    # Some models would cut each picture into 17 tiles; proxies are too small for that to show more.
    processor.image_processor.do_image_splitting = False
    return model.to(compute.device).eval(), processor


def chat_inputs(processor: Any, views: Sequence[Sequence[Image]], question: str) -> Any:
    content = [*({"type": "image"} for _ in views[0]), {"type": "text", "text": question}]
    prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    images = [[Pillow.fromarray(image) for image in view] for view in views]
    return processor(text=[prompt] * len(views), images=images, return_tensors="pt")


def _draw(logits: torch.Tensor, chance: float) -> torch.Tensor:
    """The place in each row that `chance`, from 0 to 1, falls on; 0 falls on the likeliest."""
    best, places = logits.topk(8, dim=1)
    shares = (best - best[:, :1]).exp()
    running = shares.where(shares >= LEAST_LIKELY, 0).cumsum(dim=1)
    return places.gather(1, (running < chance * running[:, -1:]).sum(dim=1, keepdim=True))[:, 0]
