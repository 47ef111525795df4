"""Settings under `caption`."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from motionscape.config.section import ModelName, Section

DEFAULT_MODELS = {"local": "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", "openai": "gpt-5.4-mini"}
OPENAI_URL, OPENAI_KEY_VARIABLE = "https://api.openai.com/v1", "OPENAI_API_KEY"
DRONE_FLIGHT = "the view from the camera of a flying drone, outdoors or indoors"


class CaptionSettings(Section):
    enabled: bool = True
    """False skips the stage and leaves its columns null."""
    backend: Literal["local", "openai"] = "local"
    """`local` runs a model in the job. `openai` sends frames to OpenAI, or to the service at `base_url`."""
    model: str | None = None
    """`local`: a Hugging Face name or a folder, by default SmolVLM2-500M-Video-Instruct. `openai`: the service's name
    for a model, by default gpt-5.4-mini."""
    validity: str | None = Field(DRONE_FLIGHT, pattern=r"\S")
    """What a valid window shows, in words. Other windows are rejected; null turns the check off."""
    instructions: str = ""
    """Words added to the prompt, such as what to pay attention to."""
    window_seconds: float = Field(5, ge=1)
    """The length of the stretch that each caption is written for."""
    fps: float = Field(1, gt=0, le=10)
    """Frames sampled per second."""

    frames_shown: int = Field(1, ge=1)
    """`local`: how many of a window's frames the model sees; CLIP checks its sentences against all of them."""
    batch_size: int | None = Field(None, ge=1)
    """`local`: windows captioned at once; by default 8 on a CPU and 32 on a GPU."""

    base_url: str | None = None
    """`openai`: the address of another service, such as `http://localhost:8000/v1` for vLLM, llama.cpp or Ollama."""
    server_name: str | None = None
    """`openai`: stored answers are kept apart by this, by default `base_url`. Set it if the address may change."""
    key_variable: str | None = None
    """`openai`: the name of the environment variable that holds the key. Null sends `OPENAI_API_KEY` to OpenAI, and no
    key to any other service."""
    detail: Literal["low", "high", "auto"] = "low"
    """`openai`: `low` sends frames of at most 512 pixels a side; the others can cost ten times as much."""
    max_requests: int | None = Field(10_000, ge=0)
    """`openai`: the most requests of one run, retries included. 0 uses only stored answers; null is no limit."""
    concurrency: int = Field(8, ge=1, le=512)
    """`openai`: the most requests in flight at once, over all jobs and hosts."""
    retries: int = Field(8, ge=0)
    """`openai`: how often a request is repeated after a rate limit or a passing error."""
    timeout_seconds: float = Field(300, gt=0)
    """`openai`: how long to wait for an answer."""
    max_tokens: int = Field(2000, ge=1)
    """`openai`: the longest answer, reasoning included. Raising it asks again where an answer was cut off."""
    temperature: float | None = Field(None, ge=0, le=2)
    """`openai`: null leaves it to the service, as some models demand."""
    reasoning_effort: str | None = None
    """`openai`: such as `low`, for models that reason; null leaves it to the service."""
    check_first: bool = True
    """`openai`: try the key and the model with one small request before the run starts any job."""
    on_submit_host: bool = False
    """`openai`: send requests from the host that runs Snakemake, for clusters whose nodes have no internet."""

    @property
    def model_name(self) -> str:
        return self.model or DEFAULT_MODELS[self.backend]

    @property
    def address(self) -> str:
        return (self.base_url or OPENAI_URL).rstrip("/")

    @property
    def server(self) -> str:
        return (self.server_name or self.address).rstrip("/")

    @property
    def is_openai(self) -> bool:
        url = urlsplit(self.address)
        return url.scheme == "https" and f".{url.hostname}".endswith(".api.openai.com")

    @field_validator("model")
    @classmethod
    def _may_be_a_folder(cls, name: str | None, info: ValidationInfo) -> str | None:
        # A service's name for a model stays as typed, even if a folder here has that name.
        return TypeAdapter(ModelName).validate_python(name) if name and info.data.get("backend") == "local" else name

    @field_validator("validity")
    @classmethod
    def _is_a_description(cls, words: str | None) -> str | None:
        if words and words.strip().lower() in ("false", "true", "none", "off", "on", "no", "yes"):
            raise ValueError("it should say in words what a valid window shows, or be null to turn the check off")
        return words

    # Checked on the whole group, since a single setting's error would quote the secret back.
    @model_validator(mode="after")
    def _holds_no_secret(self) -> Self:
        if self.key_variable is not None and not (self.key_variable.isidentifier() and self.key_variable.isupper()):
            raise ValueError("key_variable is the name of an environment variable, in capitals, and not the key itself")
        if self.base_url is None:
            return self
        url = urlsplit(self.base_url)
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError("base_url should look like http://localhost:8000/v1")
        if "@" in url.netloc or url.query:
            raise ValueError("base_url is recorded, so it may hold no password or query; use key_variable")
        return self
