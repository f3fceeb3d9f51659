"""Drives a task through a question to its file with the official client, and prints what it saw."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client


def server_at(target, *args):
    if not target.startswith("http"):
        return StdioServerParameters(command=target, args=list(args), env=dict(os.environ))
    http = create_mcp_http_client(headers={"Authorization": f"Bearer {os.environ['TENAX_TOKEN']}"})
    return streamable_http_client(target, http_client=http)


async def main(prompt, *target):
    async with Client(server_at(*target)) as client:
        task = (await client.call_tool("start_task", {"prompt": prompt})).structured_content
        questions = []
        while task["status"] in ("queued", "running", "waiting"):
            for item in task["pending"]:
                questions.append(item["text"])
                await client.call_tool("answer", {"taskId": task["id"], "pendingId": item["id"], "answer": "Oslo"})
            result = await client.call_tool("get_task", {"taskId": task["id"]})
            task = result.structured_content
        [link] = [part for part in result.content if part.type == "resource_link"]
        [file] = (await client.read_resource(link.uri)).contents
        print(json.dumps({"status": task["status"], "questions": questions, "file": file.text}))


asyncio.run(main(*sys.argv[1:]))
