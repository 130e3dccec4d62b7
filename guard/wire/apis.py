"""The APIs that the proxy speaks."""

from guard.wire import anthropic, anthropic_request, chat, chat_request, responses, responses_request
from guard.wire.anthropic_stream import AnthropicRelay
from guard.wire.api import Api
from guard.wire.chat_stream import ChatRelay
from guard.wire.documents import Object
from guard.wire.failures import malformed
from guard.wire.reply import Reply
from guard.wire.responses_stream import ResponsesRelay


def _edit_count(body: Object, reply: Reply) -> Object:
    if not isinstance(body.get("input_tokens"), int):
        raise malformed()
    return reply.fields(body, ("context_management", "input_tokens", "object"))


CHAT = Api(chat_request.edit_request, chat.edit_reply, ChatRelay)
RESPONSES = Api(responses_request.edit_request, responses.edit_reply, ResponsesRelay)
RESPONSES_COUNT = Api(responses_request.edit_request, _edit_count)
RESPONSES_COMPACT = Api(responses_request.edit_request, responses.edit_compacted)
MESSAGES = Api(anthropic_request.edit_request, anthropic.edit_reply, AnthropicRelay)
MESSAGES_COUNT = Api(anthropic_request.edit_request, _edit_count)
