"""A Cosmos pipeline with the real classes and a few seeded weights, and a safety checker fit only for such a one."""

import torch
from diffusers import AutoencoderKLWan, Cosmos2_5_PredictBasePipeline, CosmosTransformer3DModel, UniPCMultistepScheduler
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen2_5_VLConfig, Qwen2_5_VLForConditionalGeneration

WORDS = "<pad> <unk> A video Fields village sun The camera flies forward turning left right"


class SafetyChecker(torch.nn.Module):
    blocked = "left"
    device, dtype = torch.device("cpu"), torch.float32

    def check_text_safety(self, prompt):
        return bool(prompt.strip()) and self.blocked not in prompt

    def check_video_safety(self, frames):
        return frames


def save_tiny_cosmos(folder):
    torch.manual_seed(0)
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS.split())}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    text = {"vocab_size": 16, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 2, "bos_token_id": None, "eos_token_id": None}
    text["rope_parameters"] = {"rope_type": "default", "mrope_section": [1, 1, 2], "rope_theta": 1e4}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 16}
    pipeline = Cosmos2_5_PredictBasePipeline(
        Qwen2_5_VLForConditionalGeneration(Qwen2_5_VLConfig(text_config=text, vision_config=vision)),
        PreTrainedTokenizerFast(
            tokenizer_object=words, pad_token="<pad>", chat_template="{{ messages[-1].content[0].text }}"
        ),
        CosmosTransformer3DModel(
            17, 16, 2, 16, 2, mlp_ratio=2, text_embed_dim=32, adaln_lora_dim=4, max_size=(32, 32, 32)
        ),
        AutoencoderKLWan(base_dim=3, dim_mult=[1, 1, 1, 1], num_res_blocks=1),
        UniPCMultistepScheduler(),
        SafetyChecker(),
    )
    pipeline.register_modules(safety_checker=None)  # the loader makes its own
    pipeline.save_pretrained(folder)
