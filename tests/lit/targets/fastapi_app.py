"""A request that is stuck behind two middlewares, with anyio's own view of its tasks."""

import asyncio
import socket

import anyio
import uvicorn
from fastapi import FastAPI
from handshake import ARGUMENTS, announce, freeze

app = FastAPI()


@app.middleware("http")
async def authenticate(request, call_next):
    return await call_next(request)


@app.middleware("http")
async def measure(request, call_next):
    return await call_next(request)


async def query():
    await asyncio.Event().wait()


async def connect(*, task_status):
    task_status.started()
    await query()


async def report():
    for _ in range(20):
        await asyncio.sleep(0)
    announce(parents={hex(task.id): task.parent_id for task in anyio.get_running_tasks()})
    if "unknown" in ARGUMENTS:
        del anyio._backends._asyncio._task_states
    freeze()


@app.get("/orders")
async def orders():
    async with anyio.create_task_group() as group:
        await group.start(connect, name="connection")
        for _ in range(3):
            group.start_soon(query, name="query")
        app.state.reporter = asyncio.create_task(report())


listener = socket.create_server(("127.0.0.1", 0))
announce(port=listener.getsockname()[1])
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
