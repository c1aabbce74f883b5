"""Pages travel gzipped. Streams and files do not: a compressor would hold their pieces back."""

import gzip

from flask import Response, request

MIN_BYTES = 1024
MAX_BYTES = 2_000_000  # compressing more than this would hold up the other requests


def compress(response: Response) -> Response:
    if response.mimetype != "text/html" or response.is_streamed or response.content_encoding:
        return response
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"] and MIN_BYTES <= len(page := response.get_data()) <= MAX_BYTES:
        response.set_data(gzip.compress(page, compresslevel=4))
        response.content_encoding = "gzip"
    return response
