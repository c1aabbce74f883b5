"""Pages travel gzipped. Streams and files do not: a compressor would hold their pieces back."""

import gzip

from flask import Flask, Response, request

SMALLEST = 1024
LARGEST = 2_000_000  # compressing more than this would hold up the other requests


def init_app(app: Flask) -> None:
    app.after_request(_compress)


def _compress(response: Response) -> Response:
    if response.mimetype != "text/html" or response.is_streamed or response.content_encoding:
        return response
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"] and SMALLEST <= len(page := response.get_data()) <= LARGEST:
        response.set_data(gzip.compress(page, compresslevel=4))
        response.content_encoding = "gzip"
    return response
