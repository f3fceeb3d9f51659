"""Drives one task through its question with the official A2A client, and prints what came of it as JSON."""

import asyncio
import json
import sys

import httpx
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_message_text, new_text_message
from a2a.types import GetTaskRequest, Role, SendMessageRequest, TaskState


async def main(url, token, prompt, answer, streaming):
    async with httpx.AsyncClient(headers={"authorization": f"Bearer {token}"}, timeout=None, trust_env=False) as http:
        client = await create_client(url, ClientConfig(httpx_client=http, streaming=streaming == "stream"))

        async def say(text, task_id=None):
            message = new_text_message(text, role=Role.ROLE_USER, task_id=task_id)
            async for event in client.send_message(SendMessageRequest(message=message)):
                if event.HasField("task"):
                    task_id, status = event.task.id, event.task.status
                elif event.HasField("status_update"):
                    status = event.status_update.status
            return task_id, status

        task_id, asked = await say(prompt)
        _, ended = await say(answer, task_id)
        task = await client.get_task(GetTaskRequest(id=task_id))
        parts = [part for artifact in task.artifacts for part in artifact.parts]
        result = {
            "states": [TaskState.Name(status.state) for status in (asked, ended)],
            "question": get_message_text(asked.message),
            "files": {part.filename: part.raw.decode() for part in parts if part.filename},
        }
        print(json.dumps(result))


asyncio.run(main(*sys.argv[1:]))
