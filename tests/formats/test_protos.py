import pytest
from google.protobuf import api_pb2, text_format

from graphlaw.formats.protos import parse_text


@pytest.mark.parametrize("size", [1, 5000], ids=["in process", "through protoc"])
def test_text_of_any_message_class_is_parsed_with_the_schemas_that_it_imports(size):
    message = api_pb2.Api(name="图", methods=[{"name": f"method{number}"} for number in range(size)])
    message.source_context.file_name = "imported.proto"
    assert parse_text(api_pb2.Api, text_format.MessageToString(message).encode(), "api.txt") == message
