"""Tiny random models of other families: branching from one pass must write what their own `generate` writes."""

import string

import numpy as np
import pytest
import tokenizers
import torch
import transformers as hf

from motionscape.models.compute import choose_compute
from motionscape.stages.captions.writer import Opening, Writer, chat_inputs

SPECIAL = ["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>", "<image>", "<end>"]
TEXT = {"vocab_size": 128, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "initializer_range": 0.5}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 1, "bos_token_id": None, "eos_token_id": 5}


def tokenizer():
    pieces = [*SPECIAL, *string.ascii_letters, *string.digits, *".,Ġ", *(f"Ġ{letter}" for letter in "abcdefgh")]
    core = tokenizers.Tokenizer(tokenizers.models.BPE({piece: n for n, piece in enumerate(pieces)}, []))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    core.add_special_tokens(SPECIAL)
    return hf.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<end>")


def template(image):
    return f"{{% for part in messages[0].content %}}{{{{ part.text or '{image}' }}}}{{% endfor %}}"


def qwen():
    """Its positions have three axes and jump after a picture."""
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    vision = {"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2, "initializer_range": 0.5}
    ids = {"image_token_id": 0, "video_token_id": 1, "vision_start_token_id": 2, "vision_end_token_id": 3}
    config = hf.Qwen2VLConfig(text_config=TEXT | {"rope_parameters": rope}, vision_config=vision, **ids)
    chat = template("<|vision_start|><|image_pad|><|vision_end|>")
    return config, hf.Qwen2VLProcessor(hf.Qwen2VLImageProcessor(), tokenizer(), hf.Qwen2VLVideoProcessor(), chat)


def llava():
    vision = hf.CLIPVisionConfig(hidden_size=16, intermediate_size=16, num_hidden_layers=2, num_attention_heads=2)
    config = hf.LlavaConfig(vision_config=vision, text_config=hf.LlamaConfig(**TEXT), image_token_index=4)
    return config, hf.LlavaProcessor(
        hf.CLIPImageProcessor(), tokenizer(), 32, "default", template("<image>"), num_additional_image_tokens=1
    )


@pytest.fixture(scope="module", params=[qwen, llava])
def writer(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    config, processor = request.param()
    torch.manual_seed(0)
    hf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return Writer(folder, choose_compute("cpu", "float32"), ["a"])


def views(count, side):
    return [list(view) for view in np.random.default_rng(side).integers(0, 255, (count, 2, side, side, 3), np.uint8)]


def test_writes_what_generate_writes(writer):
    openings = [Opening("it", 2), Opening("we see", 9)]
    others = sorted(set(range(TEXT["vocab_size"])) - set(writer.allowed.tolist()))
    for batch in (views(3, 112), views(1, 168)):
        for view, (_, ending) in zip(batch, writer.finish(batch, "what", openings), strict=True):
            inputs = chat_inputs(writer.processor, [view], "what we see")
            tokens = writer.model.generate(**inputs, max_new_tokens=9, do_sample=False, suppress_tokens=others)
            expected = writer.processor.decode(tokens[0, inputs["input_ids"].shape[1] :])
            assert ending == "".join(expected.partition(".")[:2])


def test_drawn_words_are_plain_and_ignore_the_batch(writer):
    batch, openings = views(3, 112), [Opening("it", 12, seed) for seed in range(4)]
    together = writer.finish(batch, "what", openings)
    assert together[2] == writer.finish(batch[2:], "what", openings)[0] and len(set(together[2])) > 1
    assert set("".join(sum(together, []))) <= set(f"{string.ascii_lowercase} ,.")  # noqa: RUF017
