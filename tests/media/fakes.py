"""Generated videos and loopback servers."""

import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np


def make_numbered_frame(number, size=(64, 48)):
    return np.full((size[1], size[0], 3), 40 + 4 * (number % 50), np.uint8)


def get_frame_number(image):
    return round((image.mean() - 40) / 4)


def write_video(path, frames, fps=10):
    writer = cv2.VideoWriter(
        str(path), cv2.CAP_OPENCV_MJPEG, cv2.VideoWriter.fourcc(*"MJPG"), fps, frames[0].shape[1::-1]
    )
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


@contextmanager
def serve_http(handle_request, certificate_path=None):
    """Yield "host:port" of a loopback HTTP server. `handle_request(request, stop_event)` handles each GET.

    With `certificate_path`, a PEM file that also contains the key, it serves HTTPS.
    """
    stop_event = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            with suppress(ConnectionError, ssl.SSLError):
                super().handle()

        def do_GET(self):
            handle_request(self, stop_event)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = False
        if certificate_path:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate_path)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            stop_event.set()
            server.shutdown()
            thread.join()


def make_mjpeg_handler(frames, *, then_stall=False, interval=0.005):
    """Return a handler that streams `frames` (images or bytes) as multipart MJPEG, `interval` seconds apart."""

    def handle_request(request, stop_event):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        for frame in frames:
            jpeg = frame if isinstance(frame, bytes) else cv2.imencode(".jpg", frame)[1].tobytes()
            request.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
            )
            if stop_event.wait(interval):
                return
        if then_stall:
            stop_event.wait()

    return handle_request
