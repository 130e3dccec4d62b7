"""The APIs that the proxy speaks."""

from guard.wire import anthropic, chat, responses, responses_request
from guard.wire.anthropic_stream import AnthropicRelay
from guard.wire.api import Api
from guard.wire.chat_stream import ChatRelay
from guard.wire.responses_stream import ResponsesRelay

CHAT = Api(chat.edit_request, chat.last_said, chat.edit_reply, ChatRelay)
RESPONSES = Api(
    responses_request.edit_request, responses_request.last_said, responses.edit_reply, ResponsesRelay
)
MESSAGES = Api(anthropic.edit_request, anthropic.last_said, anthropic.edit_reply, AnthropicRelay)
