import pytest
from support.chat_server import chat_server


@pytest.fixture
def server():
    with chat_server() as server:
        yield server


@pytest.fixture
def key(monkeypatch):
    secret = "sk-made-up-for-tests-0123456789"
    monkeypatch.setenv("OPENAI_API_KEY", secret)
    return secret
