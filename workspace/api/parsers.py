import io
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import BaseParser, JSONParser

from workspace.errors import InputError

MOST_BYTES = 100_000_000


class LargeJSONParser(BaseParser):
    """For a route that takes a data set. `JSONParser` and its subclasses stop at Django's 2.5 MB."""

    media_type = JSONParser.media_type

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        if len(body := stream.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise InputError(f"This is over {MOST_BYTES // 10**6} MB. Send it in parts, or import it as a file.")
        return JSONParser().parse(io.BytesIO(body), media_type, parser_context)
