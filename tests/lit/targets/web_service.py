"""Usage: web_service.py FOLDER IDLE_THREADS pool|spawn. A Flask service on a free loopback port.

With `pool`, four threads answer. With `spawn`, each request gets a new one, as under `flask run`.
"""

import logging
from concurrent.futures import ThreadPoolExecutor

import flask
import handshake
import timed_rounds
from werkzeug.serving import BaseWSGIServer, ThreadedWSGIServer

app = flask.Flask(__name__)
PAGE = app.jinja_env.from_string(
    "<ul>{% for row in rows %}<li>{{ row.name|title }}: {{ row.price }}</li>{% endfor %}</ul>"
)


@app.get("/orders/<int:count>")
def orders(count):
    rows = [{"name": f"item {n}", "price": n * 7 % 90} for n in range(count)]
    rows.sort(key=lambda row: row["price"])
    reply = flask.jsonify(page=PAGE.render(rows=rows), total=sum(row["price"] for row in rows))
    timed_rounds.note_round()
    return reply


class PooledServer(BaseWSGIServer):
    pool = ThreadPoolExecutor(4)

    def process_request(self, request, client_address):
        self.pool.submit(self._answer, request, client_address)

    def _answer(self, request, client_address):
        self.finish_request(request, client_address)
        self.shutdown_request(request)


logging.getLogger("werkzeug").setLevel(logging.ERROR)
SERVERS = {"pool": PooledServer, "spawn": ThreadedWSGIServer}
server = SERVERS[handshake.ARGUMENTS[1]]("127.0.0.1", 0, app)
timed_rounds.prepare(lambda: app.test_client().get("/orders/100"), port=server.server_port)
server.serve_forever()
